#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: lease
short_description: Give up this run's lease on the host
version_added: 0.1.0
author: zlinux.crypto maintainers (!UNKNOWN)
description:
  - A run takes a lease with its first change to a host, and other runs wait for it. The collection's playbooks end
    with this module.
  - Without it the lease expires after C(zlinux_lease_seconds), or passes at once to the next run from the same
    controller.
extends_documentation_fragment:
  - zlinux.crypto.common
  - zlinux.crypto.common.change
"""

EXAMPLES = r"""
- name: Let other controllers change the host
  zlinux.crypto.lease:
"""

RETURN = ""

from ..module_utils import _lease, _module
from ..module_utils._change import Change


def release(change: Change, _options: _module.Options) -> _module.Options:
    if not change.check_mode:
        _lease.release(change.run)
    return {}


def main() -> None:
    _module.run_change({}, release)


if __name__ == "__main__":
    main()
