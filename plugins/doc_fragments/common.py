# SPDX-License-Identifier: GPL-3.0-or-later
"""Attributes and options that several modules share."""

from ..plugin_utils._shared_docs import filled


@filled
class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
author: zlinux.crypto maintainers (!UNKNOWN)
requirements: [Python 3.6 or later and systemd on the host]
"""

    CHANGE = r"""
author: zlinux.crypto maintainers (!UNKNOWN)
requirements: [Python 3.6 or later and systemd on the host]
options:
  run:
    description:
      - The playbook run, for the host's journal and lease. The action plugin sets it.
      - The variables C(zlinux_lease_seconds) and C(zlinux_lease_wait) say how long a lease outlives the run's last
        call, and how long to wait for another run's.
    type: dict
    suboptions:
      id:
        description: Names the run in the journal.
        type: str
        required: true
      controller:
        description: The machine that the run comes from.
        type: str
      pid:
        description: Its process there.
        type: int
      lease_seconds:
        description: How long the lease lasts after this call.
        type: int
        default: 0
      replaces:
        description: A run that is known to have ended, whose lease may be taken over.
        type: str
      allow:
        description: The variable C(zlinux_allow), unless the task says what is permitted.
        type: list
        elements: str
      drain_seconds:
        description: The variable C(zlinux_drain_seconds), for which a restart waits for open requests.
        type: int
        default: 20
        version_added: 1.1.0
attributes:
  check_mode:
    description: Predicts the change. It writes nothing and logs in to no token.
    support: full
  diff_mode:
    description: Shows what changes, without secrets.
    support: full
"""

    CONSENT = r"""
options:
  allow:
    description:
      - The disruptions that are permitted. Without the consent that it needs, a change is reported as pending.
      - If not given, the variable C(zlinux_allow) is used.
    type: list
    elements: str
    choices: [restart_services, restart_application_servers, restart_databases, bounce_interfaces, change_mpm, reboot,
              destroy_keys]
    default: [restart_services]
"""

    DESCRIBED = r"""
options:
  description:
    description: Internal. What the host needs of a role's C(meta/service.yml). The action plugin sets it.
    type: dict
    default: {}
"""

    QUERY = r"""
author: zlinux.crypto maintainers (!UNKNOWN)
requirements: [Python 3.6 or later and systemd on the host]
options: {}
attributes:
  check_mode:
    description: Does its full work in check mode. It changes nothing and logs in to no token.
    support: full
  diff_mode:
    description: There is never a change to show.
    support: N/A
"""

    CONTROLLER = r"""
author: zlinux.crypto maintainers (!UNKNOWN)
options:
  dest:
    description: The report's folder on the controller. By default C(zlinux-report) in the current folder.
    type: path
attributes:
  action:
    description: Runs on the controller alone, and needs no connection to the host.
    support: full
  check_mode:
    description: Writes its files on the controller in check mode too.
    support: full
  diff_mode:
    description: A report is not a change.
    support: none
"""

    IBMCA_CHOICE = r"""
options:
  same_as: ibmca_choice
"""

    IBMCA_WISHES = r"""
options:
  ibmca:
    description: Asks for the ibmca configuration that these wishes come to.
    type: dict
    suboptions:
      same_as: ibmca_choice
"""
