# SPDX-License-Identifier: GPL-3.0-or-later
"""One service's Java security set-up, as the files that it comes to and the check that they work."""

import base64
import binascii
import io
import os
import zipfile
from typing import Dict, List, Optional, Sequence

from ..._base.errors import HostError
from ..._base.parsers import java_properties
from ..._base.shapes import Record
from ..._engine.transaction import Files
from ..._keys.certificates import installed
from ..._keys.pkcs11 import discovery, pins
from ..._ledger.changes import Change
from ..._system import accounts, disk
from ..._system.disk import FileState
from . import confirm, jdks, own_options, stores, their_properties
from .own_options import SECURITY_FILE, Own
from .provider import Provider, arranged

FOLDER = "/etc/zlinux-crypto/java"
POLICY_JARS = ("local_policy.jar", "US_export_policy.jar")
KEY_STORE = "keys.p12"
TRUST_FILES = {"pkcs12": "trust.p12", "jks": "trust.jks"}
TRUST_OPTIONS: Dict[str, Record] = {
    "path": {"type": "str"},
    "type": {"type": "str", "choices": ["pkcs12", "jks"], "default": "pkcs12"},
    "password": {"type": "str", "no_log": True},
    "certificates": {"type": "list", "elements": "str", "default": []},
    "awaited": {"type": "list", "elements": "str", "default": []},
}
OPTIONS: Dict[str, Record] = {
    "name": {"type": "str", "required": True},
    "java_home": {"type": "str"},
    "mode": {"type": "str", "choices": ["token", "accelerate", "software"]},
    "key_label": {"type": "str", "no_log": False},
    "certificate": {"type": "str"},
    "position": {"type": "str", "choices": ["first", "last"]},
    "mechanisms": {"type": "list", "elements": "str"},
    "properties": {"type": "dict", "default": {}},
    "in_place": {"type": "bool", "default": False},
    "override_system_policy": {"type": "bool", "default": False},
    "unlimited_policy": {"type": "bool"},
    "policy_jars": {"type": "dict", "default": {}},
    "trust_store": {"type": "dict", "options": TRUST_OPTIONS},
}


def path_of(name: str, file: str) -> str:
    if not installed.NAME.fullmatch(name):
        raise HostError(f"The name {name!r} may hold letters, digits, '_', '.' and '-' only.")
    return os.path.join(FOLDER, name, file)


def as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def awaits_certificate(change: Change, options: Record) -> bool:
    name, subject = options["certificate"], f"java-{options['name']}"
    path_of(options["name"], "")
    coming = change.coming.get(name)
    is_requested = name and not installed.chain(name) and os.path.exists(installed.paths(name).request)
    if coming["is_awaited"] if coming else is_requested:
        change.postpone(subject, f"serve the certificate {name}", "the CA's answer")
        return True
    if name and not installed.chain(name) and not change.check_mode:
        raise HostError(f"The certificate {name} is not on the host. Run the role zlinux.crypto.pkcs11_certificate.")
    awaited = (options.get("trust_store") or {}).get("awaited")
    if awaited:
        change.postpone(subject, f"trust {', '.join(awaited)}", "a run after that certificate has been made")
    else:
        change.settle(subject)
    return False


class Runtime:
    """`own` and `shared` are its files, and `jvm_options` make a JVM read them."""

    def __init__(self, change: Change, options: Record, jdk: jdks.Jdk, overriding: Sequence[str] = ()) -> None:
        self._change, self._options, self.jdk = change, options, jdk
        self.provider = Provider(jdk, options["name"])
        self.config = path_of(options["name"], "pkcs11.cfg")
        self.own: Files = {}
        self.shared: Files = {}
        self.jvm_options: List[str] = []
        self.confirmed: Optional[Dict[str, str]] = None
        accounts.ids(options["user"])
        self._uses_token = options["mode"] in ("token", "accelerate")
        if len(options["tokens"]) != self._uses_token:
            raise HostError("The modes token and accelerate take one item in `tokens`, and the others none.")
        if options["mode"] == "token" and not options["key_label"]:
            raise HostError("The mode token needs `key_label`.")
        # The product's options, and then the inventory's, come before ours.
        earlier = [*options.get("own_options", []), *options.get("jvm_options", [])]
        self.their_options = Own(earlier, options.get("later_options", []))
        self._require_unrestricted()
        self._theirs = self._their_file()
        current = jdk.properties(overriding)
        if self._theirs:  # the JVM reads it in place of the product's
            current = {**({} if self._theirs.replaces else jdk.properties()), **(self._theirs.properties or {})}
            overriding = ()
        is_limited = options["properties"].get("crypto.policy", current.get("crypto.policy")) not in (None, "unlimited")
        self._is_unlimited = not is_limited if options["unlimited_policy"] is None else options["unlimited_policy"]
        self._place(current, {**self._providers(current), **self._properties(current)}, overriding)
        self._stores()

    @property
    def key_store(self) -> str:
        return path_of(self._options["name"], KEY_STORE)

    def confirm(self) -> None:
        options, trial = self._options, confirm.Trial(unlimited=self._is_unlimited)
        if self._uses_token:
            trial = trial._replace(provider=self.provider.name, keystore_type=self.provider.keystore_type)
        if options["mode"] == "token":
            declared = options["tokens"][0]["token"]
            trial = trial._replace(alias=options["key_label"], pin=pins.as_bytes(declared, "user_pin"))
            # Java logs in by itself, so the token is asked first, where a refusal is remembered.
            pins.prove(discovery.locate_ready(declared), pins.USER, trial.pin)
        earlier, later = map(own_options.for_a_trial, self.their_options)
        self.confirmed = confirm.run(self.jdk, options["user"], [*earlier, *self.jvm_options, *later], trial)
        if self.confirmed is None:
            self._change.warnings.append(f"{self.jdk.home} has no compiler, so only handshakes can confirm its set-up.")

    def _require_unrestricted(self) -> None:
        """Under such a profile Semeru drops the list of providers, and admits only the profile's own."""
        value = self.their_options.value
        is_restricted = (value("semeru.fips") or "").lower() == "true" or value("semeru.customprofile")
        if self._uses_token and self.jdk.vendor == "semeru" and is_restricted:
            raise HostError(
                f"{self._options['name']} runs Semeru's FIPS mode (semeru.fips, semeru.customprofile, or Liberty's "
                "ENABLE_FIPS140_3), which loads no provider for the token. Give it a key file, or switch that mode off."
            )

    def _their_file(self) -> Optional[their_properties.Theirs]:
        """None also where they name ours, as for a program that is started by hand."""
        value = self.their_options.value(SECURITY_FILE)
        if not value or value.lstrip("=") == path_of(self._options["name"], "java.security"):
            return None
        theirs = their_properties.read(value, self.jdk, self._options["user"])
        if theirs.properties is None:
            self._change.warnings.append(
                f"{self._options['user'] or 'root'} cannot read {theirs.path}, which -D{SECURITY_FILE} names. "
                "Make it readable and run again to apply its properties."
            )
        return theirs._replace(replaces=theirs.replaces and theirs.properties is not None)

    def _providers(self, current: Dict[str, str]) -> Dict[str, Optional[str]]:
        options, prefix = self._options, jdks.provider_prefix(current)
        if not self._uses_token:
            return arranged(current, prefix, None, False) if options["mode"] else {}
        declared = options["tokens"][0]["token"]
        if options["mode"] == "token" and max(pins.as_bytes(declared, "user_pin")) > 127:
            raise HostError(
                "Java would send other bytes for a PIN that is not ASCII, and lock the token. "
                "Change to an ASCII PIN with zlinux.crypto.rotate_pin."
            )
        token = discovery.locate_or_predict(declared, self._change.check_mode)
        text = self.provider.config(token, options["mode"], options["mechanisms"], options["in_place"])
        self.own[self.config] = disk.owned(text.encode())
        usual = "first" if options["mode"] == "accelerate" or self.provider.is_ibm else "last"
        if options["mode"] == "accelerate" and options["position"] == "last":
            raise HostError(
                "The mode accelerate needs `position: first`. "
                "A provider in last place is never asked to sign with a key from a file."
            )
        return arranged(current, prefix, self.provider.entry(self.config), (options["position"] or usual) == "first")

    def _properties(self, current: Dict[str, str]) -> Dict[str, Optional[str]]:
        given = {key: as_text(value) for key, value in self._options["properties"].items() if value is not None}
        for key in given:
            if not key.strip() or key == "include" or key.startswith((jdks.PROVIDERS, jdks.FIPS_PROVIDERS)):
                raise HostError(f"{key!r} cannot be set in `properties`. `mode` and `position` arrange the providers.")
        wanted: Dict[str, Optional[str]] = {}
        has_choice = os.path.isdir(os.path.join(self.jdk.security_folder, "policy/unlimited"))
        if self._is_unlimited and has_choice and current.get("crypto.policy") != "unlimited":
            wanted["crypto.policy"] = "unlimited"
        for name, encoded in self._options["policy_jars"].items():
            self._policy_jar(name, encoded, has_choice)
        policy = jdks.system_policy(current)
        beaten = sorted(key for key in given if policy.get(key, given[key]) != given[key])
        if beaten and not self._options["override_system_policy"]:
            raise HostError(
                f"The system's crypto policy sets {', '.join(beaten)}, and overrides any other file. "
                "Change that policy, or set `override_system_policy: true`."
            )
        if beaten:  # the rest of the policy is kept
            wanted.update(policy)
            self.jvm_options.append("-Djava.security.disableSystemPropertiesFile=true")
        return {**wanted, **given}

    def _policy_jar(self, name: str, encoded: str, has_choice: bool) -> None:
        if name not in POLICY_JARS or has_choice:
            raise HostError(f"`policy_jars` takes {' and '.join(POLICY_JARS)}, for a Java without `crypto.policy`.")
        try:
            content = base64.b64decode(encoded)
            if not any(member.endswith(".policy") for member in zipfile.ZipFile(io.BytesIO(content)).namelist()):
                raise zipfile.BadZipFile
        except (binascii.Error, zipfile.BadZipFile):
            raise HostError(f"What was supplied as {name} is not a jar with a JCE policy.") from None
        path = os.path.realpath(os.path.join(self.jdk.security_folder, name))
        original = disk.read_state(path)
        if original and original.content != content and not os.path.exists(path + ".original"):
            self.shared[path + ".original"] = original
        self.shared[path] = FileState(content)

    def _place(self, current: Dict[str, str], wanted: Dict[str, Optional[str]], overriding: Sequence[str]) -> None:
        name = self._options["name"]
        # A product's own file is the one that lasts, since its service packs replace the SDK's.
        path = os.path.realpath(next(filter(os.path.exists, overriding), self.jdk.security_file))
        text = disk.read_text(path) or ""
        if self._options["in_place"]:
            self._require_not_beaten(wanted)
            self.shared[path] = FileState(disk.encode(java_properties.edited(text, wanted, name)))
            self.jvm_options += [f"-Djava.security.properties={path}"] if path in overriding else []
            return
        if f"{java_properties.SET}{name}" in text.splitlines():
            self.shared[path] = FileState(disk.encode(java_properties.restored(text)))
        if not wanted:
            return
        own, theirs = self.jdk.properties(), self._theirs
        if own.get("security.overridePropertiesFile", "").strip().lower() != "true":
            raise HostError(f"{path} forbids overrides through security.overridePropertiesFile. Set `in_place: true`.")
        if theirs and own_options.value_in(self.their_options.later, SECURITY_FILE):
            raise HostError(
                f"{name} is started with -D{SECURITY_FILE}={theirs.path}, in a place that overrides the collection's "
                "options. Move that option into `jvm_options`, and the file's properties will be kept."
            )
        replaces = bool(theirs and theirs.replaces)
        merged = {**{key: value for key, value in current.items() if replaces or own.get(key) != value}, **wanted}
        lines = [
            "# Managed by zlinux.crypto",
            *([f"# With the properties of {theirs.path!a}. After a change there, run site."] if theirs else []),
            *(java_properties.render(key, each or "") for key, each in merged.items()),
        ]
        override = path_of(name, "java.security")
        state = disk.owned("\n".join([*lines, ""]).encode())
        is_private = theirs and theirs.is_private
        self.own[override] = (
            state._replace(mode=0o640, gid=accounts.ids(self._options["user"])[1]) if is_private else state
        )
        self.jvm_options.append(f"-D{SECURITY_FILE}={'=' * replaces}{override}")

    def _require_not_beaten(self, wanted: Dict[str, Optional[str]]) -> None:
        """Their file is read after the one that is edited in place, or instead of it."""
        theirs = self._theirs
        held = (theirs.properties or {}) if theirs else {}
        beaten = sorted(
            key for key in wanted if held.get(key, None if theirs and theirs.replaces else wanted[key]) != wanted[key]
        )
        if theirs and beaten:
            raise HostError(
                f"{theirs.path} would override {', '.join(beaten)}. Leave `in_place` out, so that both apply."
            )

    def _stores(self) -> None:
        options, trust = self._options, self._options["trust_store"]
        if options["certificate"] and options["mode"] != "token":
            self.own[self.key_store] = stores.key_store(
                self.jdk, options["certificate"], self.key_store, options["user"], self._change
            )
        if trust and trust["path"]:
            path = os.path.realpath(disk.plain_path(trust["path"]))
            self.shared[path] = stores.trust_store(self.jdk, trust, path)
        elif trust:
            path = path_of(options["name"], TRUST_FILES[trust["type"]])
            store = stores.trust_store(self.jdk, trust, path)
            self.own[path] = store and disk.owned(store.content)
