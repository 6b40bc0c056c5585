"""A machine with tokens, certificates and managed services, as earlier runs would have left them."""

import functools
import itertools
import os
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

import pytest
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ansible_collections.zlinux.crypto.plugins.module_utils._base.configuration import Configuration
from ansible_collections.zlinux.crypto.plugins.module_utils._base.x509 import certificates, keys
from ansible_collections.zlinux.crypto.plugins.module_utils._base.x509.certificates import Certificate
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import web_servers
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.retirement import converge
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.certificates import installed, sources
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import (
    discovery,
    empty_slots,
    folders,
    key_records,
    objects,
    opencryptoki,
    pins,
    process,
    token,
)
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import lease, records, registry
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger.changes import Change
from ansible_collections.zlinux.crypto.plugins.module_utils._proof import probe
from ansible_collections.zlinux.crypto.plugins.module_utils._services.nginx import server as nginx
from ansible_collections.zlinux.crypto.plugins.module_utils._system import distributions
from ansible_collections.zlinux.crypto.plugins.plugin_utils._ansible import without_nulls

from ..authority import Authority, key_pem, new_key, pem
from ..remote import Record
from .machine import Machine, Server
from .tokens import PIN, Library, Session, Store

CA = Authority()
EVERY_CONSENT = ("restart_services", "destroy_keys")
OPENCRYPTOKI, SOFTHSM = "usr/lib/libopencryptoki.so", "usr/lib/libsofthsm2.so"
# A configuration that only its reader finds, since nothing in /etc points at it.
NGINX = "opt/nginx/main"


class Pair(NamedTuple):
    key: str
    chain: str
    leaf: Certificate


@functools.cache
def pair(name: str) -> Pair:
    """The same for the same name."""
    key = new_key()
    chain = pem(CA.issue(key.public_key()), CA.certificate)
    return Pair(key_pem(key), chain, certificates.from_pem(chain)[0])


class Host(Machine):
    def __init__(self, root: Path, patch: pytest.MonkeyPatch) -> None:
        super().__init__(root, patch)
        self.libraries = {self.path(OPENCRYPTOKI): Library(False), self.path(SOFTHSM): Library(True)}
        self.stores: dict[str, Store] = {}  # by label
        self.tokens: dict[str, Record] = {}  # their declarations
        self.probed: dict[int, Record] = {}  # by port, what a probe finds wrong
        self.configurations: dict[str, Configuration] = {}  # by unit
        self.last: Change
        self._runs = itertools.count(1)
        family = distributions.DEBIAN._replace(
            opencryptoki_libraries=[self.path(OPENCRYPTOKI)],
            softhsm_libraries=[self.path(SOFTHSM)],
            softhsm_config=self.path("etc/softhsm2.conf"),
        )
        self.write({"etc/softhsm2.conf": "directories.tokendir = @/var/lib/softhsm\n"})
        self.start("pkcsslotd")
        stand_ins: list[tuple[object, str, object]] = [
            (distributions, "family", lambda: family),
            (opencryptoki, "CONFIG", self.path(opencryptoki.CONFIG)),
            (opencryptoki, "TOKEN_ROOT", self.path(opencryptoki.TOKEN_ROOT)),
            (opencryptoki, "Library", self._load),
            (token, "Library", self._load),
            (process, "isolated", lambda work, *_how: work()),
            (empty_slots, "listen", lambda: list),
            (folders, "shared_memory", lambda folder: self.path(f"dev/shm/{os.path.basename(folder)}")),
            (pins, "HASH_ROUNDS", 1),
            (probe, "probe_all", self._probe),
            (web_servers, "READERS", {"nginx": (SimpleNamespace(OPTIONS={}, query=self._read_nginx), "nginx")}),
        ]
        for owner, name, stand_in in stand_ins:
            patch.setattr(owner, name, stand_in)

    def add_token(self, label: str, kind: str = "soft", is_used: bool = True) -> Record:
        """Returns its declaration. One that `is_used` has had a login from the collection."""
        path, slot = self.path(SOFTHSM if kind == "softhsm" else OPENCRYPTOKI), len(self.stores)
        folder = self.path(f"var/lib/softhsm/{slot:016}" if kind == "softhsm" else f"var/lib/opencryptoki/t{slot}")
        store = self.stores[label] = self.libraries[path].slots[slot] = Store(Path(folder), kind == "softhsm")
        store.initialise(label, PIN)
        self.tokens[label] = {"name": label, "type": kind, "slot": None if kind == "softhsm" else slot}
        slots = self.libraries[self.path(OPENCRYPTOKI)].slots
        config = "".join(f"slot {each}\n{{\nstdll = libpkcs11_sw.so\ntokname = t{each}\n}}\n" for each in slots)
        self.write({path: "\0", opencryptoki.CONFIG: config, folders.shared_memory(folder): "\0"})
        if is_used:
            pins.Memory(self.token(label).id).note(pins.USER, PIN.encode(), accepted=True)
        return self.tokens[label]

    def token(self, label: str) -> token.Token:
        return discovery.locate(self.tokens[label], create_files=True)

    def add_key(self, place: str, label: str, held: Pair) -> None:
        session = cast(Any, Session(self.stores[place], may_write=True, is_logged_in=True))
        private, key_id, found = keys.private_from_pem(held.key), label.encode(), self.token(place)
        before = folders.private_objects(found.folder) or set()
        objects.create_private_key(session, label, key_id, private, {})
        objects.create_public_key(session, label, key_id, private.public)
        objects.store_chain(session, label, key_id, certificates.from_pem(held.chain))
        record: Record = {**dict.fromkeys(objects.PROTECTION, True), "id": key_id.hex(), "named_by_id": True}
        files = sorted((folders.private_objects(found.folder) or set()) - before)
        key_records.save(found, label, {**record, "fingerprint": private.public.fingerprint, "files": files})

    def add_certificate(self, name: str, place: str | None = None, imported_from: str | None = None) -> Record:
        """With its key in the token `place`, or else in a file. Returns its declaration."""
        paths, held = installed.paths(name), pair(name)
        self.write({paths.certificate: held.chain, **({} if place else {paths.key: held.key})})
        if place:
            self.add_key(place, name, held)
        if imported_from:
            self.write({} if (self.root / imported_from).exists() else {imported_from: held.key})
            sources.note(name, self.path(imported_from), keys.private_from_pem(held.key).public)
        return {"name": name, "token": place and {**self.tokens[place], "user_pin": PIN}}

    def manage(self, name: str, certificate: str, place: str | None = None, port: int | None = None) -> Server:
        """Starts a service, and enters it in the registry. Its PIN is in etc/zlinux-crypto/NAME.pin."""
        leaf, pin_file = pair(certificate).leaf, self.path(f"etc/zlinux-crypto/{name}.pin")
        config = self.path(f"etc/zlinux-crypto/{name}.conf")
        self.write({pin_file: PIN, config: "" if place else f'key "{installed.paths(certificate).key}";'})
        pin_files = [{"path": pin_file, "format": "plain"}]
        used = [{**self.token(place).identity(), "pin_files": pin_files}] if place else []
        server = self.start(name, port, leaf, used[0]["library"] if used else "")
        site = {"name": name, "host": "127.0.0.1", "port": port, "server_name": None, "fingerprint": leaf.fingerprint}
        entry = {"unit": server.unit, "owner": name, "traits": registry.PLAIN, "user": "root", "files": [config]}
        serves: Record = {"endpoints": [site]} if port else {"endpoints": [], "fingerprint": leaf.fingerprint}
        records.save(registry.path(server.unit), {**entry, **serves, "tokens": used})
        return server

    def retire(self, allow: tuple[str, ...] = EVERY_CONSENT, check: bool = False, **options: Any) -> Change:
        """One call of the module. After an error, its change is in `last`."""
        readers: Record = {"nginx": {}}
        checked = ArgumentSpecValidator(converge.OPTIONS).validate(without_nulls({"readers": readers, **options}))
        assert not checked.error_messages
        run = lease.Run(f"20300101T000000Z-{next(self._runs):06}", exclude_ports=options.get("exclude_ports"))
        self.last = Change(run, check, allow)
        self.last.read_configuration = lambda unit, _scripts: self.configurations.get(unit, Configuration())
        converge.converge(self.last, checked.validated_parameters)
        return self.last

    def _load(self, path: str) -> Library:
        self.libraries[path].has_daemon = path.endswith(SOFTHSM) or self.servers["pkcsslotd.service"].is_running
        return self.libraries[path]

    def _read_nginx(self, _options: Record) -> Record:
        is_there = (self.root / NGINX).exists()
        found = nginx.read(self.path(NGINX), [], "nobody") if is_there else {"tls_hosts": [], "key_lines": {}}
        return {"nginx": {**found, "unit": "nginx"}}

    def _probe(self, options: Record) -> Record:
        def found(endpoint: Record) -> Record:
            served = [each.certificate for each in self._running().values() if each.port == endpoint["port"]]
            shown = served[0].describe() if served and served[0] else None
            usual: Record = {"certificate": shown, "failed_handshakes": 0 if shown else 3, "refuted": []}
            return {**endpoint, **usual, **self.probed.get(endpoint["port"], {})}

        return {"endpoints": list(map(found, options["endpoints"]))}
