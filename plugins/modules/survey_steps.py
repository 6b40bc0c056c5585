#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: survey_steps
short_description: Run several modules' checks in one call, up to the first that would change the host
version_added: 1.1.0
description: Internal. The part of M(zlinux.crypto.survey) that runs on the host. It never returns its options.
extends_documentation_fragment:
  - zlinux.crypto.common.change
options:
  calls:
    description: The calls, each with its C(role), its C(options), and as C(step) the Python module that implements it.
    type: list
    elements: dict
    required: true
  hidden:
    description: The secrets, which the calls refer to by index. Those that no call needs are blank.
    type: list
    elements: raw
    default: []
  first: {description: Whether to also run the later calls of the previous survey., type: bool, default: false}
"""

EXAMPLES = r"""
- name: Find the roles that have nothing to change
  zlinux.crypto.survey:
"""

RETURN = ""

from ..module_utils._jobs import entry, survey


def main() -> None:
    entry.run_change(survey.OPTIONS, survey.converge, repairs=False)


if __name__ == "__main__":
    main()
