"""The module `db2`, its undo and its hardware check, on the stand-in."""

import itertools
import re
import shlex
from types import SimpleNamespace
from unittest import mock

import pytest
import yaml

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._base.parsers import db2 as parser
from ansible_collections.zlinux.crypto.plugins.module_utils._engine.outage import Outage
from ansible_collections.zlinux.crypto.plugins.module_utils._engine.undo import restoring
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.assumptions import checks
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.rollback import history, steps
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import journal, lease, records
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger.changes import Change
from ansible_collections.zlinux.crypto.plugins.module_utils._services.db2 import clp, converge, kernel, plan, values
from ansible_collections.zlinux.crypto.plugins.module_utils._system import accounts, commands, processes, systemd
from lab import CHECKOUT, manual, needs
from lab.local_db2 import LocalDb2

OWNER, RESTART = accounts.user_name(), ["restart_databases"]
RUNS = itertools.count(1)


@pytest.fixture
def db2(tmp_path, monkeypatch):
    local = LocalDb2(tmp_path / "home")
    monkeypatch.setattr(records, "ROOT", str(tmp_path / "state"))
    monkeypatch.setattr(lease, "acquire", lambda _run: None)
    monkeypatch.setattr(systemd, "reread_units", lambda: None)
    monkeypatch.setattr(commands, "as_user", lambda _user, argv: argv)
    monkeypatch.setattr(clp, "pwd", SimpleNamespace(getpwnam=lambda _user: SimpleNamespace(pw_dir=str(local.home))))
    monkeypatch.setattr(processes, "running", lambda: filter(None, [processes.find(local.pid)]))
    yield local
    local.tool("db2stop", "force")


def new_change(allow=(), check=False):
    return Change(lease.Run(f"run{next(RUNS):04}"), check, allow)


def site(config=None, pools=None, autoconfigure=None, allow=(), check=False, **others):
    database = {"config": config, "buffer_pools": pools, "autoconfigure": autoconfigure}
    options = {"instance": OWNER, "registry": {}, "dbm": {}, "databases": {"tradedb": database}, **others}
    change = new_change(allow, check)
    answer = converge.converge(change, {**options, "kernel_limits": False})
    return SimpleNamespace(**answer, actions=change.actions, pending=change.pending)


def refusal(**wish):
    with pytest.raises(HostError) as raised:
        site(**wish)
    return str(raised.value)


def roll_back(allow=()):
    """Of every run. The `problem` is what could not be undone."""
    change, every = new_change(allow), journal.runs()
    problem = restoring.after_failure(change, history.standing(every, every), Outage(change, []), steps.undoers(change))
    return SimpleNamespace(problem=problem, pending=change.pending)


def journal_as_released(before, after, dbm=None):
    """1.0.0 kept the old values as Db2 shows them."""

    def settings(config, manager):
        return {"registry": {}, "dbm": manager, "databases": {"TRADEDB": {"config": config, "buffer_pools": {}}}}

    new_change().journal.record("db2", instance=OWNER, before=settings(before, dbm or {}), after=settings(after, {}))


@pytest.mark.parametrize(
    ("held", "config", "cause"),
    [
        ({}, {"LOGARCHMETH1": "DISK:/archive"}, "until a full backup"),
        ({}, {"logarchmeth2": "disk:/archive"}, "until a full backup"),
        ({}, {"LOGARCHMETH1": "LOGRETAIN"}, "until a full backup"),
        ({"LOGARCHMETH1": "DISK:/archive/"}, {"LOGARCHMETH1": False}, "could not be undone"),
        ({}, {"NEWLOGPATH": "/logs"}, "would move the logs"),
        ({"EXTBL_LOCATION": '/a "b"'}, {"EXTBL_LOCATION": "/c"}, "EXTBL_LOCATION could not be restored by a rollback"),
    ],
)
@pytest.mark.parametrize("check", [False, True])
def test_change_with_no_way_back_is_refused_before_any_other(db2, held, config, cause, check):
    db2.stores(**held)
    before = db2.state
    assert cause in refusal(config={"LOGSECOND": 3, **config}, allow=RESTART, check=check)
    assert (db2.state, journal.runs()) == (before, [])


def test_archive_of_a_recoverable_database_can_move(db2):
    db2.stores(LOGARCHMETH1="DISK:/old/")
    site({"LOGARCHMETH1": False, "LOGARCHMETH2": "disk:/new"}, allow=RESTART)
    assert [db2.state["memory"]["db"][f"LOGARCHMETH{each}"] for each in "12"] == ["OFF", "DISK:/new/"]


def test_restart_waits_for_the_backup_that_someone_elses_change_needs_in_an_undeclared_database(db2):
    db2.by_hand("update db cfg for TRADEDB using LOGARCHMETH1 DISK:/archive")
    (pending,) = site(dbm={"NUMDB": 8}, databases={}, allow=RESTART).pending
    assert "full backup of TRADEDB" in pending["waits_for"]
    assert (db2.calls("db2stop"), db2.by_hand("connect to TRADEDB")) == (0, True)


@pytest.mark.parametrize("stored_earlier", [False, True])
@pytest.mark.parametrize(
    ("wish", "cause"), [({"config": {"DATABASE_MEMORY": 2**31}}, "SQL1084C"), ({"dbm": {"NUMDB": 0}}, "SQL1042C")]
)
def test_settings_go_back_if_the_database_does_not_come_up_with_them(db2, wish, cause, stored_earlier):
    db2.stores(DATABASE_MEMORY="90000")
    before, wish = db2.settings, {**wish, "pools": {"bp32k": 7}, "registry": {"DB2_PINNED_BP": True}}
    if stored_earlier:
        assert site(**wish).pending
    assert re.search(f"{cause}.* rolled back", refusal(**wish, allow=RESTART))
    assert (db2.settings, db2.by_hand("connect to TRADEDB")) == (before, True)
    assert site(allow=RESTART).actions[1:] == []


def test_rollback_needs_no_connection(db2):
    db2.stores(DATABASE_MEMORY="90000")
    before = db2.settings
    site({"DATABASE_MEMORY": 2**31}, {"bp32k": 7})
    db2.restart()
    assert not db2.by_hand("connect to TRADEDB")
    assert roll_back().problem is None
    assert (db2.settings, db2.by_hand("connect to TRADEDB")) == (before, True)


def test_rollback_of_a_release_that_locked_the_database_out_restores_and_says_what_is_left(db2):
    before = db2.settings
    journal_as_released({"LOGARCHMETH1": "OFF"}, {"LOGARCHMETH1": "DISK:/archive"})
    db2.by_hand("update db cfg for TRADEDB using LOGARCHMETH1 DISK:/archive")
    db2.restart()
    assert "SQL1116N" in roll_back().problem
    assert db2.settings == before
    db2.has(backup_pending=False)
    assert roll_back().problem is None


def test_rollback_never_leaves_circular_logging(db2):
    journal_as_released({"LOGARCHMETH1": "DISK:/archive/", "LOGSECOND": "5"}, {"LOGARCHMETH1": "OFF"})
    assert "until a full backup" in roll_back(RESTART).problem
    assert [db2.state["disk"]["db"][name] for name in ("LOGARCHMETH1", "LOGSECOND")] == ["OFF", "5"]


def test_rollback_says_that_logs_which_have_moved_stay(db2):
    journal_as_released({"NEWLOGPATH": "NULL"}, {"NEWLOGPATH": "/logs"})
    db2.by_hand("update db cfg for TRADEDB using NEWLOGPATH /logs")
    db2.restart()
    db2.by_hand("connect to TRADEDB")
    assert "stay in /logs/" in roll_back().problem
    assert site({"NEWLOGPATH": "/logs"}).changes["databases"]["TRADEDB"]["config"] == {}


def test_values_that_are_in_force_in_other_words_cause_no_restart(db2):
    done = site({"SELF_TUNING_MEM": True, "CATALOGCACHE_SZ": -1, "INDEXREC": "system"}, allow=RESTART)
    assert (done.pending, db2.calls("db2stop")) == ([], 0)
    assert clp.Instance(OWNER).read(["TRADEDB"])["databases"]["TRADEDB"]["deferred"] == []


def test_difference_that_a_restart_does_not_end_causes_no_second_one(db2):
    db2.has(quirks={"in_memory": {"LOGBUFSZ": "260"}})
    assert [site({"LOGBUFSZ": 256}, allow=RESTART).pending for _run in range(3)] == [[]] * 3
    assert db2.calls("db2stop") == 1
    assert site({"LOGBUFSZ": 512}).pending


@pytest.mark.parametrize("autoconfigure", [None, {"apply": "db_and_dbm"}])
def test_run_that_fails_before_its_restart_makes_none(db2, autoconfigure):
    before = db2.settings
    wish = {"config": {"LOGPRIMARY": 1}, "dbm": {"NUMDB": 8}, "registry": {"DB2COMM": "$(reboot) SSL"}}
    assert "SQL5130N" in refusal(**wish, autoconfigure=autoconfigure, allow=RESTART)
    assert (db2.settings, site(allow=RESTART).pending, db2.calls("db2stop")) == (before, [], 0)


def test_rollback_restarts_once_and_only_for_what_came_into_force(db2):
    wish = {"config": {"LOGPRIMARY": 6}, "dbm": {"NUMDB": 8}, "autoconfigure": {"apply": "db_and_dbm"}}
    before = db2.state
    site(**wish)
    assert (vars(roll_back(RESTART)), db2.calls("db2stop")) == ({"problem": None, "pending": []}, 0)
    site(**wish, allow=RESTART)
    assert (roll_back(RESTART).problem, db2.calls("db2stop"), db2.state) == (None, 2, before)


def test_rollback_is_pending_for_a_database_that_was_reactivated_since(db2):
    site({"LOGPRIMARY": 6})
    db2.has(active=False)
    db2.by_hand("connect to TRADEDB")
    assert "LOGPRIMARY" in roll_back().pending[0]["change"]


@pytest.mark.parametrize(
    ("name", "held", "wish", "stored"),
    [
        ("MIRRORLOGPATH", "/a/NODE0000/LOGSTREAM0000/", "/b", "/b/NODE0000/LOGSTREAM0000/"),
        ("MIRRORLOGPATH", "", "/b/NODE0000/LOGSTREAM0000/", "/b/NODE0000/LOGSTREAM0000/"),
        ("LOGARCHMETH1", "DISK:/a b/", "disk:/A b", "DISK:/A b/"),
        ("CATALOGCACHE_SZ", "-1", 500, "500"),
        ("CATALOGCACHE_SZ", "500", -1, "-1"),
        ("INDEXREC", "SYSTEM", "ACCESS", "ACCESS"),
        ("INDEXREC", "ACCESS", "SYSTEM", "SYSTEM"),
        ("TRACKMOD", "NO", "ON", "YES"),
        ("EXTBL_LOCATION", "/a;/b", "/c;/d; terminate", "/c;/d; terminate"),
        ("DIAGPATH", "/a/ $N", "/b $m", "/b/ $m"),
        ("MAX_QUERYDEGREE", "4", -1, "ANY"),
        ("COMM_BANDWIDTH", "1.000000e+02", 1250, "1.250000e+03"),
        ("SSL_VERSIONS", "", "TLSv12,TLSv13", "TLSV13,TLSV12"),
        ("SSL_SVR_LABEL", "Shop (2025)", "Shop (2026)", "Shop (2026)"),
        ("SSL_SVR_LABEL", "shop", "Shop", "Shop"),
        ("SSL_SVR_LABEL", "Ann's NUMDB 0", "not automatic", "not automatic"),
    ],
)
def test_value_is_set_once_and_put_back_however_db2_shows_it(db2, name, held, wish, stored):
    db2.stores(**{name: held})
    before, scope = db2.settings, "dbm" if name in db2.state["disk"]["dbm"] else "db"
    wished = {"dbm" if scope == "dbm" else "config": {name: wish}, "allow": RESTART}
    site(**wished)
    assert (db2.state["memory"][scope][name], site(**wished).actions) == (stored, [])
    assert (roll_back().problem, db2.settings) == (None, before)


def test_path_in_the_registry_keeps_its_case(db2):
    db2.has(registry={"DB2_HISTORY_FILTER": "/a"})
    assert site(registry={"DB2_HISTORY_FILTER": "/A"}).changes["registry"] == {"DB2_HISTORY_FILTER": "/A"}


@pytest.mark.parametrize("value", ['a" NUMDB "0', "a\nterminate", "caf\xe9", "", " "])
def test_label_that_quotes_cannot_hold_is_refused(db2, value):
    assert "SSL_SVR_LABEL cannot be" in refusal(dbm={"SSL_SVR_LABEL": value})


def test_owners_options_for_the_command_line_change_nothing(db2, monkeypatch):
    monkeypatch.setenv("DB2OPTIONS", "-t -v")
    site({"EXTBL_LOCATION": "/c;/d"})
    assert db2.state["disk"]["db"]["EXTBL_LOCATION"] == "/c;/d"


SHOWN = {
    "CATALOGCACHE_SZ": "(MAXAPPLS*5)",
    "INDEXREC": "SYSTEM (RESTART)",
    "EXTBL_LOCATION": "/db2/load;/db2/home",
    "MIRRORLOGPATH": "/a/NODE0000/LOGSTREAM0000/",
    "LOGSECOND": "12",
}


def test_journal_of_an_earlier_release_is_undone(db2):
    db2.stores(MIRRORLOGPATH=SHOWN["MIRRORLOGPATH"])
    before, after = db2.settings, dict(zip(SHOWN, ("9", "ACCESS", "/x", "/y", "1"), strict=True))
    db2.stores(**after, DIAGPATH="/z/", SVCENAME="db2c")
    journal_as_released(SHOWN, after, dbm={"DIAGPATH": "/db2/dump/ $m", "SVCENAME": "NULL"})
    assert (roll_back(RESTART).problem, db2.settings, db2.state["memory"]) == (None, before, before["disk"])


@pytest.mark.parametrize("old", ["many", 'a"b'])
def test_old_value_that_db2_will_not_take_spoils_no_other(db2, old):
    journal_as_released({"LOGBUFSZ": old, "LOGSECOND": "5"}, {})
    assert "LOGBUFSZ" in roll_back().problem
    assert db2.state["disk"]["db"]["LOGSECOND"] == "5"


def test_old_value_that_db2_does_not_keep_is_reported(db2):
    site({"LOGSECOND": 5})
    db2.has(quirks={"keeping": {"LOGSECOND": "5"}})
    assert "did not keep the old value of LOGSECOND" in roll_back().problem


def test_pool_that_was_dropped_since_stops_no_rollback(db2):
    site(pools={"bp32k": 7, "ibmdefaultbp": 9})
    db2.has(pools={"IBMDEFAULTBP": [9, 4096]})
    assert (roll_back().problem, db2.state["pools"]) == (None, {"IBMDEFAULTBP": [-2, 4096]})


ROWS = ["IBMDEFAULTBP = {} {}", "IBMDEFAULTBP   Bufferpool size = {}   {}", "Size (4KB)  (IBMDEFAULTBP) = {}  {}"]


@pytest.mark.parametrize("row", ROWS)
def test_advised_pool_is_guarded_and_undone_in_any_layout(db2, row):
    before, advisor = db2.settings, {"apply": "db_only"}
    db2.has(quirks={"pool_row": row, "advised_pages": 2**40})
    assert "would pin" in refusal(autoconfigure=advisor, registry={"DB2_PINNED_BP": True}, check=True)
    assert site(autoconfigure=advisor).advice["TRADEDB"]["buffer_pools"] == {"IBMDEFAULTBP": str(2**40)}
    assert (roll_back().problem, db2.settings) == (None, before)


@pytest.mark.parametrize("row", ["Bufferpool 1 = {} {}", "IBMDEFAULTBP = {1}", "IBMDEFAULTBP: {} {}"])
def test_advice_that_is_not_understood_is_not_applied(db2, row):
    db2.has(quirks={"pool_row": row})
    before = db2.settings
    assert "AUTOCONFIGURE" in refusal(autoconfigure={"apply": "db_only"})
    assert db2.settings == before


def test_what_the_advisor_changes_without_saying_so_is_guarded_and_undone(db2):
    before = db2.settings
    db2.has(quirks={"unannounced": {"LOGFILSIZ": "99999999999"}})
    assert "The logs of TRADEDB would take" in refusal(autoconfigure={"apply": "db_only"})
    db2.has(quirks={"unannounced": {"LOGSECOND": "4"}})
    site(autoconfigure={"apply": "db_only"})
    assert (roll_back().problem, db2.settings) == (None, before)


def test_advised_values_are_pending_until_one_restart(db2):
    wish = {"autoconfigure": {"apply": "db_and_dbm"}}
    assert ["AUTOCONFIGURE" in site(**wish).pending[0]["change"] for _run in range(2)] == [True, True]
    site(**wish, allow=RESTART)
    assert (db2.state["memory"]["db"]["LOGBUFSZ"], site(**wish, allow=RESTART).actions) == ("2151", [])


def assumptions():
    survey = checks.Survey()
    checks.check_db2(survey.check)
    return [(each["status"], *each["details"]) for each in survey.checks]


def test_hardware_check_agrees_with_the_stand_in_and_changes_nothing(db2):
    db2.by_hand("update dbm cfg using SSL_SVR_LABEL bank7")
    before = db2.state
    *expected, noted = assumptions()
    assert (expected, db2.state) == ([("ok",)] * 3, before)
    assert "instance 1, database 1: SELF_TUNING_MEM is 'ON (Active)' in memory and 'ON' on disk: in force" in noted
    assert "instance 1, database 1: SSL_SVR_LABEL is '' in memory and 'aaaa0' on disk: different" in noted
    assert ("DB210203I" in noted[-1], "TRADEDB" in str(noted)) == (True, False)


def test_hardware_check_finds_what_we_misread(db2):
    db2.has(quirks={"pool_row": "Bufferpool payroll: {} {}", "on_disk": {"CATALOGCACHE_SZ": "200"}})
    db2.by_hand("update db cfg for TRADEDB using LOGARCHMETH1 DISK:/archive")
    stored, logging, advice, _noted = assumptions()
    assert [each[0] for each in (stored, logging, advice)] == ["differs"] * 3
    assert stored[1].endswith("CATALOGCACHE_SZ shows as '(MAXAPPLS*0)', and is stored as '000'")
    assert ("need a full backup" in logging[1], "Bufferpool aaaaaaa: -0 0000" in advice[1]) == (True, True)


def test_hardware_check_starts_and_activates_nothing(db2):
    db2.restart()
    assert (assumptions(), db2.state["active"]) == ([("skipped", "No Db2 database is active.")] * 4, False)
    db2.tool("db2stop", "force")
    assert assumptions() == [("skipped", "No Db2 instance runs.")] * 4


def test_manuals_settings_for_tls_are_made_once_and_undone(db2):
    (example,) = (text for text in manual.blocks(CHECKOUT / "docs/db2.md", "yaml") if "SSL_SVR_KEYDB" in text)
    before, wish = db2.settings, yaml.safe_load(example)["zlinux_db2_instances"]["db2inst1"]
    site(**wish, databases={}, allow=RESTART)
    assert (db2.state["memory"]["dbm"]["SSL_SVCENAME"], db2.state["registry"]) == ("50001", {"DB2COMM": "TCPIP,SSL"})
    assert site(**wish, databases={}, allow=RESTART).actions == []
    assert (roll_back().problem, db2.settings) == (None, before)


SAMPLES = needs.SAMPLES / "middleware"


@needs.samples
@pytest.mark.parametrize("scope", ["db", "dbm"])
def test_every_captured_value_can_be_put_back(scope):
    text = (SAMPLES / f"db2-get-{scope}-cfg-11.5.txt").read_text()
    shown = parser.configuration(text)
    given = {name: values.as_input(name, value) for name, value in shown.items() if name != parser.LOG_PATH}
    assert [name for name, value in given.items() if not values.same(name, value, shown[name])] == []
    assert shlex.split(plan.update("", given)[0])[4:] == [word for pair in given.items() for word in pair]
    assert parser.is_recoverable(text) == (scope == "db")


@pytest.mark.parametrize("is_asked", [False, True])
def test_kernel_limit_that_the_host_sets_is_raised_only_on_request(tmp_path, monkeypatch, is_asked):
    (tmp_path / "own.conf").write_text("# kernel.msgmax = 1\n  kernel/msgmnb=16384\n")
    monkeypatch.setattr(kernel, "OWNERS_FILES", [f"{tmp_path}/*.conf"])
    change = mock.Mock()
    kernel.converge(change, is_asked)
    written = {call.args[0].rpartition("/")[2] for call in change.write_attribute.call_args_list}
    assert ("msgmax" in written, "msgmnb" in written) == (True, is_asked)


def test_hadr_standby_takes_the_primarys_variables_without_a_connection(db2):
    db2.has(hadr_role="STANDBY")
    pools, wishes = db2.state["pools"], {"pools": {"bp32k": 2000}, "autoconfigure": {"apply": "db_only"}}
    assert site(config={"LOGSECOND": 7}, **wishes).actions
    assert (db2.state["disk"]["db"]["LOGSECOND"], db2.state["pools"]) == ("7", pools)
    assert site(config={"LOGSECOND": 7}, **wishes).actions == []
    roll_back()
    assert db2.state["disk"]["db"]["LOGSECOND"] == "12"


@pytest.mark.parametrize("role", ["PRIMARY", "STANDBY"])
def test_instance_with_an_hadr_database_is_not_restarted(db2, role):
    db2.has(hadr_role=role)
    pid = db2.pid
    for databases in ({"tradedb": {}}, {}):
        (pending,) = site(dbm={"NUMDB": 8}, allow=RESTART, databases=databases).pending
        assert (db2.pid, f"HADR needs for TRADEDB ({role.lower()})" in pending["waits_for"]) == (pid, True)
