"""Unlocking a PIN and restoring a token."""

import functools
import os
from pathlib import Path

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import (
    backup,
    folders,
)
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import records
from lab.examples import OTHER_PIN, OTHER_SO_PIN, SO_PIN, USER_PIN
from lab.pin_checks import (
    NEW_BOTH,
    NEW_SO,
    SOFT,
    UNLOCK,
    WRONG,
    changes_nothing,
    journalled,
    newest_backup_has,
    pin_of,
    refuses,
    refuses_untouched,
    token,
)
from lab.token_library import digest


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
