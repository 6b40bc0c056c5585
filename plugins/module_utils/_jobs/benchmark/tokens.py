# SPDX-License-Identifier: GPL-3.0-or-later
"""A scratch token, out of the way of every token of the host.

SoftHSM takes a folder of ours from its environment. openCryptoki's paths are fixed, so it gets a pkcsslotd of its own,
in mount and IPC namespaces where scratch folders cover the host's tokens, sockets, locks and shared memory.
"""

import os
import pwd
import shutil
from typing import Callable, Dict, List, Optional, Tuple, TypeVar

from ..._base import token_types
from ..._base.errors import HostError, NotSetUp
from ..._hardware import mainframe
from ..._keys.pkcs11 import constants as ck
from ..._keys.pkcs11 import objects, opencryptoki, pin_files, process, softhsm
from ..._keys.pkcs11.binding import Library
from ..._keys.pkcs11.setup import FACTORY_SO_PIN
from ..._keys.pkcs11.token import Token, unread
from ..._system import accounts, commands, disk
from . import namespaces
from .identities import Identity, write

Result = TypeVar("Result")

TYPES = {"ica": "ICA token", "soft": "soft token", "softhsm": "SoftHSM2 token"}
LABEL = "zlinux-benchmark"


def choose(wish: str) -> str:
    """The ICA token is the papers'. It is the only one of the three that computes on a card."""
    wanted = [kind for kind in TYPES if kind != "ica" or mainframe.is_ibm_z()] if wish == "auto" else [wish]
    obstacles = []
    for kind in wanted:
        obstacle = _obstacle(kind)
        if not obstacle:
            return kind
        obstacles.append(obstacle)
    raise NotSetUp(" ".join(dict.fromkeys(obstacles)))


def _obstacle(kind: str) -> Optional[str]:
    if kind == "softhsm":
        return None if softhsm.library() else "SoftHSM2 is not installed."
    if kind == "ica" and not mainframe.is_ibm_z():
        return mainframe.why_not_ibm_z()
    library = opencryptoki.library()
    if not library:
        return "openCryptoki is not installed."
    beside = os.path.dirname(os.path.realpath(library))
    folders = (os.path.join(beside, "stdll"), os.path.join(beside, "opencryptoki/stdll"))
    if not any(os.path.exists(os.path.join(folder, token_types.TYPES[kind].stdll)) for folder in folders):
        return f"openCryptoki's {TYPES[kind]} is not installed."
    if not namespaces.are_allowed():
        return "A scratch openCryptoki token needs namespaces of its own, which this host does not allow."
    return None


class ScratchToken:
    def __init__(self, folder: str, kind: str, user: pwd.struct_passwd) -> None:
        self._folder, self._user = os.path.join(folder, "token"), user
        self._namespaces: Optional[namespaces.Namespaces] = None
        self._labels: List[str] = []
        self.env: Dict[str, str] = {}
        self._pin = os.urandom(4).hex().encode()
        self.pin_file = write(os.path.join(folder, "pin"), self._pin.decode(), user.pw_uid)
        self.token = self._softhsm() if kind == "softhsm" else self._opencryptoki(kind)
        self.token = self.inside(self._initialise)

    def enter(self) -> None:
        """Moves this process to where the token is."""
        if self._namespaces:
            self._namespaces.enter()
        os.environ.update(self.env)

    def inside(self, work: Callable[[], Result]) -> Result:
        def entered() -> Result:
            self.enter()
            return work()

        return process.isolated(entered, opencryptoki.GROUP)

    def provide(self, identity: Identity) -> str:
        """Imports the very key that the other set-ups read from a file. Returns its label."""
        label = identity.key.public.spec

        def store() -> None:
            with Library(self.token.library) as library, library.session(self.token.info.slot, True) as session:
                session.login(ck.CKU_USER, self._pin)
                objects.create_private_key(
                    session, label, label.encode(), identity.key, objects.uses_of(self.token.type, label)
                )
                objects.create_public_key(session, label, label.encode(), identity.key.public)
                objects.store_chain(session, label, label.encode(), [identity.certificate])

        if label not in self._labels:
            self.inside(store)
            self._labels.append(label)
            if not self.token.uses_pkcsslotd:
                commands.run(["chown", "-R", str(self._user.pw_uid), self._folder])
        return label

    def openssl_config(self, interface: str) -> str:
        if interface == "engine":
            pin = pin_files.encode("openssl", self._pin).decode()
            own = f"engine_id = pkcs11\nMODULE_PATH = {self.token.library}\n{pin}init = 0\n"
            return f"openssl_conf = init\n[init]\nengines = engines\n[engines]\npkcs11 = own\n[own]\n{own}"
        own = f"pkcs11-module-path = {self.token.library}\npkcs11-module-token-pin = file:{self.pin_file}\n"
        listed = "[providers]\ndefault = plain\npkcs11 = own\n[plain]\nactivate = 1\n"
        return f"openssl_conf = init\n[init]\nproviders = providers\n{listed}[own]\n{own}activate = 1\n"

    def _softhsm(self) -> Token:
        os.mkdir(self._folder, 0o700)
        self.env = {"SOFTHSM2_CONF": write(self._folder + ".conf", f"directories.tokendir = {self._folder}\n")}
        return Token("softhsm", softhsm.library() or "", "", self._folder, unread(0, LABEL))

    def _opencryptoki(self, kind: str) -> Token:
        covers = self._lay_out(kind)
        self._namespaces = own = namespaces.Namespaces()

        def start_daemon() -> None:
            own.cover("/dev/shm", None)
            for scratch, path in covers:
                own.cover(path, scratch)
            started = commands.Started(["pkcsslotd"]).finish(60)
            if started.status != 0:
                raise HostError(f"The scratch pkcsslotd did not start: {started.complaint}")

        self.inside(start_daemon)
        return Token(kind, opencryptoki.library() or "", opencryptoki.GROUP, self._folder, unread(0, LABEL))

    def _lay_out(self, kind: str) -> List[Tuple[str, str]]:
        """Each scratch folder, with the host's that it covers."""
        group, own = accounts.group_id(opencryptoki.GROUP) or 0, token_types.TYPES[kind]
        daemon = accounts.ids("pkcsslotd" if accounts.user_exists("pkcsslotd") else None)[0]
        os.mkdir(self._folder, 0o700)
        for name in ("etc", "run", "run/lock"):
            os.mkdir(os.path.join(self._folder, name))
        tokens = ("lib", f"lib/{own.folder}", f"lib/{own.folder}/TOK_OBJ")
        for name in (*tokens, "run/opencryptoki", "run/lock/opencryptoki", f"run/lock/opencryptoki/{own.folder}"):
            os.mkdir(os.path.join(self._folder, name))
            os.chown(os.path.join(self._folder, name), daemon if name == "run/opencryptoki" else 0, group)
            os.chmod(os.path.join(self._folder, name), 0o710 if name == "run/opencryptoki" else 0o770)
        for path in filter(os.path.exists, opencryptoki.PROTECTED_FILES):
            os.chown(shutil.copy(path, os.path.join(self._folder, "etc")), 0, group)
        # Releases without the newer storage format refuse the word.
        version = "tokversion = 3.12\n" if "tokversion" in (disk.read_text(opencryptoki.CONFIG) or "") else ""
        config = f"version opencryptoki-3.1\nslot 0\n{{\nstdll = {own.stdll}\n{version}}}\n"
        write(os.path.join(self._folder, "etc/opencryptoki.conf"), config)
        covered = {"etc": os.path.dirname(opencryptoki.CONFIG), "lib": opencryptoki.TOKEN_ROOT, "run": "/run"}
        if not os.path.realpath("/var/lock").startswith("/run/"):
            covered["run/lock"] = "/var/lock"
        covered.update(self._membership(group))
        return [(os.path.join(self._folder, name), path) for name, path in covered.items()]

    def _membership(self, group: int) -> Dict[str, str]:
        """openCryptoki wants its users listed by name in its group. The servers' user is, in the namespace alone."""
        members = ",".join([*accounts.members(opencryptoki.GROUP), self._user.pw_name])
        texts = {
            "/etc/group": f"{opencryptoki.GROUP}:x:{group}:{members}\n{disk.read_text('/etc/group')}",
            "/etc/nsswitch.conf": "passwd: files systemd\ngroup: files\n",
        }
        covered = {os.path.basename(path): path for path in texts if os.path.exists(path)}
        for name, path in covered.items():
            write(os.path.join(self._folder, name), texts[path])
        return covered

    def _initialise(self) -> Token:
        so_pin = FACTORY_SO_PIN if self.token.uses_pkcsslotd else self._pin
        with Library(self.token.library) as library:
            present = library.tokens()
            if not present:
                raise HostError(f"The scratch {TYPES[self.token.type]} did not start. The reason is in the system log.")
            if len(present) > 1 or "TOKEN_INITIALIZED" in present[0].flags:
                raise HostError(
                    "The library shows a token other than the blank scratch token. That token was not touched."
                )
            library.init_token(present[0].slot, so_pin, LABEL)
        # SoftHSM gives the token its lasting slot number only when it is loaded again.
        with Library(self.token.library) as library:
            info = next(info for info in library.tokens() if info.label == LABEL)
            with library.session(info.slot, write=True) as session:
                session.login(ck.CKU_SO, so_pin)
                session.init_pin(self._pin)
        return self.token._replace(info=info)
