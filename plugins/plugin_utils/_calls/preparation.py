# SPDX-License-Identifier: GPL-3.0-or-later
"""What the controller does to a step's options before it sends them. Above all it holds secrets back."""

import os
from collections.abc import Callable
from pathlib import Path

from ...module_utils._base import archives
from ...module_utils._base.shapes import Record
from ...module_utils._jobs.rollback.history import CURRENT, FIRST, LAST
from .. import _notes
from .._errors import InputError, at
from .._inventory import backups
from .._inventory.secrets import PINS, with_pins
from .._step import Step

MOST_RUNS_LISTED = 10


def prepared(step: Step, check_mode: bool) -> Step:
    options = {key: value for key, value in step.options.items() if key != "request_dir"}
    return step._replace(options=BY_STEP[step.name](options, check_mode) if step.name in BY_STEP else options)


def _backup(options: Record, check_mode: bool) -> Record:
    """The host gets the key of each archive, and neither a PIN nor the password."""
    tokens, password, keys = _tokens(options), options.pop("password", None), {}
    if options.get("dest") and tokens:
        backups.require_lasting(Path(options["dest"]))
    for token in tokens if options.get("dest") and not check_mode else []:
        secret = next(iter(archives.secrets_of(token, password and str(password))), None)
        if not secret:
            raise InputError(f"The archive of the token {token['name']} needs a `password`, or its `user_pin`.")
        keys[token["name"]] = archives.derive(secret, os.urandom(16).hex()).as_option()
    return {**options, "tokens": list(map(with_pins, tokens)), "archive_keys": keys}


def _restore(options: Record, _check_mode: bool) -> Record:
    """The host gets the PINs and archive keys of the chosen tokens alone."""
    tokens, password, keys = _tokens(options), options.pop("password", None), {}
    chosen, texts = options.get("backups") or {}, options.get("archives") or {}
    for token in (each for each in tokens if each["name"] in chosen and each["name"] in texts):
        with at(f"The archive for the token {token['name']}"):
            keys[token["name"]] = backups.keys(texts[token["name"]], token, password and str(password)).as_option()
    tokens = [each if each["name"] in chosen else with_pins(each) for each in tokens]
    certificates = list(map(_without_pin, options.get("certificates") or []))
    return {**options, "tokens": tokens, "certificates": certificates, "archive_keys": keys}


def _rollback(options: Record, _check_mode: bool) -> Record:
    tokens = [with_pins(each, "user_pin") for each in _tokens(options)]
    return {**options, "tokens": tokens, "to": _run_in_fleet(str(options.get("to") or LAST).strip())}


def _run_in_fleet(wish: str) -> str:
    """The run to go back before. `last` means the fleet's last, since a host's own can be months older."""
    wish = wish.lower() if wish.lower() in (LAST, FIRST, CURRENT) else wish
    journals = [] if wish in (FIRST, CURRENT) else [runs for _host, runs in _notes.JOURNAL_RUNS.items()]
    runs = sorted({run for journal in journals for run in journal})
    if wish == LAST and runs:
        return max(journal[-1] for journal in journals if journal)
    if journals and wish not in (LAST, *runs):
        newest = ", ".join(runs[-MOST_RUNS_LISTED:]) or "none"
        raise InputError(f"No host has a run {wish!r} in its journal. Use last, first, or one of these: {newest}.")
    return wish


def _tokens(options: Record) -> list[Record]:
    """The option `tokens`, which the module has not checked yet."""
    tokens = options.get("tokens")
    if not isinstance(tokens, list) or not all(isinstance(each, dict) and "name" in each for each in tokens):
        raise InputError("`tokens` must be a list of tokens, each with a `name`.")
    return tokens


def _without_pin(certificate: Record) -> Record:
    token = {key: value for key, value in (certificate.get("token") or {}).items() if key not in PINS}
    return {**certificate, "token": token} if token else certificate


BY_STEP: dict[str, Callable[[Record, bool], Record]] = {
    "pkcs11_token_backup": _backup,
    "pkcs11_token_restore": _restore,
    "rollback": _rollback,
}
