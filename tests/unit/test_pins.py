"""Which PIN may be tried, and when: setting up a token, the guard, rotation, unlocking and restoring."""

import base64
import errno
import fcntl
import functools
import hashlib
import io
import os
import pickle
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base import cache
from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError, NotSetUp
from ansible_collections.zlinux.crypto.plugins.module_utils._engine import control, health
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import resume
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import (
    backup,
    binding,
    discovery,
    folders,
    guard,
    pin_files,
    pin_handover,
    pins,
    process,
    read_only,
)
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11.pins import SO, USER
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import debts, journal, lease, records, registry
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import rotation
from ansible_collections.zlinux.crypto.plugins.module_utils._system import accounts, acls, commands, disk, systemd
from lab.examples import OTHER_PIN, OTHER_SO_PIN, SO_PIN, USER_PIN
from lab.token_host import ACCOUNT, OPENCRYPTOKI, SOFTHSM, Killed, TokenHost
from lab.token_library import FACTORY_SO_PIN, Refusal, digest

SOFT = "opencryptoki-swtok"
NEW_USER = {"user_pin": OTHER_PIN, "previous_user_pin": USER_PIN}
NEW_SO = {"so_pin": OTHER_SO_PIN, "previous_so_pin": SO_PIN}
NEW_BOTH = {**NEW_USER, **NEW_SO}
UNLOCK = {"unlock": True, "user_pin": OTHER_PIN}
WRONG, ALSO_WRONG = "wr0ng-1", "wr0ng-2"
BROKEN = HostError("it is broken")


@pytest.fixture
def host(tmp_path, monkeypatch):
    made = TokenHost(tmp_path, monkeypatch)
    yield made
    assert made.faults == []


@pytest.fixture
def ready(host):
    """With a soft token that the collection has set up, and a key in it."""
    host.set_up()
    host.soft.add_key("www")
    host.forget_events()
    return host


@pytest.fixture
def adopted(host):
    """With a soft token that was set up by hand."""
    host.soft.set_up(USER_PIN, SO_PIN)
    host.soft.add_key("www")
    return host


@pytest.fixture
def serving(ready):
    ready.add_service("web")
    return ready


def kill(*_arguments, **_options):
    raise Killed


def token(kind="soft"):
    return discovery.locate({"name": "main", "type": kind})


def standing(role, pin):
    return pins.Memory(SOFT).standing(role, pin.encode())


def refuses(cause, run, *arguments, **options):
    with pytest.raises(HostError, match=cause):
        run(*arguments, **options)


def refuses_untouched(host, cause, run, **options):
    """Before any login, and with every file and service as it was."""
    before = host.files(), dict(host.units)
    refuses(cause, run, **options)
    assert (host.events, host.files(), host.units) == ([], *before)


def changes_nothing(host, run, **options):
    before = host.files()
    run(**options)
    assert (host.change.actions, host.change.pending, host.events, host.files()) == ([], [], [], before)


def journalled(host, kind):
    keys = ("type", "run", "number")
    entries = [each for run in journal.runs() if run["run"] == host.change.run.id for each in run["entries"]]
    return [{key: each[key] for key in each if key not in keys} for each in entries if each["type"] == kind]


def pin_of(host, name="web", kind="soft"):
    return host.pin_file(name, kind=kind).read_text()


def newest_backup_has(user_pin, so_pin):
    def has(copy):
        stored = Path(copy, "NVTOK.DAT").read_text()
        return digest(user_pin) in stored and digest(so_pin) in stored

    # By name, since two backups can have the same time.
    return has(max(folders.backups(SOFT)))


class TestDeclaration:
    @pytest.mark.parametrize("key", ["user_pin", "so_pin"])
    @pytest.mark.parametrize(
        ("pin", "cause"),
        [
            ("", "of token 'main' is needed"),
            (1234567, "YAML read it as a number"),
            ("abc\n1", "line break"),
            ("abcd ", "blank at one end"),
            ("abc", "for token 'main' must be 4 to 8 bytes"),
            ("abcdefghi", "4 to 8 bytes"),
            ("abcdefgü", "4 to 8 bytes"),
        ],
    )
    def test_pin_that_cannot_be_right_is_refused_before_the_token_is_loaded(self, host, key, pin, cause):
        refuses_untouched(host, cause, host.set_up, **{key: pin})
        refuses(cause, host.set_up, check_mode=True, **{key: pin})

    @pytest.mark.parametrize("label", ["a" * 33, "ü" * 17, "a\tb", "main "])
    def test_label_that_the_token_would_change_is_refused(self, host, label):
        refuses_untouched(host, "token label", host.set_up, label=label)

    def test_shortest_pin_and_longest_label_are_taken(self, host):
        host.set_up(user_pin="a+b9", label="a" * 32)
        assert host.soft.has_pins("a+b9", SO_PIN)

    def test_factory_so_pin_is_refused(self, host):
        refuses_untouched(host, "of token 'main' is the published", host.set_up, so_pin=FACTORY_SO_PIN)

    def test_tokens_own_lengths_count_too(self, ready):
        ready.soft.pin_lengths = (6, 8)
        refuses_untouched(ready, "6 to 8 bytes", ready.set_up, user_pin="a+b9c", prove_pin=True)
        refuses_untouched(ready, "6 to 8 bytes", ready.rotate, user_pin="a+b9c", previous_user_pin=USER_PIN)


class TestSetUp:
    @pytest.mark.parametrize("kind", ["soft", "softhsm"])
    def test_new_token_gets_both_pins_without_a_failed_login_and_is_then_left_alone(self, host, kind):
        stored = getattr(host, kind)
        assert host.set_up(type=kind)["tokens"]["main"]["condition"] == "ready"
        assert stored.has_pins(USER_PIN, SO_PIN)
        assert stored.tried == [*([FACTORY_SO_PIN] * 2 + [SO_PIN] if kind == "soft" else []), SO_PIN, USER_PIN]
        assert stored.file.stat().st_mode & 0o777 == 0o660
        changes_nothing(host, host.set_up, type=kind)
        changes_nothing(host, host.set_up, type=kind, prove_pin=True)

    @pytest.mark.parametrize("kind", ["soft", "softhsm"])
    def test_check_mode_predicts_the_real_run(self, host, kind):
        host.set_up(type=kind, check_mode=True)
        predicted = host.change.actions, host.change.diffs
        host.set_up(type=kind)
        assert (host.change.actions, host.change.diffs) == predicted
        replace = "  replace the factory SO PIN\n" if kind == "soft" else ""
        after = f"ready\n  initialise\n{replace}  set the user PIN\n  verify the user PIN\n"
        assert [(each["after_header"], each["before"], each["after"]) for each in predicted[1]] == [
            (f"{kind} token 'main'", "new\n", after)
        ]
        assert predicted[0] == [f"{kind} token 'main': " + ", ".join(after.strip().split("\n  ")[1:])]

    def test_missing_slot_is_predicted_only_in_check_mode(self, host):
        host.set_up(type="cca", check_mode=True)
        with pytest.raises(NotSetUp):
            host.set_up(type="cca")

    def test_each_token_has_its_own_memory(self, ready):
        ready.set_up(type="ica", user_pin=OTHER_PIN)
        ready.set_up(type="softhsm", user_pin=OTHER_PIN)
        changes_nothing(ready, ready.set_up)
        assert sorted(os.listdir(records.path("tokens"))) == ["opencryptoki-lite", SOFT, "softhsm-00000000000000aa"]

    @pytest.mark.parametrize("kind", ["soft", "softhsm"])
    @pytest.mark.parametrize("calls", range(3))
    def test_set_up_that_was_killed_is_finished_by_the_next_run(self, host, kind, calls):
        host.before("C_Login" if calls else "C_InitPIN", Killed(), skip=max(calls - 1, 0))
        with pytest.raises(Killed):
            host.set_up(type=kind)
        assert host.set_up(type=kind, check_mode=True) == {"tokens": {}}
        assert host.set_up(type=kind)["tokens"]["main"]["condition"] == "ready"
        assert getattr(host, kind).has_pins(USER_PIN, SO_PIN)

    @pytest.mark.parametrize(("kind", "event"), [("soft", "C_SetPIN"), ("softhsm", "C_InitToken")])
    def test_step_that_is_done_again_takes_its_proof_along(self, host, monkeypatch, kind, event):
        with monkeypatch.context() as patch:
            host.before(event, lambda: patch.setattr(discovery, "locate", kill))
            with pytest.raises(Killed):
                host.set_up(type=kind)
        host.set_up(type=kind)
        assert getattr(host, kind).has_pins(USER_PIN, SO_PIN)

    def test_half_a_pin_change_of_an_empty_token_is_done_again(self, host):
        def tear():
            host.soft.write(SO=digest("torn"))
            raise process.Crashed("it crashed")

        host.before("C_InitPIN", tear)
        refuses("it crashed", host.set_up)
        host.set_up()
        assert (host.soft.has_pins(USER_PIN, SO_PIN), host.soft.tried) == (True, [SO_PIN, USER_PIN])
        assert any(digest("torn") in Path(each, "NVTOK.DAT").read_text() for each in folders.backups(SOFT))

    def test_interrupted_set_up_never_takes_back_a_key_that_came_since(self, host):
        host.before("C_InitPIN", Killed())
        with pytest.raises(Killed):
            host.set_up()
        host.soft.add_key("www")
        host.set_up()
        assert host.soft.keys == ["www"]

    def test_file_that_a_killed_login_emptied_is_filled_again(self, adopted):
        def empty():
            adopted.soft.file.write_text("")
            raise Killed

        adopted.before("C_Login", empty)
        with pytest.raises(Killed):
            adopted.set_up()
        adopted.set_up()
        assert (adopted.soft.has_pins(USER_PIN, SO_PIN), adopted.soft.keys) == (True, ["www"])

    @pytest.mark.parametrize("lengths", [(4, 8), (10, 12)])
    def test_older_token_has_its_user_pin_changed_once(self, host, lengths):
        host.softhsm.is_old, host.softhsm.pin_lengths = True, lengths
        user_pin, so_pin = USER_PIN.ljust(lengths[0], "x"), SO_PIN.ljust(lengths[0], "x")
        host.set_up(type="softhsm", user_pin=user_pin, so_pin=so_pin)
        (interim,) = set(host.softhsm.tried) - {user_pin, so_pin}
        assert (host.softhsm.has_pins(user_pin, so_pin), len(interim)) == (True, max(lengths[0], 8))

    def test_pin_that_an_older_token_gets_in_between_is_not_remembered_as_its_own(self, host):
        host.softhsm.is_old = True
        host.before("C_Login", Refusal("CKR_DEVICE_ERROR"), skip=3)
        refuses("CKR_DEVICE_ERROR", host.set_up, type="softhsm")
        host.set_up(type="softhsm")
        assert host.softhsm.tried == [USER_PIN]

    def test_user_pin_that_has_yet_to_be_changed_is_set_anew_and_not_tried(self, adopted):
        adopted.soft.write(add=("USER_PIN_TO_BE_CHANGED",), USER=digest("interim"))
        refuses_untouched(adopted, "is not set up", adopted.rotate, **NEW_USER)
        adopted.set_up()
        assert (adopted.soft.tried, adopted.soft.has_pins(USER_PIN, SO_PIN)) == ([SO_PIN, USER_PIN], True)

    def test_service_that_could_write_to_the_token_is_restricted(self, ready, monkeypatch):
        gap, edits = read_only.Gap(str(ready.soft.folder), "access", {ACCOUNT.pw_uid}, set()), []
        monkeypatch.setattr(read_only, "_gaps", lambda: [gap])
        monkeypatch.setattr(acls, "edit", lambda *edit: edits.append(edit))
        ready.set_up()
        assert (ready.change.actions, edits) == ([f"make the tokens read-only for {ACCOUNT.pw_name}"], [gap[:4]])

    def test_token_that_stays_unready_is_not_reported_as_ready(self, host):
        host.before("C_Login", lambda: host.soft.write(add=("USER_PIN_TO_BE_CHANGED",)), skip=3)
        refuses("still not ready", host.set_up)

    def test_factory_so_pin_is_not_tried_on_a_blank_token_that_has_another(self, host):
        host.soft.write(clear=("SO_PIN_TO_BE_CHANGED",), SO=digest(SO_PIN))
        host.set_up()
        assert set(host.soft.tried) == {SO_PIN, USER_PIN}

    def test_so_pin_that_a_blank_token_refuses_is_tried_once(self, host):
        host.soft.write(clear=("SO_PIN_TO_BE_CHANGED",), SO=digest(OTHER_SO_PIN))
        refuses("refused this SO PIN just now", host.set_up)
        refuses("earlier login attempt", host.set_up)
        assert host.soft.tried == []

    def test_stale_flag_of_the_factory_pin_costs_one_try_which_the_right_pin_clears(self, adopted):
        adopted.soft.write(add=("SO_PIN_TO_BE_CHANGED",))
        adopted.set_up()
        assert (adopted.soft.tried, adopted.soft.failures("SO")) == ([FACTORY_SO_PIN, SO_PIN, USER_PIN], 0)
        changes_nothing(adopted, adopted.set_up)

    def test_factory_so_pin_of_an_adopted_token_is_replaced_only_if_another_is_declared(self, host):
        host.soft.set_up(USER_PIN)
        host.set_up(so_pin=None)
        assert host.soft.tried == [USER_PIN]
        pins.Memory(SOFT).note(SO, OTHER_SO_PIN.encode(), accepted=False)
        host.set_up()
        assert (host.soft.has_pins(USER_PIN, SO_PIN), standing(SO, OTHER_SO_PIN)) == (True, "changed")

    def test_factory_so_pin_is_not_remembered_as_the_tokens(self, host):
        host.before("C_SetPIN", Refusal("CKR_DEVICE_ERROR"))
        refuses("CKR_DEVICE_ERROR", host.set_up)
        host.set_up()
        assert host.soft.has_pins(USER_PIN, SO_PIN)

    def test_factory_so_pin_that_has_come_back_is_replaced_on_request(self, ready):
        ready.soft.write(add=("SO_PIN_TO_BE_CHANGED",), SO=digest(FACTORY_SO_PIN))
        ready.set_up(so_pin=OTHER_SO_PIN, prove_pin=True)
        assert ready.soft.tried == [FACTORY_SO_PIN, OTHER_SO_PIN]

    def test_what_needs_the_so_waits_for_its_pin_and_a_try_to_spare(self, host):
        host.soft.set_up(None)
        refuses_untouched(host, "so_pin of token 'main' is needed", host.set_up, so_pin=None)
        host.soft.fail_logins(2, "SO")
        refuses_untouched(host, "One more wrong SO PIN .* slot 3 .* count.$", host.set_up)
        host.soft.fail_logins(3, "SO")
        refuses_untouched(host, "SO PIN .* is locked. It cannot be unlocked", host.set_up)

    @pytest.mark.parametrize("meanwhile", ["initialised", "key"])
    def test_token_that_someone_sets_up_meanwhile_is_not_erased(self, host, monkeypatch, meanwhile):
        host.soft.write()
        take = backup.take

        def take_and_be_overtaken(*arguments):
            host.soft.add_key("theirs") if meanwhile == "key" else host.soft.set_up(OTHER_PIN)
            return take(*arguments)

        monkeypatch.setattr(backup, "take", take_and_be_overtaken)
        refuses("Someone else set up", host.set_up)
        assert host.events == []

    def test_open_session_is_explained(self, host):
        host.before("C_InitToken", Refusal("CKR_SESSION_EXISTS"))
        refuses("has a session open", host.set_up)
        host.before("C_InitToken", Refusal("CKR_DEVICE_ERROR"))
        refuses("C_InitToken returned CKR_DEVICE_ERROR", host.set_up)

    @pytest.mark.parametrize("kind", ["soft", "softhsm"])
    def test_token_that_is_gone_is_not_made_anew_while_a_service_needs_its_keys(self, host, kind):
        stored = getattr(host, kind)
        host.set_up(type=kind)
        stored.add_key("www")
        host.add_service("web", kind)
        backups = os.path.dirname(host.back_up(type=kind))
        shutil.rmtree(stored.folder)
        refuses_untouched(host, f"web.service needs its keys.* move {backups} away", host.set_up, type=kind)
        host.set_up(type="ica")
        if kind == "soft":  # the slot is the token, whatever its label
            refuses("needs its keys", host.set_up, label="other")
        else:
            host.set_up(type=kind, label="other", check_mode=True)
        shutil.rmtree(backups)
        host.set_up(type=kind)

    def test_blank_token_that_held_keys_is_set_up_with_a_warning_and_new_pins(self, ready):
        kept = ready.back_up()
        shutil.rmtree(ready.soft.folder)
        ready.set_up(user_pin=OTHER_PIN, so_pin=OTHER_SO_PIN)
        assert (ready.soft.has_pins(OTHER_PIN, OTHER_SO_PIN), kept in ready.change.warnings[0]) == (True, True)

    def test_blank_token_has_none_of_the_proofs_of_the_one_before_it(self, ready):
        shutil.rmtree(ready.soft.folder)
        ready.before("C_InitToken", Refusal("CKR_DEVICE_ERROR"))
        refuses("CKR_DEVICE_ERROR", ready.set_up)
        assert (standing(USER, USER_PIN), standing(SO, SO_PIN)) == ("unknown", "unknown")

    def test_wrong_permissions_are_repaired_without_a_login(self, ready):
        ready.soft.file.chmod(0o666)
        ready.set_up()
        assert (ready.soft.file.stat().st_mode & 0o777, ready.events) == (0o660, [])


class TestTries:
    def test_adopted_token_gets_one_login_and_needs_no_so_pin(self, adopted):
        adopted.soft.fail_logins(3, "SO")
        adopted.set_up(so_pin=None)
        assert (adopted.soft.tried, adopted.change.warnings) == ([USER_PIN], [])
        assert journalled(adopted, "token") == [{"token": SOFT, "backup": folders.backups(SOFT)[0]}]
        changes_nothing(adopted, adopted.set_up)

    @pytest.mark.parametrize("prove_pin", [False, True])
    def test_refused_pin_is_never_tried_again(self, adopted, prove_pin):
        refuses(f"soft token 'main' refused this user PIN just now.*{SOFT}/pins.json", adopted.set_up, user_pin=WRONG)
        assert not backup.is_recovery_due()
        adopted.set_up()
        for run in (adopted.set_up, functools.partial(adopted.set_up, check_mode=True)):
            refuses_untouched(
                adopted, "token 'main' refused .* earlier login", run, user_pin=WRONG, prove_pin=prove_pin
            )

    def test_no_number_of_wrong_pins_locks_the_token(self, adopted):
        refuses("just now", adopted.set_up, user_pin=WRONG)
        refuses("just now", adopted.set_up, user_pin=ALSO_WRONG)
        for pin in (WRONG, ALSO_WRONG):
            refuses_untouched(adopted, "earlier login", adopted.set_up, user_pin=pin)
        refuses_untouched(adopted, "One more wrong user PIN.*unlock_pin does that", adopted.set_up, user_pin=OTHER_PIN)

    def test_locked_token_is_named_even_if_its_pin_was_proved(self, ready):
        ready.soft.fail_logins(3)
        refuses_untouched(ready, "user PIN .* is locked. The keys are intact", ready.set_up)
        refuses_untouched(ready, "is not the one", ready.set_up, user_pin=OTHER_PIN)

    @pytest.mark.parametrize(("key", "who"), [("user_pin", "USER"), ("so_pin", "SO")])
    def test_other_pin_than_the_proved_one_is_tried_only_on_request(self, ready, key, who):
        ready.soft.write(**{who: digest(OTHER_PIN)})
        refuses_untouched(ready, f"The {key} in the inventory is not the one", ready.set_up, **{key: OTHER_PIN})
        ready.set_up(prove_pin=True, **{key: OTHER_PIN})
        assert ready.soft.tried == [OTHER_PIN]
        changes_nothing(ready, ready.set_up, **{key: OTHER_PIN})

    def test_failed_login_of_someone_else_is_cleared_only_on_request(self, ready):
        ready.soft.fail_logins(1)
        changes_nothing(ready, ready.set_up)
        ready.set_up(prove_pin=True)
        assert ready.soft.failures() == 0

    def test_handshakes_of_later_steps_stop_once_one_has_cost_a_login(self, ready, monkeypatch):
        client = SimpleNamespace(
            handshake=lambda: ready.soft.fail_logins(ready.soft.failures() + 1) or {"error": "alert"}
        )
        monkeypatch.setattr(health.clean_client, "for_health", lambda *_endpoint: client)
        with cache.shared_reads():
            for name in ("shop", "api", "mail"):
                with pytest.raises(health.CannotTell):
                    health.why_no_handshake({"name": name, "port": 443}, [token()])
        assert ready.soft.failures() == 1

    def test_login_judges_the_token_as_it_is_now(self, ready):
        earlier = token()
        ready.soft.fail_logins(2)
        refuses("One more wrong", pins.prove, earlier, USER, USER_PIN.encode())
        with binding.Library(OPENCRYPTOKI) as library:
            refuses("One more wrong", pins.attempt, library, earlier, USER, USER_PIN.encode(), pytest.fail)
            refuses("One more wrong", pins.logged_in(library, earlier, USER, USER_PIN.encode()).__enter__)
        assert ready.events == []

    def test_fault_of_the_token_says_nothing_about_the_pin(self, adopted):
        adopted.before("C_Login", Refusal("CKR_DEVICE_ERROR"))
        refuses("CKR_DEVICE_ERROR", adopted.set_up)
        assert standing(USER, USER_PIN) == "unknown"

    def test_proved_pin_that_is_refused_is_proved_no_more(self, ready):
        ready.soft.write(USER=digest(OTHER_PIN))
        refuses("just now", pins.prove, token(), USER, USER_PIN.encode())
        assert (standing(USER, USER_PIN), standing(USER, OTHER_PIN)) == ("refused", "unknown")
        assert standing(SO, SO_PIN) == "proved"

    def test_no_second_login_can_begin_between_the_look_at_the_flags_and_a_login(self, ready):
        def another_process():
            descriptor = os.open(records.path("tokens", SOFT), os.O_RDONLY)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
            finally:
                os.close(descriptor)

        ready.before("C_Login", another_process)
        with pytest.raises(BlockingIOError):
            pins.prove(token(), USER, USER_PIN.encode())
        another_process()

    def test_memory_is_private_and_holds_slow_salted_hashes(self, tmp_path, monkeypatch):
        monkeypatch.setattr(records, "ROOT", str(tmp_path / "records"))
        pins.Memory("a").note(USER, USER_PIN.encode(), accepted=True)
        stored = records.load(records.path("tokens/a/pins.json"))
        salt = bytes.fromhex(stored["salt"])
        assert stored["proved"] == {"user_pin": hashlib.pbkdf2_hmac("sha512", USER_PIN.encode(), salt, 100000).hex()}
        assert (len(salt) >= 16, pins.Memory("b").record["salt"] != stored["salt"]) == (True, True)

    def test_first_login_on_a_host_keeps_the_records_private(self, adopted):
        pins.prove(token(), USER, USER_PIN.encode())
        assert os.stat(records.ROOT).st_mode & 0o777 == 0o700

    def test_service_gets_only_a_proved_pin_of_a_token_with_tries_left(self, adopted):
        refuses("has not been verified", pins.require_proved, token(), USER_PIN.encode())
        adopted.set_up()
        pins.require_proved(token(), USER_PIN.encode())
        refuses("is not the one", pins.require_proved, token(), OTHER_PIN.encode())
        adopted.soft.fail_logins(2)
        refuses("One more wrong", pins.require_proved, token(), USER_PIN.encode())


class TestGuard:
    @pytest.mark.parametrize("form", pin_files.FORMATS)
    def test_right_pin_is_tried_once_however_many_files_hold_it(self, ready, form):
        ready.add_service("web", forms=["sslstash", form, "plain"])
        before = ready.files()
        assert (ready.guard("web.service"), ready.soft.tried, ready.files()) == (0, [USER_PIN], before)

    def test_stale_pin_costs_one_try_however_often_the_service_starts(self, serving, capsys):
        serving.pin_file("web").write_text(OTHER_PIN)
        assert [serving.guard("web.service") for _start in range(4)] == [guard.REFUSED] * 4
        assert (serving.soft.tried, os.listdir(records.path("refused"))) == ([OTHER_PIN], ["web.service.json"])
        said = capsys.readouterr().err
        assert ("soft token 'main' refused" in said, OTHER_PIN in said, "pkcsslotd" in said) == (True, False, False)
        serving.pin_file("web").write_text(USER_PIN)
        assert (serving.guard("web.service"), os.listdir(records.path("refused"))) == (0, [])

    def test_every_file_of_every_token_counts(self, ready):
        ready.set_up(type="ica")
        ready.add_service("web")
        ready.add_service("web", "ica", ["plain", "openssl"])
        ready.pin_file("web", "openssl", "ica").write_bytes(pin_files.encode("openssl", WRONG.encode()))
        assert ready.guard("web.service") == guard.REFUSED

    @pytest.mark.parametrize("fault", ["empty", "too long", "missing", "final try", "locked"])
    def test_login_that_cannot_or_must_not_succeed_is_not_tried(self, serving, fault):
        path = serving.pin_file("web")
        path.write_text({"empty": "", "too long": USER_PIN + "\n"}.get(fault, USER_PIN))
        serving.soft.fail_logins({"final try": 2, "locked": 3}.get(fault, 0))
        if fault == "missing":
            path.unlink()
        assert (serving.guard("web.service"), serving.soft.tried) == (guard.REFUSED, [])

    def test_refusal_stands_if_it_cannot_be_noted(self, serving):
        serving.pin_file("web").unlink()
        Path(records.path("refused")).touch()
        assert serving.guard("web.service") == guard.REFUSED

    def test_unknown_service_is_not_admitted(self, ready, capsys):
        assert ready.guard("web.service") == guard.CANNOT_TELL
        assert "services/web.service.json is missing" in capsys.readouterr().err

    @pytest.mark.parametrize("kind", ["soft", "softhsm"])
    def test_library_that_does_not_start_points_to_its_daemon_if_it_has_one(self, host, monkeypatch, capsys, kind):
        def fail(_library):
            raise binding.Pkcs11Error("C_Initialize", 2)

        host.set_up(type=kind)
        host.add_service("web", kind)
        monkeypatch.setattr(binding.Library, "__enter__", fail)
        assert host.guard("web.service") == guard.REFUSED
        assert capsys.readouterr().err.endswith("status pkcsslotd`.\n" if kind == "soft" else "HOST_MEMORY.\n")

    def test_shared_memory_that_hides_a_key_is_dropped(self, serving):
        segment = Path(folders.shared_memory(str(serving.soft.folder)))
        segment.write_text("no keys")
        (serving.root / "LCK..swtok").touch()
        assert (serving.guard("web.service"), segment.exists()) == (0, False)

    def test_rehearsal_logs_in_nowhere(self, serving):
        for name in ("stale", "without"):
            serving.add_service(name)
        serving.pin_file("stale").write_text(WRONG)
        serving.pin_file("without").unlink()
        assert (serving.guard(guard.REHEARSAL), serving.events) == (0, [])

    def test_rehearsal_fails_where_the_guard_itself_would(self, serving, monkeypatch):
        monkeypatch.setattr(binding.Library, "__enter__", kill)
        with pytest.raises(Killed):
            serving.guard(guard.REHEARSAL)

    def test_server_may_log_in_only_with_a_proved_pin_and_no_failure_before(self, serving):
        entry = registry.service("web.service")
        assert (guard.admits(entry, by_login=False), serving.soft.tried) == (True, [])
        assert (guard.admits(entry), serving.soft.tried) == (True, [USER_PIN])
        serving.forget_events()
        serving.soft.fail_logins(1)
        assert not guard.admits(entry)
        serving.soft.fail_logins(0)
        serving.pin_file("web").write_text(WRONG)
        assert (guard.admits(entry), serving.soft.tried) == (False, [])

    def test_pin_that_was_changed_by_hand_shows_in_the_login(self, serving):
        serving.soft.write(USER=digest(OTHER_PIN))
        assert not guard.admits(registry.service("web.service"))


class TestPinFiles:
    @pytest.mark.parametrize("form", pin_files.FORMATS)
    def test_guard_reads_back_the_pin_that_was_written(self, form):
        pin = 'a"b\\"$ #ü'.encode()
        assert pin_files.decode(form, pin_files.encode(form, pin)) == pin

    @pytest.mark.parametrize("form", pin_files.FORMATS)
    def test_file_that_was_cut_short_can_be_read_and_so_repaired(self, form):
        written = pin_files.encode(form, b"Usr-7kQ2")
        assert all(b"Usr-7kQ2".startswith(pin_files.decode(form, written[:size])) for size in range(len(written)))

    @pytest.fixture
    def wanted(self, ready):
        ready.add_service("ihs", forms=["plain", "sslstash"])
        return registry.service("ihs.service")["tokens"][0]["pin_files"]

    def test_files_are_for_their_owner_alone(self, wanted, monkeypatch):
        monkeypatch.setattr(accounts, "ids", {ACCOUNT.pw_name: (33, 34)}.get)
        states = pin_handover.files(wanted, USER_PIN.encode(), check_mode=False)
        assert [(each.mode, each.uid, each.gid) for each in states.values()] == [(0o600, 33, 34)] * 2

    def test_stash_is_made_only_for_another_pin_and_never_in_check_mode(self, ready, wanted):
        def stash(pin, **how):
            return pin_handover.files(wanted, pin.encode(), **how)[wanted[1]["path"]].content

        current = ready.pin_file("ihs", "sslstash").read_bytes()
        assert (stash(USER_PIN, check_mode=False), stash(OTHER_PIN, check_mode=True)) == (current, b"")
        assert ready.events == []
        assert stash(OTHER_PIN, check_mode=False) not in (current, b"")

    def test_stash_needs_its_tool_and_a_file_that_can_be_read_back(self, wanted):
        for files in ([wanted[0], {**wanted[1], "tool": None}], wanted[1:]):
            refuses("needs `tool`", pin_handover.files, files, USER_PIN.encode(), False)

    @pytest.mark.parametrize("leave", [lambda _path: None, Path.touch], ids=["no file", "empty file"])
    def test_tool_that_writes_no_stash_is_a_failure(self, wanted, monkeypatch, leave):
        monkeypatch.setattr(commands, "run", lambda argv, hidden: leave(Path(argv[2])))
        refuses("wrote no stash", pin_handover.files, wanted, OTHER_PIN.encode(), False)

    def test_only_the_proved_one_of_the_known_pins_is_handed_on(self, serving):
        serving.pin_file("web").write_text(WRONG)
        assert pin_handover.proved_pin(SOFT, [OTHER_PIN.encode()]) is None
        assert pin_handover.proved_pin(SOFT, [OTHER_PIN.encode(), USER_PIN.encode()]) == USER_PIN.encode()
        debts.save({"unit": "other.service", "pins": {}})
        debts.save({"unit": "web.service", "pins": {SOFT: [USER_PIN.encode().hex()]}})
        assert pin_handover.proved_pin(SOFT) == USER_PIN.encode()


class TestRotation:
    def test_services_are_stopped_while_the_pins_change_and_start_with_the_new_one(self, serving):
        serving.rotate(**NEW_BOTH)
        set_and_prove = ["C_Login", "C_SetPIN", "C_Login"]
        assert serving.events == [*["C_Login"] * 2, "stop web.service", *set_and_prove * 2, "start web.service"]
        assert (serving.soft.has_pins(OTHER_PIN, OTHER_SO_PIN), pin_of(serving)) == (True, OTHER_PIN)
        assert (serving.soft.keys, debts.load_all()) == (["www"], [])
        assert journalled(serving, "pin") == [{"token": SOFT, "label": "main"}]
        assert newest_backup_has(OTHER_PIN, OTHER_SO_PIN)
        changes_nothing(serving, serving.rotate, **NEW_BOTH)
        changes_nothing(serving, serving.set_up, user_pin=OTHER_PIN, so_pin=OTHER_SO_PIN)

    def test_units_are_reread_before_the_outage_and_not_during_it(self, serving, monkeypatch):
        monkeypatch.setattr(systemd, "reread_units", lambda: serving.events.append("reread"))
        serving.rotate(**NEW_USER)
        assert [each for each in serving.events if "C_" not in each] == [
            "reread",
            "stop web.service",
            "start web.service",
        ]

    def test_kill_in_a_login_to_a_token_without_keys_leaves_its_pins_proved(self, host):
        host.set_up()
        host.before("C_Login", Killed())
        with pytest.raises(Killed):
            host.rotate(**NEW_USER)
        host.set_up()
        assert (host.events, standing(SO, SO_PIN)) == ([], "proved")

    def test_so_pin_alone_disturbs_no_service_and_needs_no_consent(self, serving):
        serving.rotate(consent=False, **NEW_SO)
        assert (serving.soft.has_pins(USER_PIN, OTHER_SO_PIN), set(serving.events)) == (True, {"C_Login", "C_SetPIN"})

    def test_only_the_running_services_of_this_token_are_restarted_and_all_get_the_pin(self, serving):
        serving.set_up(type="ica")
        serving.add_service("stopped", own_store={})
        serving.add_service("other", "ica", own_store={})
        serving.add_service("web", "ica")
        serving.units["stopped.service"] = "inactive"
        serving.rotate(user_pin=OTHER_PIN)
        assert [each for each in serving.events if "." in each] == ["stop web.service", "start web.service"]
        assert [pin_of(serving, name) for name in ("web", "stopped")] == [OTHER_PIN] * 2
        assert [pin_of(serving, name, "ica") for name in ("web", "other")] == [USER_PIN] * 2
        assert serving.stored_pins == {"stopped.service": OTHER_PIN.encode()}
        changes_nothing(serving, serving.rotate, user_pin=OTHER_PIN)

    def test_service_without_a_pin_file_is_no_reason_to_rotate(self, ready):
        ready.add_service("web", forms=[])
        changes_nothing(ready, ready.rotate)

    @pytest.mark.parametrize(
        ("options", "what"),
        [
            (NEW_BOTH, "change the SO PIN and change the user PIN"),
            ({"user_pin": OTHER_PIN, "prove_pin": True}, "verify the user PIN"),
            (UNLOCK, "have the SO set the user PIN"),
        ],
    )
    def test_check_mode_predicts_and_without_consent_the_change_is_pending(self, serving, options, what):
        what += ", and restart web.service"
        serving.rotate(check_mode=True, **options)
        assert serving.change.actions == [f"soft token 'main': {what}"]
        assert [tuple(each.values())[1:] for each in serving.change.diffs] == [("soft token 'main'", "", what + "\n")]
        assert "A real run restarts web.service" in serving.change.warnings[0]
        before = serving.files()
        serving.rotate(consent=False, **options)
        assert (serving.events, serving.change.actions, serving.files()) == ([], [], before)
        assert serving.change.pending == [
            {"subject": "soft token 'main'", "change": what, "waits_for": "restart_services in zlinux_allow"}
        ]

    @pytest.mark.parametrize("options", [NEW_USER, NEW_SO, UNLOCK], ids=["user", "so", "unlock"])
    def test_unmanaged_user_of_the_library_or_a_full_disk_stops_it_first(self, serving, options):
        serving.unmanaged = [OPENCRYPTOKI.partition(".so")[0] + ".so.0.0.0"]
        refuses_untouched(serving, r"does not manage them: stranger \(7\)\.", serving.rotate, **options)
        serving.unmanaged, serving.full = [SOFTHSM], {serving.pin_file("web").parent}
        refuses_untouched(serving, "0 KiB free", serving.rotate, **options)
        serving.full = {serving.soft.folder}
        refuses_untouched(serving, "0 KiB free", serving.rotate, **options)

    def test_unmanaged_user_that_turns_up_meanwhile_stops_it_too(self, serving):
        serving.before("stop web.service", lambda: serving.unmanaged.append(OPENCRYPTOKI))
        refuses("services run as before.*stranger", serving.rotate, **NEW_USER)
        assert (serving.soft.has_pins(USER_PIN, SO_PIN), serving.units["web.service"]) == (True, "active")

    @pytest.mark.parametrize(("key", "role"), [("user_pin", USER), ("so_pin", SO)])
    def test_previous_pin_is_tried_only_if_it_can_be_right(self, ready, key, role):
        def declared(previous, **more):
            return {key: OTHER_PIN, f"previous_{key}": previous, **more}

        refuses_untouched(ready, f"has now as previous_{key}", ready.rotate, **declared(None))
        refuses_untouched(ready, f"previous_{key} is not the", ready.rotate, **declared(WRONG))
        refuses_untouched(ready, "token 'main' must be 4 to 8", ready.rotate, **declared("abc", prove_pin=True))
        refuses("just now", ready.rotate, **declared(WRONG, prove_pin=True))
        refuses_untouched(ready, f"previous_{key} is not the", ready.rotate, **declared(WRONG, prove_pin=True))
        ready.soft.fail_logins(2, role.flag_prefix.partition("_")[0])
        refuses_untouched(ready, "One more wrong", ready.rotate, **declared(ALSO_WRONG, prove_pin=True))

    def test_wrong_previous_pin_stops_no_service(self, serving):
        serving.soft.write(USER=digest(WRONG))
        refuses("just now", serving.rotate, **NEW_USER)
        assert serving.events == ["C_Login"]

    def test_services_user_pin_is_never_tried_as_the_so_pin(self, serving):
        refuses_untouched(serving, "as previous_so_pin", serving.rotate, so_pin=OTHER_SO_PIN)

    def test_so_pin_of_an_adopted_token_is_left_alone_unless_the_previous_one_is_given(self, adopted):
        refuses_untouched(adopted, "as previous_user_pin", adopted.rotate, user_pin=OTHER_PIN)
        adopted.rotate(so_pin=WRONG, **NEW_USER)
        assert set(adopted.soft.tried) == {USER_PIN, OTHER_PIN}
        changes_nothing(adopted, adopted.rotate, so_pin=None, **NEW_USER)
        adopted.rotate(**NEW_BOTH)
        assert adopted.soft.has_pins(OTHER_PIN, OTHER_SO_PIN)

    def test_pin_that_was_changed_by_hand_is_verified_and_handed_over(self, serving):
        serving.soft.write(USER=digest(OTHER_PIN))
        serving.rotate(user_pin=OTHER_PIN, prove_pin=True)
        assert (serving.soft.tried, pin_of(serving), journalled(serving, "pin")) == ([OTHER_PIN], OTHER_PIN, [])

    @pytest.mark.parametrize("unlock", [False, True])
    def test_service_with_a_stale_pin_gets_the_proved_one_without_a_login(self, serving, unlock):
        serving.pin_file("web").write_text(WRONG)
        serving.rotate(unlock=unlock, so_pin=None)
        assert (serving.events, pin_of(serving)) == (["stop web.service", "start web.service"], USER_PIN)
        assert "give the services the user PIN" in serving.change.actions[0]

    @pytest.mark.parametrize("unlock", [False, True])
    def test_pin_that_was_once_refused_can_become_the_new_one(self, serving, unlock):
        refuses("just now", serving.set_up, user_pin=OTHER_PIN, prove_pin=True)
        serving.rotate(unlock=unlock, user_pin=OTHER_PIN)
        assert standing(USER, OTHER_PIN) == "proved"

    @pytest.mark.parametrize(
        ("event", "skip", "failure"),
        [
            ("C_SetPIN", 0, Refusal("CKR_DEVICE_ERROR")),
            ("C_SetPIN", 1, process.Crashed("it is broken")),
            ("C_Login", 5, Refusal("CKR_DEVICE_ERROR")),
            ("C_Login", 5, OSError(errno.EIO, "it is broken")),
            ("C_Login", 5, RuntimeError("it is broken")),
            ("start web.service", 0, BROKEN),
        ],
    )
    def test_failure_puts_both_pins_back_in_the_token_the_memory_and_the_services(self, serving, event, skip, failure):
        serving.add_service("app", own_store={})
        serving.before(event, failure, skip)
        refuses("services run as before. The cause: .*(broken|DEVICE_ERROR)", serving.rotate, **NEW_BOTH)
        assert (serving.soft.has_pins(USER_PIN, SO_PIN), pin_of(serving)) == (True, USER_PIN)
        assert (set(serving.units.values()), serving.soft.keys) == ({"active"}, ["www"])
        assert serving.stored_pins in ({}, {"app.service": USER_PIN.encode()})
        assert ("start app.service" not in serving.events[:-2]) or serving.events.count("stop app.service") == 2
        changes_nothing(serving, serving.set_up)

    def test_failure_with_no_pin_to_go_back_to_says_so(self, serving):
        serving.pin_file("web").write_text(WRONG)
        serving.before("start web.service", BROKEN)
        refuses("has its new PIN, but its services do not work yet: it is broken", serving.rotate)
        assert pin_of(serving) == USER_PIN

    def test_kill_while_the_pins_are_put_back_is_finished_by_the_next_run(self, serving, monkeypatch):
        serving.before("start web.service", BROKEN)
        with monkeypatch.context() as patch:
            serving.before("stop web.service", lambda: patch.setattr(folders, "object_names", kill), skip=1)
            with pytest.raises(Killed):
                serving.rotate(**NEW_USER)
        serving.set_up()
        assert serving.soft.has_pins(USER_PIN, SO_PIN)

    @pytest.mark.parametrize(
        ("options", "step"),
        [*((NEW_BOTH, step) for step in range(10)), *((UNLOCK, step) for step in range(6))],
    )
    def test_kill_at_any_step_is_finished_by_the_next_run_without_a_failed_login(self, serving, options, step):
        serving.before("", Killed(), skip=step)
        with pytest.raises(Killed):
            serving.rotate(**options)
        serving.rotate(check_mode=True, **options)
        assert len(serving.change.actions) == 1
        serving.rotate(**options)
        assert serving.soft.has_pins(OTHER_PIN, options.get("so_pin", SO_PIN))
        assert (serving.soft.failures(), serving.soft.failures("SO"), serving.soft.keys) == (0, 0, ["www"])
        assert (pin_of(serving), serving.units["web.service"]) == (OTHER_PIN, "active")
        changes_nothing(serving, serving.rotate, **options)

    @pytest.mark.parametrize(("options", "logins"), [(NEW_USER, 2), (UNLOCK, 2)])
    def test_kill_after_the_pin_was_set_is_undone_unless_a_key_has_come_since(self, ready, options, logins):
        for has_new_key in (False, True):
            ready.before("C_Login", Killed(), skip=logins)
            with pytest.raises(Killed):
                ready.rotate(**options)
            if has_new_key:
                ready.soft.add_key("new")
            ready.back_up()
            assert ready.soft.has_pins(OTHER_PIN if has_new_key else USER_PIN, SO_PIN)

    def test_kill_between_two_pin_files_leaves_no_stale_stash_unnoticed(self, ready, monkeypatch):
        def update_once(*arguments):
            patch.setattr(disk, "update", kill)
            update(*arguments)

        ready.add_service("ihs", forms=["plain", "sslstash"])
        ready.units["ihs.service"], update = "inactive", disk.update
        with monkeypatch.context() as patch:
            patch.setattr(disk, "update", update_once)
            with pytest.raises(Killed):
                ready.rotate(**NEW_USER)
        ready.rotate(**NEW_USER)
        assert ready.pin_file("ihs", "sslstash").read_text().endswith(OTHER_PIN[::-1])

    def test_stash_is_made_afresh_even_if_the_file_beside_it_is_right(self, ready):
        ready.add_service("ihs", forms=["plain", "sslstash"])
        ready.pin_file("ihs").write_text(OTHER_PIN)
        ready.rotate(**NEW_USER)
        assert ready.pin_file("ihs", "sslstash").read_text().endswith(OTHER_PIN[::-1])

    def test_key_that_is_made_under_protection_is_in_a_backup_afterwards(self, adopted):
        adopted.before("C_Login", lambda: adopted.soft.add_key("new"))
        adopted.set_up()
        assert folders.latest_backup(SOFT, holding=["new", "www"])

    def test_token_that_is_not_set_up_is_refused(self, host):
        host.soft.set_up(None, SO_PIN)
        refuses_untouched(host, "is not set up", host.rotate, **NEW_USER)
        host.soft.write(clear=("USER_PIN_TO_BE_CHANGED",))
        refuses_untouched(host, "is not set up", host.rotate, **UNLOCK)


class TestResuming:
    """Without a controller, after a kill, where the interrupted call cannot be finished."""

    @pytest.mark.parametrize("pin", [USER_PIN, WRONG])
    def test_only_a_service_with_the_proved_pin_is_started(self, serving, monkeypatch, capsys, pin):
        for name in ("app", "idle"):
            serving.add_service(name)
        serving.units["idle.service"] = "inactive"
        serving.before("C_Login", Killed(), skip=2)
        with pytest.raises(Killed):
            serving.rotate(**NEW_USER)
        serving.pin_file("app").write_text(pin)
        debts.save({"unit": "idle.service", "was_active": False})
        debts.save({"unit": "unlisted.service", "was_active": True})
        serving.units["unlisted.service"] = "inactive"
        converge = pickle.dumps(functools.partial(rotation.converge, stores={}))
        call = converge, serving.tokens(user_pin=""), lease.Run("resumed"), []
        (serving.root / "resume").mkdir()
        monkeypatch.setattr(resume, "GRACE_SECONDS", 0)
        monkeypatch.setattr(sys, "argv", ["resume", str(serving.root / "resume")])
        monkeypatch.setattr(sys, "stdin", io.StringIO(base64.b64encode(pickle.dumps(call)).decode()))
        assert resume.main() == 1
        running = [unit.partition(".")[0] for unit, state in serving.units.items() if state == "active"]
        assert running == (["web", "app", "unlisted"] if pin == USER_PIN else ["web", "unlisted"])
        assert ("app.service stays stopped" in capsys.readouterr().err) == (pin == WRONG)

    def test_server_without_a_unit_is_started_by_the_scripts_that_stopped_it(self, ready, monkeypatch):
        scripts, started = {"start": ["/opt/app/start"], "stop": ["/opt/app/stop"], "pid_file": "/opt/app/pid"}, []
        debts.save({"unit": "app.server", "was_active": True, "scripts": scripts})
        monkeypatch.setattr(control.ScriptedServer, "start", lambda server: started.append(server.scripts))
        resume._start_what_risks_no_pin(ready.change)
        assert started == [scripts]


class TestUnlocking:
    @pytest.mark.parametrize("is_old", [False, True])
    @pytest.mark.parametrize("failures", [1, 2, 3])
    def test_so_sets_the_user_pin_and_the_service_that_failed_starts(self, serving, failures, is_old):
        serving.soft.fail_logins(failures)
        serving.soft.is_old, serving.units["web.service"] = is_old, "failed"
        serving.rotate(unlock=True)
        assert (serving.soft.failures(), serving.soft.keys, serving.units["web.service"]) == (0, ["www"], "active")
        assert journalled(serving, "pin") == [{"token": SOFT, "label": "main"}]
        changes_nothing(serving, serving.rotate, unlock=True)

    def test_forgotten_pin_is_replaced_while_the_services_are_stopped(self, serving):
        serving.add_service("app", own_store={})
        serving.units["app.service"] = "inactive"
        serving.rotate(**UNLOCK)
        assert serving.events == ["C_Login", "stop web.service", "C_Login", "C_InitPIN", "C_Login", "start web.service"]
        assert (pin_of(serving), serving.stored_pins) == (OTHER_PIN, {"app.service": OTHER_PIN.encode()})
        assert newest_backup_has(OTHER_PIN, SO_PIN)

    def test_so_pin_is_tried_only_if_it_can_be_right_and_before_a_service_is_stopped(self, serving):
        refuses_untouched(serving, "so_pin of token 'main' is needed", serving.rotate, so_pin=None, **UNLOCK)
        refuses_untouched(serving, "so_pin in the inventory is not the one", serving.rotate, so_pin=WRONG, **UNLOCK)
        refuses("refused this SO PIN just now", serving.rotate, so_pin=WRONG, prove_pin=True, **UNLOCK)
        assert serving.events == ["C_Login"]
        serving.soft.fail_logins(2, "SO")
        refuses_untouched(serving, "One more wrong SO PIN", serving.rotate, **UNLOCK)


class TestRestoring:
    def test_restored_token_has_its_permissions_and_no_list_of_other_objects(self, ready):
        ready.soft.file.chmod(0o666)
        earlier, segment = ready.back_up(), Path(folders.shared_memory(str(ready.soft.folder)))
        segment.touch()
        ready.soft.fail_logins(3)
        ready.restore(earlier)
        assert (ready.soft.file.stat().st_mode & 0o777, segment.exists()) == (0o660, False)

    @pytest.mark.parametrize("replaced", [None, "opencryptoki/swtok", "opencryptoki/other", "opencryptoki/gone"])
    def test_only_the_token_that_a_backup_replaces_is_removed(self, ready, replaced):
        other, copy = ready.root / "opencryptoki/other", os.path.join(ready.back_up(), "folder")
        other.mkdir()
        backup.restore(ready.change, token().identity(), copy, replaced and str(ready.root / replaced))
        assert (ready.soft.keys, other.exists()) == (["www"], replaced != "opencryptoki/other")

    def test_backup_of_earlier_pins_moves_on_to_todays_without_a_wrong_try(self, serving):
        earlier = serving.back_up()
        serving.rotate(**NEW_BOTH)
        serving.soft.fail_logins(3)
        refuses_untouched(serving, "earlier user PIN", functools.partial(serving.restore, earlier), user_pin=OTHER_PIN)
        serving.restore(earlier, **NEW_BOTH)
        assert serving.soft.has_pins(OTHER_PIN, OTHER_SO_PIN)
        assert serving.soft.tried == [USER_PIN, USER_PIN, OTHER_PIN, SO_PIN, OTHER_SO_PIN]

    @pytest.mark.parametrize(
        "so",
        [{"previous_so_pin": WRONG, "so_pin": OTHER_SO_PIN}, {"previous_so_pin": SO_PIN}, {**NEW_SO, "so_pin": None}],
    )
    def test_so_pin_stays_unless_the_backup_has_the_previous_one_and_another_is_declared(self, ready, so):
        earlier = ready.back_up()
        ready.soft.fail_logins(3)
        ready.restore(earlier, **so)
        assert (ready.soft.tried, ready.soft.has_pins(USER_PIN, SO_PIN)) == ([USER_PIN], True)

    @pytest.mark.parametrize("recorded", [True, False], ids=["nothing proved", "nothing recorded"])
    def test_backup_that_does_not_know_its_pin_gets_one_try_with_todays(self, adopted, recorded):
        earlier = adopted.back_up()
        if not recorded:
            about = os.path.join(earlier, "backup.json")
            records.save(about, {**records.load(about), "pins": None})
        adopted.soft.write(USER=digest(OTHER_PIN))
        refuses("just now", adopted.set_up)
        adopted.soft.fail_logins(3)
        adopted.restore(earlier)
        assert (adopted.soft.tried, adopted.soft.keys) == ([USER_PIN], ["www"])
