# SPDX-License-Identifier: GPL-3.0-or-later
"""Merges host results into the report's files and the job's artifacts."""

import os
from itertools import chain

from ..module_utils._base.shapes import Record
from ..modules.report import DOCUMENTATION
from ..plugin_utils._ansible import show
from ..plugin_utils._calls.action import ControllerAction
from ..plugin_utils._errors import InputError
from ..plugin_utils._report import artifacts, store, table


class ActionModule(ControllerAction):
    def act(self, arguments: Record) -> Record:
        options = self.documented_options(DOCUMENTATION)
        folder = store.folder_of(options["dest"])
        sources = [match for pattern in options["sources"] or [] for match in store.folders_matching(pattern)]
        packed = [name for name in self.task_vars if options["from_artifacts"] and name.startswith(artifacts.RESULTS)]
        report = store.merge(
            sources if sources or packed else [folder],
            options["hosts"],
            chain.from_iterable(artifacts.unpack(name, self.task_vars[name]) for name in sorted(packed)),
            options["expected"],
        )
        own = folder / store.FILES["json"]
        earlier = options["earlier"] or (own if os.path.isfile(own) else None)
        changes = store.changes_since(earlier, report) if earlier else {}
        files = store.save_report(folder, {**report, "note": options["note"], "key_changes": changes or None})
        show(f"\n{table.render(report)}\n\nReport: {files['html']}\n")
        if options["earlier"] and "problem" in changes:
            raise InputError(f"The report was written without a comparison: {changes['problem']}")
        return {
            "changed": False,
            **table.conclusion(report["hosts"]),
            "files": files,
            "summary": report["summary"],
            "outcomes": report["outcomes"],
            "artifacts": artifacts.of(report, options["to_artifacts"]),
        }
