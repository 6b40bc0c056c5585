"""Rotating a PIN, and going on after an interruption."""

import base64
import errno
import functools
import io
import pickle
import sys

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._engine import control
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import resume
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import (
    folders,
    process,
)
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11.pins import SO, USER
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import debts, lease
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import rotation
from ansible_collections.zlinux.crypto.plugins.module_utils._system import disk, systemd
from lab.examples import OTHER_PIN, OTHER_SO_PIN, SO_PIN, USER_PIN
from lab.pin_checks import (
    ALSO_WRONG,
    BROKEN,
    NEW_BOTH,
    NEW_SO,
    NEW_USER,
    SOFT,
    UNLOCK,
    WRONG,
    changes_nothing,
    journalled,
    kill,
    newest_backup_has,
    pin_of,
    refuses,
    refuses_untouched,
    standing,
)
from lab.token_host import OPENCRYPTOKI, SOFTHSM, Killed
from lab.token_library import Refusal, digest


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
