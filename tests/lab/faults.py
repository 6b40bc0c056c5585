"""One host of the fault campaign: the operations that are disturbed, and what must hold after each trial."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from .damage import Damage
from .examples import (
    FOLDERS,
    OTHER_PIN,
    OTHER_SO_PIN,
    SO_PIN,
    USER_PIN,
    certificate,
    managed_files,
    pkcs11_tool,
    served,
    token,
    web_host,
)
from .remote import Host, PlaybookRun, Record, playbook
from .sweeps import sweep

Call = tuple[str, Record]


class Subject:
    """A web server with its key in a token. It knows which PINs the token should have by now."""

    def __init__(self, kind: str, host: Host) -> None:
        self.kind, self.host = kind, host
        self.pins, self.earlier_pins = (USER_PIN, SO_PIN), (OTHER_PIN, OTHER_SO_PIN)
        self.spare_keys = 0

    @property
    def token(self) -> Record:
        return token(self.kind, user_pin=self.pins[0], so_pin=self.pins[1])

    @property
    def previous(self) -> Record:
        return {"previous_user_pin": self.earlier_pins[0], "previous_so_pin": self.earlier_pins[1]}

    def rotation(self) -> list[Call]:
        self.pins, self.earlier_pins = self.earlier_pins, self.pins
        return [("pkcs11_pin", {"tokens": [{**self.token, **self.previous}]})]

    def renewal(self) -> list[Call]:
        """Each certificate lasts a day longer, so that only the one that is served is due."""
        left = self.host.converge("pkcs11_certificate_info", certificates=[self._reference()])["certificates"]["www"]
        days = (left["certificate"] or {"days_left": 365})["days_left"] + 1
        wanted = [certificate(self.kind, days=days + 1, token={**self._reference()["token"], "user_pin": self.pins[0]})]
        return [
            ("certificate_renewal", {"certificates": wanted, "within_days": days, "new_key": True}),
            ("certificate_confirmation", {"certificates": wanted, "destroy_old_key": True}),
        ]

    def declared(self, **variables: Any) -> Record:
        declared = web_host(self.kind, "ec-p256", **variables)
        declared["zlinux_tokens"]["main"].update(user_pin=self.pins[0], so_pin=self.pins[1], **self.previous)
        return declared

    def run(self, work: Path, name: str, *words: str, **variables: Any) -> PlaybookRun:
        return playbook(work, {self.host.name: self.declared(**variables)}, f"zlinux.crypto.{name}", *words)

    def suffer(self, work: Path, damage: Damage, repair: Callable[[], object] | None = None) -> None:
        """`site` must repair the damage, or name its cause and report the host's true outcome."""
        before, files = served(self.host), managed_files(self.host)
        self.host.sh(damage.script)
        if self.run(work, "site", "--check").host()["outcome"] == "in-sync":
            raise AssertionError("Check mode reports the damaged host as in-sync.")
        result = self.run(work, "site").host()
        if damage.cause:
            errors = " ".join(each["seen"] for each in result["findings"] if each["severity"] == "error")
            if damage.cause not in errors or result["outcome"] not in ("failed", "restored"):
                raise AssertionError(f"Expected a failure with {damage.cause!r}, got {result['outcome']}: {errors}")
            if result["outcome"] == "restored" and self.host.failed_handshakes(2, 1):
                raise AssertionError("The host is reported as restored, but its handshakes fail.")
            (repair or partial(self.host.sh, damage.remedy))()
            result = self.run(work, "site").host()
        left = set(files) ^ set(managed_files(self.host))
        if (result["status"], left, served(self.host)) != ("pass", set(), before):
            raise AssertionError(f"site did not repair the damage: {result['findings']} {left}")
        self.judge()

    def trial(self, calls: list[Call], disturb: Callable[[list[Call]], bool]) -> bool:
        """Disturbs an operation, runs it again, and judges the host. Returns whether the fault occurred."""
        before = served(self.host)
        struck = disturb(calls)
        for name, options in calls:
            self.host.converge(name, **options)
        if any(self.host.converge(name, **options)["changed"] for name, options in calls):
            raise AssertionError("A further run still changed the host.")
        self.judge(before.public_key() if len(calls) == 1 else None)
        if len(calls) > 1 and served(self.host).public_key() == before.public_key():
            raise AssertionError("The old key is still served after the renewal.")
        return struck

    def judge(self, key: object = None) -> None:
        """Checks with independent tools: OpenSC for the token, and Python's ssl for the handshakes."""
        listing = pkcs11_tool(self.host, self.kind, "--list-token-slots", pin=None).lower()
        if any(flag in listing for flag in ("count low", "final", "locked")):
            raise AssertionError(f"The token has recorded a failed login attempt: {listing}")
        keys = pkcs11_tool(self.host, self.kind, "--list-objects --type privkey", self.pins[0])
        if keys.count("Private Key Object") != 1 + self.spare_keys or self.host.failed_handshakes(4, 2):
            raise AssertionError(f"A handshake failed, or the token has the wrong number of keys: {keys}")
        if key not in (None, served(self.host).public_key()):
            raise AssertionError("The served key has changed.")

    def killed_at(self, step: int, call: int = 0) -> Callable[[list[Call]], bool]:
        def disturb(calls: list[Call]) -> bool:
            for name, options in calls[:call]:
                self.host.converge(name, **options)
            name, options = calls[call]
            return bool(self.host.module(name, kill_at=step, **options).get("killed"))

        return disturb

    def sweep(self, operation: Callable[[], list[Call]], call: int = 0) -> int:
        """A kill before each step in turn, until the operation has no more. Returns the number of kills."""
        return sweep(lambda step: self.trial(operation(), self.killed_at(step, call))) - 1

    def token_file(self, name: str) -> str:
        return self.host.sh(f"find {FOLDERS[self.kind]}/ -name {name}")

    def _reference(self) -> Record:
        return {"name": "www", "token": {"name": "main", "type": self.kind}}
