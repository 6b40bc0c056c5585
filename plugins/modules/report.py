#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: report
short_description: Merge host results into one report
description:
  - Internal. Writes C(report.html), C(report.json), C(junit.xml), C(report.csv), C(findings.csv), C(keys.csv) and
    C(cbom.json), and prints a short table. Run it once.
  - It writes them in check mode too, since they are how a check run shows drift.
extends_documentation_fragment:
  - zlinux.crypto.common.controller
options:
  sources:
    description:
      - Report folders to merge, from any controllers. Wildcards are allowed. If a host has two results, the newer one
        is used.
      - By default O(dest), unless O(from_artifacts) finds results.
    type: list
    elements: path
  note:
    description: A line for the top of the report, such as a change ticket.
    type: str
  earlier:
    description:
      - An earlier report's folder, or its C(report.json). The new report shows how keys and certificates have changed
        since then.
      - By default the previous report in O(dest).
    type: path
    version_added: 1.1.0
  hosts:
    description: The hosts to include. By default every host that has a result.
    type: list
    elements: str
  keep:
    description:
      - Further hosts whose results from earlier runs stay in the report, marked with their date.
      - They are left out of C(junit.xml), the table and the results of this module.
    type: list
    elements: str
    default: []
    version_added: 2.0.0
  quiet:
    description: Whether to return the table as RV(text) instead of printing it.
    type: bool
    default: false
    version_added: 2.0.0
  expected:
    description: Hosts that must have a result. One that has none is reported with the error C(result-missing).
    type: list
    elements: str
    default: []
  to_artifacts:
    description: Whether RV(artifacts) also holds the hosts' results, for a later job to merge.
    type: bool
    default: false
  from_artifacts:
    description: Whether to merge the results in every variable whose name starts with C(zlinux_artifact_results_).
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Merge the results of two data centres
  zlinux.crypto.report:
    sources: [reports/north, reports/south]
    dest: reports/all
  run_once: true
"""

RETURN = r"""
files:
  description: The paths of the C(html), C(json), C(junit), C(csv), C(findings_csv), C(keys_csv) and C(cbom) files.
  returned: success
  type: dict
summary:
  description: The number of hosts with each status.
  returned: success
  type: dict
outcomes:
  description: The number of hosts with each outcome.
  returned: success
  type: dict
status:
  description: The worst status of any host.
  returned: success
  type: str
text:
  description: The table.
  returned: with O(quiet)
  type: str
artifacts:
  description: Data for M(ansible.builtin.set_stats). C(zlinux_artifact_summary) holds the counts.
  returned: success
  type: dict
"""
