# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Translating a cipher suite's name."""

DOCUMENTATION = r"""
name: cipher_suite_name
short_description: Translate the name of a TLS cipher suite
version_added: 1.0.0
author: zlinux.crypto maintainers (!UNKNOWN)
description:
  - Takes a suite's name in any naming scheme and letter case, and returns its name in the requested scheme.
positional: naming
options:
  _input:
    description: An IANA, OpenSSL, GSKit, JSSE or IBM JSSE name, or a code such as V(0xC02F).
    type: str
    required: true
  naming:
    description: The naming scheme to translate to. The filter fails if that implementation does not have the suite.
    type: str
    choices: [iana, openssl, jsse, ibm_jsse, gskit]
    default: iana
"""

EXAMPLES = r"""
- name: Translate a Java name to OpenSSL's name, AES256-SHA
  ansible.builtin.debug:
    msg: "{{ 'SSL_RSA_WITH_AES_256_CBC_SHA' | zlinux.crypto.cipher_suite_name('openssl') }}"
"""

RETURN = r"""
_value:
  description: The suite's name.
  type: str
"""

from collections.abc import Callable

from ansible.errors import AnsibleFilterError

from ..plugin_utils._ciphers import catalogue
from ..plugin_utils._errors import InputError


def cipher_suite_name(name: str, naming: str = "iana") -> str:
    if naming not in catalogue.NAMINGS:
        raise AnsibleFilterError(f"There is no naming scheme {naming!r}. Use {', '.join(catalogue.NAMINGS)}.")
    try:
        translated = catalogue.find(name).name(naming)
    except InputError as error:
        raise AnsibleFilterError(str(error)) from None
    if translated is None:
        raise AnsibleFilterError(f"The suite {name} does not exist in {naming}.")
    return translated


class FilterModule:
    def filters(self) -> dict[str, Callable[..., str]]:
        return {"cipher_suite_name": cipher_suite_name}
