"""Which PIN may be tried, and when: by a run, and by a service behind the guard."""

import fcntl
import functools
import hashlib
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base import cache
from ansible_collections.zlinux.crypto.plugins.module_utils._engine import health
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import (
    backup,
    binding,
    folders,
    guard,
    pin_files,
    pin_handover,
    pins,
)
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11.pins import SO, USER
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import debts, records, registry
from ansible_collections.zlinux.crypto.plugins.module_utils._system import accounts, commands
from lab.examples import OTHER_PIN, SO_PIN, USER_PIN
from lab.pin_checks import (
    ALSO_WRONG,
    SOFT,
    WRONG,
    changes_nothing,
    journalled,
    kill,
    refuses,
    refuses_untouched,
    standing,
    token,
)
from lab.token_host import ACCOUNT, OPENCRYPTOKI, Killed
from lab.token_library import Refusal, digest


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
