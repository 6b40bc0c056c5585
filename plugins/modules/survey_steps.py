#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: survey_steps
short_description: Make the calls of several modules, up to the first that would change the host
version_added: 1.1.0
description: Internal. The host's part of M(zlinux.crypto.survey). It never repeats its options.
extends_documentation_fragment:
  - zlinux.crypto.common.change
options:
  calls:
    description: For each, its C(role), the C(step) that has a module's code, and its C(options).
    type: list
    elements: dict
    required: true
  hidden: {description: "The secrets, for which the options hold numbers.", type: list, elements: raw, default: []}
  first: {description: Whether to make the later calls of the last survey too., type: bool, default: false}
"""

EXAMPLES = r"""
- name: See what is converged
  zlinux.crypto.survey:
"""

RETURN = ""

from ..module_utils._jobs import entry, survey


def main() -> None:
    entry.run_change(survey.OPTIONS, survey.converge, repairs=False)


if __name__ == "__main__":
    main()
