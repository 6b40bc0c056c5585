# SPDX-License-Identifier: GPL-3.0-or-later
"""SoftHSM2's tokens: one folder each, in a slot whose number changes when the token is initialised."""

import glob
import grp
import os
import re
from typing import List, Optional

from ..._base.cache import cached
from ..._base.errors import HostError, NotSetUp
from ..._system import disk, distributions
from . import folders
from .token import Token, unread


def library() -> Optional[str]:
    return distributions.first_existing(distributions.family().softhsm_libraries)


def token_root() -> str:
    config = disk.read_text(distributions.family().softhsm_config) or ""
    setting = re.search(r"^\s*directories\.tokendir\s*=\s*([^#\n]*[^#\s])", config, re.MULTILINE)
    return os.path.normpath(setting.group(1)) if setting else "/var/lib/softhsm/tokens"


def token_folders() -> List[str]:
    return sorted(path for path in glob.glob(os.path.join(glob.escape(token_root()), "*")) if os.path.isdir(path))


def serial_of(folder: str) -> str:
    """A token's serial number is the end of its folder's UUID."""
    return os.path.basename(folder).replace("-", "")[-16:]


def predict(label: str) -> Token:
    family = distributions.family()
    root = token_root()
    gid = os.stat(root).st_gid if os.path.isdir(root) else 0
    group = grp.getgrgid(gid).gr_name if gid else family.softhsm_group  # no service is ever made a member of root
    return Token("softhsm", library() or family.softhsm_libraries[0], group, None, unread(0, label))


@cached
def tokens() -> List[Token]:
    """Includes the blank token that SoftHSM always offers."""
    if library() is None:
        raise NotSetUp("SoftHSM2 is not installed. Run the role zlinux.crypto.pkcs11_token.")
    blank = predict("")
    by_serial = {serial_of(folder): folder for folder in token_folders()}
    return [
        blank._replace(info=info, folder=by_serial.get(info.serial)) for info in blank.run(lambda lib: lib.tokens())
    ]


def locate(label: str) -> Token:
    present = tokens()
    matches = [token for token in present if token.has("TOKEN_INITIALIZED") and token.info.label == label]
    if len(matches) > 1:
        raise HostError(
            f"{len(matches)} SoftHSM tokens have the label {label!r}, in {', '.join(str(t.folder) for t in matches)}. "
            "Move away all but the right one."
        )
    if matches and matches[0].folder is None:
        raise HostError(f"The {matches[0]} has no folder in {token_root()}, so it cannot be backed up.")
    if matches:
        return matches[0]
    readable = {token.folder for token in present if token.has("TOKEN_INITIALIZED")}
    for folder in token_folders():
        if folder not in readable and folders.was_used(folder):
            raise folders.Damaged(f"SoftHSM cannot read it, and it may be token {label!r}", folder, _id_of(folder))
    blank = next(token for token in present if token.folder is None and not token.has("TOKEN_INITIALIZED"))
    # The blank token's flags, SO_PIN_LOCKED among them, mean nothing.
    return blank._replace(info=blank.info._replace(label=label, flags=[]))


def _id_of(folder: str) -> str:
    return "softhsm-" + serial_of(folder)
