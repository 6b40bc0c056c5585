# SPDX-License-Identifier: GPL-3.0-or-later
"""The file in which a token's backup leaves its host: JSON, with the folder encrypted and all of it authenticated."""

import hashlib
import hmac
import json
from typing import Iterator, List, NamedTuple, Optional, Sequence

from .errors import HostError
from .shapes import Record

KIND, FORMAT, ROUNDS = "zlinux.crypto token backup", 1, 600000
ENDING = ".zlinux-backup"
SIGNED = ("kind", "format", "token", "salt", "data")


class Keys(NamedTuple):
    """Those of one archive. A host is given these, and never the password, which opens other hosts' archives too."""

    salt: str
    cipher: bytes
    mac: bytes

    def as_option(self) -> str:
        return f"{self.salt}:{self.cipher.hex()}:{self.mac.hex()}"


def keys_from(option: str) -> Keys:
    salt, cipher, mac = option.split(":")
    return Keys(salt, bytes.fromhex(cipher), bytes.fromhex(mac))


def secrets_of(declared: Record, password: Optional[str]) -> List[str]:
    """The first is the one to encrypt with. An older archive can have been made with any of the others."""

    def of_pins() -> Iterator[str]:
        for user in filter(None, (declared.get("user_pin"), declared.get("previous_user_pin"))):
            for officer in (declared.get("so_pin"), declared.get("previous_so_pin"), None):
                yield f"{user}\n{officer or ''}"

    return list(dict.fromkeys([*filter(None, [password]), *of_pins()]))


def derive(secret: str, salt: str) -> Keys:
    both = hashlib.pbkdf2_hmac("sha512", secret.encode(), bytes.fromhex(salt), ROUNDS)
    return Keys(salt, both[:32], both[32:])


def sealed(token: Record, data: str, keys: Keys) -> str:
    archive = {"kind": KIND, "format": FORMAT, "token": token, "salt": keys.salt, "data": data}
    checks = {"checksum": hashlib.sha256(_signed(archive)).hexdigest(), "mac": _mac(archive, keys)}
    return json.dumps({**archive, **checks}, indent=1) + "\n"


def parse(text: str) -> Record:
    """The checksum needs no secret, so damage can be told apart from a wrong password."""
    try:
        archive: Record = json.loads(text)
        is_ours = archive["kind"] == KIND
    except (ValueError, KeyError, TypeError):
        is_ours = False
    if not is_ours:
        damaged = KIND in text[:200]
        raise HostError("it is damaged or truncated." if damaged else "it is not an archive from backup_token.")
    if archive.get("format") != FORMAT:
        raise HostError(f"it has format {archive.get('format')}, which a later release wrote. Upgrade zlinux.crypto.")
    if archive.get("checksum") != hashlib.sha256(_signed(archive)).hexdigest():
        raise HostError("it is damaged: its checksum does not match. Use another copy.")
    return archive


def require_of(archive: Record, declared: Record) -> None:
    token, kind = archive["token"], declared.get("type")
    label = declared.get("label") or (declared["name"] if kind == "softhsm" else None)
    if kind not in (None, token["type"]) or label not in (None, token["label"]):
        raise HostError(
            f"it is a backup of the {token['type']} token {token['label']!r}, and {declared['name']} is declared as "
            f"a different token. Correct its `type` and `label`."
        )


def keys_of(archive: Record, secrets: Sequence[str]) -> Keys:
    for keys in (derive(secret, archive["salt"]) for secret in secrets):
        if hmac.compare_digest(_mac(archive, keys), str(archive.get("mac"))):
            return keys
    raise HostError(
        "it cannot be decrypted with zlinux_backup_password or the token's PINs. If those were changed after "
        f"{archive['token']['taken']}, give the earlier ones as previous_user_pin and previous_so_pin."
    )


def _signed(archive: Record) -> bytes:
    return json.dumps([archive.get(key) for key in SIGNED], sort_keys=True).encode()


def _mac(archive: Record, keys: Keys) -> str:
    return hmac.new(keys.mac, _signed(archive), "sha256").hexdigest()
