#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: rollback
short_description: Roll back the changes recorded in the host's journal
description:
  - Stops the affected services, restores files, settings and group memberships, and starts and checks the services. If
    a service fails, the state from before the rollback is restored.
  - A file that was changed outside the collection since then is reported and skipped, with the other files of its
    service. PINs, tokens, keys and packages are never restored or removed.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
  - zlinux.crypto.keys.tokens
  - zlinux.crypto.keys.certificates
options:
  to:
    description:
      - The id of a run. The host is restored to its state before that run.
      - V(last) is the newest run that changed something, V(first) the oldest, and V(current) the one in progress.
      - If M(zlinux.crypto.journal_info) has read several hosts in this run, V(last) is the newest run on any of them.
    type: str
    default: last
"""

EXAMPLES = r"""
- name: Roll back to before the collection's first run
  zlinux.crypto.rollback:
    to: first
    tokens: "{{ lookup('zlinux.crypto.resolved', 'tokens') }}"
    certificates: "{{ lookup('zlinux.crypto.resolved', 'certificate_references') }}"
"""

RETURN = r"""
runs:
  description: The ids of the runs that were rolled back.
  returned: success
  type: list
  elements: str
undone:
  description: What was restored, or in check mode would be.
  returned: success
  type: list
  elements: str
not_undone:
  description: What was not restored, and why.
  returned: success
  type: list
  elements: str
anything_undone:
  description: Whether any change of those runs has been rolled back, by this module or by the module that made it.
  returned: success
  type: bool
  version_added: 1.1.0
restarted:
  description: The services that were stopped and started again.
  returned: success
  type: list
  elements: str
  version_added: 1.1.0
obstacles:
  description: The entries of RV(not_undone) that you need to fix by hand.
  returned: success
  type: list
  elements: str
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list, elements: str}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.rollback import converge as step


def main() -> None:
    entry.run_change({**step.OPTIONS, **entry.CONSENT_OPTIONS}, step.converge)


if __name__ == "__main__":
    main()
