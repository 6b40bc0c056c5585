#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: rollback
short_description: Undo what the host's journal records
description:
  - Stops the services concerned, restores files, settings and group memberships, and starts and probes the services. If
    one fails, the host goes forward again.
  - A file that someone else has changed since is reported and left, with the rest of its service. No PIN, token or key
    is put back or removed, and no package.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
  - zlinux.crypto.keys.tokens
  - zlinux.crypto.keys.certificates
options:
  to:
    description:
      - Goes back to before this run, given by its id.
      - V(last) is the newest run that changed something, V(first) the oldest, and V(current) the one in progress.
      - After M(zlinux.crypto.journal_info) has read several hosts in this run, V(last) is the newest of them all.
    type: str
    default: last
"""

EXAMPLES = r"""
- name: Go back to before the collection first ran
  zlinux.crypto.rollback:
    to: first
    tokens: "{{ lookup('zlinux.crypto.resolved', 'tokens') }}"
    certificates: "{{ lookup('zlinux.crypto.resolved', 'certificate_references') }}"
"""

RETURN = r"""
runs:
  description: The runs that were gone back over.
  returned: success
  type: list
  elements: str
undone:
  description: What was put back, or in check mode would be.
  returned: success
  type: list
  elements: str
not_undone:
  description: What stays, and why.
  returned: success
  type: list
  elements: str
anything_undone:
  description: Whether any change of those runs is undone by now, also by the module that made it.
  returned: success
  type: bool
  version_added: 1.1.0
restarted: {description: The services that it stopped and started again., returned: success, type: list, elements: str}
obstacles:
  description: Those of RV(not_undone) that someone has to see to.
  returned: success
  type: list
  elements: str
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list, elements: str}
"""

from ..module_utils._jobs import entry
from ..module_utils._jobs.rollback import converge
from ..module_utils._keys.certificates import converge as certificates
from ..module_utils._keys.pkcs11 import discovery

OPTIONS = {
    **discovery.LIST_OPTIONS,
    **certificates.OPTIONS,
    **entry.CONSENT_OPTIONS,
    "to": {"type": "str", "default": "last"},
}


def main() -> None:
    entry.run_change(OPTIONS, converge.converge)


if __name__ == "__main__":
    main()
