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
      - Internal. Identifies the playbook run in the host's journal and lease. The action plugin sets it.
      - The lease is a lock that keeps two runs from changing a host at once. The variable C(zlinux_lease_seconds) sets
        how long it lasts after a run's last call, and C(zlinux_lease_wait) how long to wait for another run's lease.
    type: dict
    suboptions:
      id:
        description: The run's id in the journal.
        type: str
        required: true
      controller:
        description: The name of the controller that started the run.
        type: str
      pid:
        description: The run's process id on the controller.
        type: int
      lease_seconds:
        description: Seconds for which the lease lasts after this call.
        type: int
        default: 0
      replaces:
        description: The id of a finished run whose lease may be taken over.
        type: str
      allow:
        description: The value of C(zlinux_allow). It applies unless the task has its own C(allow).
        type: list
        elements: str
        version_added: 1.1.0
      drain_seconds:
        description: The value of C(zlinux_drain_seconds), which is how long a restart waits for open requests.
        type: int
        default: 20
        version_added: 1.1.0
      exclude_ports:
        description: The value of C(zlinux_discover_exclude_ports), which the comparison around a change leaves alone.
        type: list
        elements: int
        version_added: 2.0.0
attributes:
  check_mode:
    description: Reports what would change. Writes nothing and does not log in to any token.
    support: full
  diff_mode:
    description: Shows what changes, without secrets.
    support: full
"""

    CONSENT = r"""
options:
  allow:
    description:
      - The disruptive actions that the module may take. A change that needs one that is not listed is reported as
        pending.
      - If not given, the variable C(zlinux_allow) is used.
    type: list
    elements: str
    choices: [restart_services, restart_application_servers, restart_databases, bounce_interfaces,
              break_nginx_commands, destroy_keys]
    default: [restart_services]
"""

    DESCRIBED = r"""
options:
  description:
    description: Internal. The service's settings from its role's C(meta/service.yml). The action plugin sets it.
    type: dict
    default: {}
    version_added: 1.1.0
"""

    QUERY = r"""
author: zlinux.crypto maintainers (!UNKNOWN)
requirements: [Python 3.6 or later and systemd on the host]
options: {}
attributes:
  check_mode:
    description: Runs in full in check mode. Changes nothing and does not log in to any token.
    support: full
  diff_mode:
    description: There is never a change to show.
    support: N/A
"""

    CONTROLLER = r"""
author: zlinux.crypto maintainers (!UNKNOWN)
options:
  dest:
    description: The report folder on the controller. By default C(zlinux-report) in the current folder.
    type: path
attributes:
  action:
    description: Runs only on the controller, and needs no connection to the host.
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
    description: Also returns the ibmca configuration that results from these settings.
    type: dict
    suboptions:
      same_as: ibmca_choice
"""
