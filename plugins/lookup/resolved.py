# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives a user's tasks the host's variables, checked and resolved."""

DOCUMENTATION = r"""
name: resolved
short_description: Check a host's C(zlinux_) variables and resolve their names
version_added: 1.0.0
author: zlinux.crypto maintainers (!UNKNOWN)
description:
  - Returns what the inventory declares, in the form that the collection's modules take as options.
  - The values of V(tokens), V(tokens_to_rotate), V(certificates), V(certificate_references) and V(renewals) hold
    secrets. Pass them straight to a module, and never store or print them.
options:
  _terms:
    description:
      - What to resolve.
      - For your own playbooks there are V(tokens), V(tokens_to_rotate), V(token_references), V(certificates),
        V(certificate_references), V(renewals), V(endpoints) and V(cipher_suites).
      - The term C(peers) is internal to the collection's roles, and may change.
    type: list
    elements: str
    required: true
  state:
    description: For V(cipher_suites), the result of M(zlinux.crypto.cipher_suites_info), to fit the suites to the host.
    type: dict
  parts:
    description: Internal. For C(peers), the roles that are to run.
    type: list
    elements: str
    version_added: 2.0.0
"""

EXAMPLES = r"""
- name: Read the declared tokens
  zlinux.crypto.pkcs11_token_info:
    tokens: "{{ lookup('zlinux.crypto.resolved', 'token_references') }}"
"""

RETURN = r"""
_raw:
  description: One value for each term.
  type: list
  elements: raw
"""

from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..plugin_utils._ansible import plain, warn, without_nulls
from ..plugin_utils._errors import InputError
from ..plugin_utils._inventory import blanks
from ..plugin_utils._inventory.variables import inventory_of


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[str], variables: dict[str, Any] | None = None, **kwargs: Any) -> list[Any]:
        self.set_options(direct=kwargs)
        state = plain(self.get_option("state"))
        inventory = inventory_of(variables or {}, self._templar, self._loader)
        resolvers: dict[str, Callable[[], Any]] = {
            "tokens": inventory.tokens,
            "tokens_to_rotate": inventory.tokens_to_rotate,
            "token_references": inventory.token_references,
            "certificates": inventory.certificates,
            "certificate_references": inventory.certificate_references,
            "renewals": inventory.renewals,
            "endpoints": inventory.endpoints,
            "peers": lambda: inventory.peers(plain(self.get_option("parts"))),
            "cipher_suites": lambda: inventory.cipher_suites(state),
        }
        unknown = [term for term in terms if term not in resolvers]
        if unknown:
            raise AnsibleLookupError(f"There is no term {unknown[0]!r}. Use: {', '.join(resolvers)}.")
        try:  # all but the suites become the options of a module
            for sentence in blanks.sentences(inventory).values() if "certificates" in terms else ():
                warn(sentence)
            return [
                resolvers[term]() if term == "cipher_suites" else without_nulls(resolvers[term]()) for term in terms
            ]
        except InputError as error:
            raise AnsibleLookupError(str(error)) from None
