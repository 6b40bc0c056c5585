# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives the roles their variables, checked and resolved."""

DOCUMENTATION = r"""
name: resolved
short_description: Check a host's C(zlinux_) variables and resolve their names
version_added: 1.0.0
author: zlinux.crypto maintainers (!UNKNOWN)
description:
  - Returns what the inventory declares, in the form that the collection's modules take as options.
  - The values of V(tokens), V(tokens_to_rotate), V(certificates), V(certificate_references), V(renewals) and several
    internal terms hold secrets. Pass them straight to a module, and never store or print them.
options:
  _terms:
    description:
      - What to resolve.
      - For your own playbooks there are V(tokens), V(tokens_to_rotate), V(token_references), V(certificates),
        V(certificate_references), V(renewals), V(endpoints) and V(cipher_suites).
      - The other terms are internal to the collection's roles, and may change.
    type: list
    elements: str
    required: true
  state:
    description: For V(cipher_suites), the result of M(zlinux.crypto.cipher_suites_info), to fit the suites to the host.
    type: dict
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
from typing import Any, cast

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase
from ansible.utils.display import Display

from ..plugin_utils._errors import InputError
from ..plugin_utils._inventory import backups, blanks, hardware, monitor, system
from ..plugin_utils._inventory.variables import inventory_of, plain, without_nulls
from ..plugin_utils._services.jvm import Jvm


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[str], variables: dict[str, Any] | None = None, **kwargs: Any) -> list[Any]:
        self.set_options(direct=kwargs)
        state = plain(self.get_option("state"))
        inventory = inventory_of(variables or {}, self._templar, self._loader)
        resolvers: dict[str, Callable[[], Any]] = {
            "opencryptoki": inventory.opencryptoki,
            "tokens": inventory.tokens,
            "tokens_to_rotate": inventory.tokens_to_rotate,
            "token_references": inventory.token_references,
            "token_components": inventory.token_components,
            "certificates": inventory.certificates,
            "certificate_references": inventory.certificate_references,
            "renewals": inventory.renewals,
            "issued_in_run": lambda: [each for each in inventory.certificates() if "due" in each],
            "archives": lambda: backups.archives(inventory),
            "backup_dir": lambda: str(backups.folder(inventory)),
            "backup_password": lambda: backups.password(inventory) or "",
            "retirement": inventory.retirement,
            "cipher_suites": lambda: inventory.cipher_suites(state),
            "zcrypt": lambda: hardware.zcrypt(inventory.variable),
            "ibmca": lambda: hardware.ibmca(inventory.variable),
            "ibmca_components": inventory.ibmca_components,
            "endpoints": inventory.endpoints,
            "other_endpoints": inventory.other_endpoints,
            "monitor": lambda: monitor.options(inventory),
            "db2": lambda: system.db2(inventory.variable),
            "qeth": lambda: system.qeth(inventory.variable),
            "dasd": lambda: system.dasd(inventory.variable),
            "vse": lambda: system.vse(inventory.variable),
            "peers": lambda: cast(Jvm, inventory.services[state["role"]]).peers(),
        }
        unknown = [term for term in terms if term not in resolvers]
        if unknown:
            raise AnsibleLookupError(f"There is no term {unknown[0]!r}. Use: {', '.join(resolvers)}.")
        try:  # all but the suites become the options of a module
            for sentence in blanks.sentences(inventory).values() if "certificates" in terms else ():
                Display().warning(sentence)
            return [
                resolvers[term]() if term == "cipher_suites" else without_nulls(resolvers[term]()) for term in terms
            ]
        except InputError as error:
            raise AnsibleLookupError(str(error)) from None
