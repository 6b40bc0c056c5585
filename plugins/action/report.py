# SPDX-License-Identifier: GPL-3.0-or-later
"""Merges host results into the report's files and the job's artifacts."""

from itertools import chain

from ansible.utils.display import Display

from ..plugin_utils._inventory.variables import plain
from ..plugin_utils._report import artifacts, store, table
from ..plugin_utils._rollout.actions import ControllerAction, Result

OPTIONS = {
    "dest": {"type": "path"},
    "sources": {"type": "list", "elements": "path"},
    "note": {"type": "str"},
    "hosts": {"type": "list", "elements": "str"},
    "expected": {"type": "list", "elements": "str", "default": []},
    "to_artifacts": {"type": "bool", "default": False},
    "from_artifacts": {"type": "bool", "default": False},
}


class ActionModule(ControllerAction):
    def act(self, arguments: Result) -> Result:
        options = plain(self.validate_argument_spec(OPTIONS)[1])
        folder = store.folder_of(options["dest"])
        sources = [match for pattern in options["sources"] or [] for match in store.folders_matching(pattern)]
        packed = [name for name in self.task_vars if options["from_artifacts"] and name.startswith(artifacts.RESULTS)]
        report = store.merge(
            sources if sources or packed else [folder],
            options["hosts"],
            chain.from_iterable(artifacts.unpack(name, self.task_vars[name]) for name in sorted(packed)),
            options["expected"],
        )
        files = store.save_report(folder, {**report, "note": options["note"]})
        Display().display(f"\n{table.render(report)}\n\nReport: {files['html']}\n")
        return {
            "changed": False,
            **table.conclusion(report["hosts"]),
            "files": files,
            "summary": report["summary"],
            "outcomes": report["outcomes"],
            "artifacts": artifacts.of(report, options["to_artifacts"]),
        }
