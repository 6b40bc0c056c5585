# SPDX-License-Identifier: GPL-3.0-or-later
"""Finding the roles that have nothing to do, by making the calls of their own tasks many at a time."""

from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleError

from ...module_utils._base.shapes import Record
from .._errors import InputError
from .._inventory import roles
from .._inventory.resolver import Inventory
from .._inventory.variables import inventory_of, plain, trusted
from .._issuance import needs, order_store
from .._services.service import Call, Steps, step_of, steps_of

PREFIX = "zlinux.crypto."
KEYWORDS = {"name", "register", "loop", "loop_control"}
DEFAULTS, VARS, TASKS, META = (
    trusted(roles.read(f"{part}/main.yml")) for part in ("defaults", "vars", "tasks", "meta")
)


class MustRun(Exception):
    """The role has a task that only Ansible can run."""


def idle_roles(steps: dict[str, Steps], ask: Callable[[list[Record]], list[Record]]) -> list[str]:
    """Those before the first that has work, which could give work to any after it.

    `ask` makes calls on the host, and returns the answers of those before the first that would change something.
    """
    idle, answers = list(steps), dict.fromkeys(steps)
    while True:
        asked: list[tuple[str, Call]] = []
        requests: list[Record] = []
        for role in [each for each in idle if each in answers]:
            try:
                calls = _next_calls(steps[role], answers.pop(role))
                requests += [_request(role, call.module, call.options) for call in calls]
            except (MustRun, InputError, AnsibleError):  # the role meets the same failure, and reports it
                idle = idle[: idle.index(role)]
                break
            asked += [(role, call) for call in calls]
        if not asked:
            return idle
        given = ask(requests)
        for number, (role, call) in enumerate(asked):
            if number == len(given) or _has_request_to_save(call, given[number]):
                idle = idle[: idle.index(role)]
                break
            answers[role] = [*(answers.get(role) or []), given[number]]


def steps_in(role: str, task_vars: Record, templar: Any, loader: Any) -> Steps:
    """The calls of the role's tasks, as its file has them now."""
    variables = {**DEFAULTS.get(role, {}), **task_vars, **VARS.get(role, {})}
    templar = templar.copy_with_new_env(available_variables=variables)
    tasks, omit = TASKS.get(role), variables.get("omit")
    if not tasks or META.get(role, {}).get("dependencies"):
        raise MustRun
    calls: list[Call] = []
    for task in tasks:
        items = templar.template(task["loop"]) if "loop" in task else [None]
        module, *others = set(task) - KEYWORDS
        # A later task could read what this one registers.
        if items and (others or not module.startswith(PREFIX) or ("register" in task and task is not tasks[-1])):
            raise MustRun
        variables.update({task["register"]: {"results": []}} if "register" in task and not items else {})
        for item in items:
            variables[task.get("loop_control", {}).get("loop_var", "item")] = item
            given = plain(templar.template(task[module] or {}))
            calls.append(Call(module.removeprefix(PREFIX), {key: given[key] for key in given if given[key] != omit}))
            if calls[-1].module == "tls_service":
                yield calls[:-1]
                yield from steps_of(inventory_of(variables, templar, loader), calls[-1].options)
                calls = []
    yield calls


def verification(task_vars: Record, templar: Any, loader: Any) -> Record | None:
    """The call that the role `verify` would make on the host."""
    try:
        (call,) = next(steps_in("verify", task_vars, templar, loader))
    except (InputError, AnsibleError):  # the role meets the same failure, and reports it
        return None
    return _request("verify", call.module, {name: value for name, value in call.options.items() if name != "result"})


def issuance_steps(inventory: Inventory, host: str) -> Steps:
    """Its tasks are the user's, so it is judged by whether any certificate needs its CA."""
    held, orders = yield [
        Call("pkcs11_certificate", {"certificates": inventory.certificates()}),
        Call(order_store.MODULE, {}),
    ]
    has_leftovers = orders["record"]["unfinished"] or order_store.file_of_1_1(inventory, host).exists()
    if has_leftovers or needs.needing_certificate(inventory, held["certificates"], False):
        raise MustRun


def _next_calls(steps: Steps, answers: Any) -> list[Call]:
    """Empty once there are no more."""
    try:
        calls = steps.send(answers)
        while not calls:
            calls = steps.send([])
    except StopIteration:
        return []
    return calls


def _request(role: str, module: str, options: Record) -> Record:
    try:
        return {"role": role, "step": step_of(module), "options": options}
    except (FileNotFoundError, LookupError):
        raise MustRun from None


def _has_request_to_save(call: Call, answer: Record) -> bool:
    return "request_dir" in call.options and any(each["request"] for each in answer["certificates"].values())
