# SPDX-License-Identifier: GPL-3.0-or-later
"""The entry point of the modules that only read."""

from typing import Callable

from ansible.module_utils.basic import AnsibleModule

from .._base import cache, compile_once  # noqa: F401  # pylint: disable=unused-import
from .._base.errors import HostError
from .._base.shapes import Record
from .._hardware import mainframe
from .._ledger import lease


def run(spec: Record, read: Callable[[Record], Record], with_hardware: bool = True) -> None:
    """Runs `read`. It waits for a change in progress, and so never sees half of one."""
    module = AnsibleModule(spec, supports_check_mode=True)
    cache.start_call()
    try:
        with lease.host_lock(create=False):
            result = read(module.params)
            if with_hardware:
                result["hardware"] = mainframe.describe()
    except PermissionError as error:
        module.fail_json(msg=f"{error}. Set `become: true`.")
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=False, **result)
