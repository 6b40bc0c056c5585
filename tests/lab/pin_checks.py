"""What the tests of the PIN rules share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import (
    discovery,
    folders,
    pins,
)
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import journal

from .examples import OTHER_PIN, OTHER_SO_PIN, SO_PIN, USER_PIN
from .token_host import Killed, TokenHost
from .token_library import digest

SOFT = "opencryptoki-swtok"
NEW_USER = {"user_pin": OTHER_PIN, "previous_user_pin": USER_PIN}
NEW_SO = {"so_pin": OTHER_SO_PIN, "previous_so_pin": SO_PIN}
NEW_BOTH = {**NEW_USER, **NEW_SO}
UNLOCK = {"unlock": True, "user_pin": OTHER_PIN}
WRONG, ALSO_WRONG = "wr0ng-1", "wr0ng-2"
BROKEN = HostError("it is broken")


def kill(*_arguments: Any, **_options: Any) -> NoReturn:
    raise Killed


def token(kind: str = "soft") -> Any:
    return discovery.locate({"name": "main", "type": kind})


def standing(role: Any, pin: str) -> Any:
    return pins.Memory(SOFT).standing(role, pin.encode())


def refuses(cause: str, run: Callable[..., Any], *arguments: Any, **options: Any) -> None:
    with pytest.raises(HostError, match=cause):
        run(*arguments, **options)


def refuses_untouched(host: TokenHost, cause: str, run: Callable[..., Any], **options: Any) -> None:
    """Before any login, and with every file and service as it was."""
    before = host.files(), dict(host.units)
    refuses(cause, run, **options)
    assert (host.events, host.files(), host.units) == ([], *before)


def changes_nothing(host: TokenHost, run: Callable[..., Any], **options: Any) -> None:
    before = host.files()
    run(**options)
    assert (host.change.actions, host.change.pending, host.events, host.files()) == ([], [], [], before)


def journalled(host: TokenHost, kind: str) -> list[dict[str, Any]]:
    keys = ("type", "run", "number")
    entries = [each for run in journal.runs() if run["run"] == host.change.run.id for each in run["entries"]]
    return [{key: value for key, value in each.items() if key not in keys} for each in entries if each["type"] == kind]


def pin_of(host: TokenHost, name: str = "web", kind: str = "soft") -> str:
    return host.pin_file(name, kind=kind).read_text()


def newest_backup_has(user_pin: str, so_pin: str) -> bool:
    def has(copy: str) -> bool:
        stored = Path(copy, "NVTOK.DAT").read_text()
        return digest(user_pin) in stored and digest(so_pin) in stored

    # By name, since two backups can have the same time.
    return has(max(folders.backups(SOFT)))
