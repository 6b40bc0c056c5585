# SPDX-License-Identifier: GPL-3.0-or-later
"""Rolls every host back to before the same run. A host's own last run can be months older than the fleet's."""

from ..module_utils._jobs.rollback.history import CURRENT, FIRST, LAST
from ..module_utils._ledger.journal import FOLDED
from ..plugin_utils._errors import InputError
from ..plugin_utils._inventory.secrets import with_pins
from ..plugin_utils._rollout import this_run
from ..plugin_utils._rollout.actions import ChangeAction, Result, listed_tokens

MOST_LISTED = 10


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        target = str(arguments.get("to") or LAST).strip()
        target = target.lower() if target.lower() in (LAST, FIRST, CURRENT) else target
        journals = [
            [run for run in this_run.notes("runs", host) if run != FOLDED] for host in this_run.hosts_with("runs")
        ]
        runs = sorted({run for journal in journals for run in journal})
        if target == LAST and runs:
            target = max(journal[-1] for journal in journals if journal)
        elif journals and target not in (LAST, FIRST, CURRENT, *runs):
            newest = ", ".join(runs[-MOST_LISTED:]) or "none"
            raise InputError(
                f"No host has a run {target!r} in its journal. Use last, first, or one of these: {newest}."
            )
        tokens = {"tokens": [with_pins(each, "user_pin") for each in listed_tokens(arguments)]}
        result = super().act({**arguments, **tokens, "to": target})
        if not result.get("failed"):
            this_run.note("rollback", self.host, [{key: result[key] for key in ("undone", "not_undone", "obstacles")}])
        return result
