"""Declaring a token and setting it up."""

import os
import shutil
from pathlib import Path

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import NotSetUp
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import (
    backup,
    discovery,
    folders,
    pins,
    process,
    read_only,
)
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11.pins import SO, USER
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import records
from ansible_collections.zlinux.crypto.plugins.module_utils._system import acls
from lab.examples import OTHER_PIN, OTHER_SO_PIN, SO_PIN, USER_PIN
from lab.pin_checks import NEW_USER, SOFT, changes_nothing, kill, refuses, refuses_untouched, standing
from lab.token_host import ACCOUNT, Killed
from lab.token_library import FACTORY_SO_PIN, Refusal, digest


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
