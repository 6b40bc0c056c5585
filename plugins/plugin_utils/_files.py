# SPDX-License-Identifier: GPL-3.0-or-later
"""Writing files on the controller."""

import os
from collections.abc import Iterable
from pathlib import Path

from ._errors import InputError


def write(location: Path, text: str | Iterable[str], mode: int | None = None) -> None:
    """Replaces the file at once, since another run may be reading it. Large texts come in pieces, to spare memory."""
    draft = location.with_name(f".draft-{os.urandom(8).hex()}")
    try:
        location.parent.mkdir(parents=True, exist_ok=True)
        # With its mode from the start, since the text may be a secret.
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode or 0o666)
        try:
            with open(descriptor, "w", encoding="utf-8", errors="replace", newline="") as stream:
                stream.writelines([text] if isinstance(text, str) else text)
            if mode:
                draft.chmod(mode)
            os.replace(draft, location)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{location} cannot be written on the controller: {error.strerror}.") from None
