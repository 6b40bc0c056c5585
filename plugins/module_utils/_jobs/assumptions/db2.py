# SPDX-License-Identifier: GPL-3.0-or-later
"""What we expect of Db2's output. Only instances that run are asked, and only databases that are active already.

They are numbered, and of a value only its form is given, since both can name a customer or a machine.
"""

import functools
import re
from typing import Callable, Dict, Iterator, List, NamedTuple

from ..._base.errors import HostError, NotSetUp, ParseError
from ..._base.parsers import db2 as parser
from ..._services.db2 import clp, guards, plan, running, values

KEYWORDS = ("ON", "OFF", "YES", "NO", "Active", "Inactive", "SYSTEM", "RESTART", "ACCESS", "AUTOMATIC", "MAXAPPLS")
MESSAGE_ID = r"\b(?:SQL|DB2|DBI)\d{4,6}[A-Z]\b"
# Words that we expect in the advisor's table of pools.
POOL_WORDS = ("IBMDEFAULTBP", "Bufferpool", "size")


class Answers(NamedTuple):
    title: str
    manager: str
    database: str
    advice: str


def check(report: Callable[..., None]) -> None:
    answers = functools.lru_cache(maxsize=None)(_ask)
    report("Db2: values as shown and as stored", lambda: _each(answers(), _values))
    report("Db2: logging", lambda: _each(answers(), _logging))
    report("Db2: the advisor's tables", lambda: _each(answers(), _advice))
    report("Db2: values in memory, and the advisor's messages", lambda: _each(answers(), _notes), on_details="noted")


def _ask() -> List[Answers]:
    owners = running.owners()
    found: List[Answers] = []
    for number, owner in enumerate(owners, 1):
        try:
            found += _ask_instance(clp.Instance(owner), f"instance {number}")
        except HostError as error:
            ids = " ".join(re.findall(MESSAGE_ID, str(error)))
            raise HostError(f"instance {number} could not be read: {ids or 'db2_info says why'}") from None
    if not found and any(clp.Instance(owner).active_databases() for owner in owners):
        raise NotSetUp("The active databases are HADR standbys, which take no connection.")
    if not found:
        raise NotSetUp("No Db2 database is active." if owners else "No Db2 instance runs.")
    return found


def _ask_instance(instance: clp.Instance, title: str) -> Iterator[Answers]:
    queries = [clp.POOLS, clp.SETTINGS.format("dbcfg"), clp.SETTINGS.format("dbmcfg")]
    active = instance.active_databases()
    for number, name in enumerate((each for each in active if each not in instance.standbys(active)), 1):
        yield Answers(
            f"{title}, database {number}",
            instance.run(["get dbm cfg"]),
            instance.run([f"get db cfg for {name}", *plan.connected(name, queries)]),
            instance.run(plan.connected(name, [plan.advisor_statement({}, "none")])),
        )


def _each(answers: List[Answers], find: Callable[[Answers], Iterator[str]]) -> Iterator[str]:
    return (f"{each.title}: {detail}" for each in answers for detail in find(each))


def _views(answers: Answers) -> Dict[str, Dict[str, str]]:
    return {"dbmcfg": parser.configuration(answers.manager), "dbcfg": parser.configuration(answers.database)}


def _values(answers: Answers) -> Iterator[str]:
    """An undo sends what we make of the shown value, which has to be what Db2 has on disk."""
    for view, shown in _views(answers).items():
        stored = parser.settings(answers.database, view)
        if not set(shown) & set(stored):
            yield f"no parameter is found both in {view.upper()} and in the configuration"
        for name in sorted(set(shown) & set(stored)):
            if not values.same(name, stored[name].on_disk, shown[name]):
                yield f"{name} shows as {_form(shown[name])}, and is stored as {_form(stored[name].on_disk)}"


def _logging(answers: Answers) -> Iterator[str]:
    config = parser.configuration(answers.database)
    if not {parser.LOG_PATH, *guards.ARCHIVE_METHODS} <= set(config):
        yield "its path to the logs or an archive method is not found"
    if guards.archives_logs(config) and not parser.is_recoverable(answers.database):
        yield "it archives its logs, and seems to need a full backup before it opens again"


def _advice(answers: Answers) -> Iterator[str]:
    try:
        parser.advice(answers.advice, parser.pools(answers.database))
    except ParseError:
        rows = [line for line in answers.advice.rpartition("Values for")[2].splitlines()[1:] if line.strip()]
        yield f"they are not understood. The last one has: {' / '.join(map(_form, rows[:4])) or 'nothing'}"


def _notes(answers: Answers) -> Iterator[str]:
    for view in _views(answers):
        for name, setting in parser.settings(answers.database, view).items():
            if setting.in_memory != setting.on_disk:
                taken = "in force" if values.same(name, *setting) else "different"
                yield f"{name} is {_form(setting.in_memory)} in memory and {_form(setting.on_disk)} on disk: {taken}"
    yield f"AUTOCONFIGURE's script gave {' '.join(sorted(set(re.findall(MESSAGE_ID, answers.advice))))}"


def _form(value: str) -> str:
    def masked(word: str) -> str:
        is_known = word in (*KEYWORDS, *POOL_WORDS, "-1")
        return word if is_known else re.sub(r"[^\W\d]", "a", re.sub(r"\d", "0", word))

    return repr(re.sub(r"-1\b|\w+", lambda word: masked(word.group()), " ".join(value.split())))
