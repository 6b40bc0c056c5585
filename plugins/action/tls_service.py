# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes the calls of a described service, one after the other."""

from ansible.utils.display import Display

from ..plugin_utils._inventory import blanks
from ..plugin_utils._inventory.variables import plain, without_nulls
from ..plugin_utils._rollout.actions import ChangeAction, Result
from ..plugin_utils._services.service import steps_of

LISTS = ("actions", "pending", "down", "client_changes", "diff", "warnings", "deprecations")


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        steps = steps_of(self.inventory, plain(arguments))
        total: Result = {"changed": False, "actions": [], "pending": [], "calls": []}
        for sentence in blanks.sentences(self.inventory).values():
            Display().warning(sentence)
        calls = next(steps)
        while True:
            answers = []
            for module, options in calls:
                answers.append(self.call(without_nulls(options), f"zlinux.crypto.{module}"))
                _add(total, module, answers[-1])
                if total.get("failed"):
                    return total
            try:
                calls = steps.send(answers)
            except StopIteration:
                return total


def _add(total: Result, module: str, answer: Result) -> None:
    own = {key: value for key, value in answer.items() if key not in (*LISTS, "changed")}
    total.update({key: [*total.get(key, []), *answer[key]] for key in LISTS if answer.get(key)})
    total["changed"] |= bool(answer.get("changed"))
    if answer.get("failed"):
        total.update(own)
    elif "actions" in answer:
        total["calls"].append({"module": module, **own})
    if "ansible_facts" in own:  # the interpreter that was discovered
        total["ansible_facts"] = own["ansible_facts"]
