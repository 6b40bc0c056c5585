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
from ..plugin_utils._rollout import closing, schedule


class ActionModule(ControllerAction):
    def act(self, arguments: Record) -> Record:
        options = self.documented_options(DOCUMENTATION)
        folder = store.folder_of(options["dest"])
        ends_run = self.task_vars.get("__zlinux_ends_run")
        if ends_run and self.playbook in schedule.JOBS:
            closing.close(self, folder)
        sources = [match for pattern in options["sources"] or [] for match in store.folders_matching(pattern)]
        packed = [name for name in self.task_vars if options["from_artifacts"] and name.startswith(artifacts.RESULTS)]
        report = store.merge(
            sources if sources or packed else [folder],
            options["hosts"],
            chain.from_iterable(artifacts.unpack(name, self.task_vars[name]) for name in sorted(packed)),
            options["expected"],
        )
        whole = store.with_earlier_results(report, folder, options["keep"])
        previous = folder / store.FILES["json"]
        earlier = options["earlier"] or (previous if os.path.isfile(previous) else None)
        changes = store.changes_since(earlier, whole) if earlier else {}
        files = store.save_report(folder, {**whole, "note": options["note"], "key_changes": changes or None})
        text = table.render(whole, folder)
        if not options["quiet"]:
            show(text)
        if options["earlier"] and "problem" in changes:
            raise InputError(f"The report was written without a comparison: {changes['problem']}")
        published = artifacts.of(report, options["to_artifacts"])
        return {
            "changed": False,
            **({"text": text} if options["quiet"] else {}),
            **({"ansible_stats": {"data": published, "per_host": False, "aggregate": False}} if ends_run else {}),
            **table.conclusion(report["hosts"]),
            "files": files,
            "summary": report["summary"],
            "outcomes": report["outcomes"],
            "artifacts": published,
        }
