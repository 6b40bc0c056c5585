"""A layout on a lab host: its keys, its owner's edit, and what clients see of it."""

import io
import json
import tarfile

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from ..authority import Authority, PrivateKey, key_pem, new_key, pem
from ..brownfield import KEYS, ROOTS, UNITS
from ..remote import Host, Record
from . import configuration
from .configuration import BROKEN_PAIRS, LATER
from .layout import Keys, Layout

# By port, name and kind of client.
View = dict[tuple[int, str | None, str], dict[str, list[str]]]
PARAMETERS = {"DH": f"{KEYS}/dh.pem", "EC": f"{KEYS}/ec.pem"}
RENEWED = "/srv/renewed"


class RunningHost:
    def __init__(self, host: Host, layout: Layout) -> None:
        self.host, self.layout, self.unit = host, layout, UNITS[layout.server]
        self._issuing = Authority("Issuing CA", Authority())
        self._all_keys = list(dict.fromkeys(site.keys for site in layout.listeners))
        self._leaves: dict[str, x509.Certificate] = {}  # by the path of the key

    def install(self) -> None:
        self.host.reset(self.unit)
        files = {**self._client_files(), **self._broken_files(), **configuration.files(self.layout)}
        files[f"{KEYS}/chain.pem"] = pem(self._issuing.certificate)
        appending = []
        for keys in self._all_keys:
            for spec in keys.specs:
                certificate, key = configuration.pair(keys, spec)
                self._leaves[key], issued = self._issue(keys, spec)
                files.update(issued)
                parameters = keys.parameters * (spec == keys.specs[0])
                appending += [f"cat {PARAMETERS[each]} >>{certificate}" for each in parameters]
        script = [
            f"rm -rf {KEYS} {RENEWED}; tar -xC /",
            f"openssl genpkey -genparam -algorithm DH -pkeyopt group:ffdhe4096 -out {PARAMETERS['DH']}",
            f"openssl ecparam -name secp384r1 -out {PARAMETERS['EC']}",
            *appending,
            f"cd {ROOTS[self.layout.server]}/sites-enabled; ln -s ../sites-available/?0-*.conf .",
            "a2enmod -q ssl headers http2" if self.layout.server == "apache" else "",
            f"systemctl restart {self.unit}",
        ]
        self.host.sh("\n".join(script), _archive(files))

    def make_edit(self) -> None:
        self.host.sh(f"cp {self._edited_file} /tmp/lab/unedited; sed -i 's/{LATER}//' {self._edited_file}")

    def revert_edit(self) -> None:
        self.host.sh(f"cat /tmp/lab/unedited >{self._edited_file}")

    @property
    def _edited_file(self) -> str:
        return next(path for path, text in configuration.files(self.layout).items() if LATER in text)

    def restart(self) -> None:
        self.host.sh(f"systemctl restart {self.unit}")

    def view(self) -> View:
        targets = [(port, name, name) for site in self.layout.listeners for port in site.ports for name in site.names]
        ports = sorted({port for port, _name, _host in targets})
        nameless = [(port, None, self.layout.reached(port, None).names[0]) for port in ports]
        seen = json.loads(self.host.sh(self.host.tool("visit.py"), json.dumps([*targets, *nameless]).encode()))
        return {(port, name, client): each for port, name, client, each in seen}

    def renew(self, declared: Record) -> tuple[Record, dict[str, str]]:
        """The declaration with a CA's next key and certificate, and the old leaf's fingerprint with the new one's."""
        keys, spec = next(
            (keys, spec)
            for keys in self._all_keys
            for spec in keys.specs
            if configuration.pair(keys, spec)[1] == declared["import_key"]
        )
        leaf, files = self._issue(keys, spec)
        self.host.sh("tar -xC /", _archive({path.replace(KEYS, RENEWED): text for path, text in files.items()}))
        moved: Record = {
            each: declared[each].replace(KEYS, RENEWED) for each in ("import_key", "certificate") if each in declared
        }
        old, new = (each.fingerprint(hashes.SHA256()).hex() for each in (self._leaves[declared["import_key"]], leaf))
        return {**declared, **moved}, {old: new}

    def _issue(self, keys: Keys, spec: str) -> tuple[x509.Certificate, dict[str, str]]:
        key, (certificate_file, key_file) = new_key(spec), configuration.pair(keys, spec)
        leaf = self._issuing.issue(key.public_key(), keys.names[0], also=keys.names[1:])
        files = {certificate_file: pem(leaf, *[self._issuing.certificate] * (keys.form in ("full chain", "one file")))}
        files[key_file] = files.get(key_file, "") + key_pem(key)
        return leaf, files

    def _client_files(self) -> dict[str, str]:
        trusted = Authority("Client CA")
        files = {f"{KEYS}/clients.pem": pem(trusted.certificate)}
        for name, authority in (("client", trusted), ("stranger", Authority("Other CA"))):
            key = new_key("rsa-2048")  # a limit on the curves would refuse an EC one
            files[f"{KEYS}/{name}.pem"] = pem(authority.issue(key.public_key(), name)) + key_pem(key)
        return files

    def _broken_files(self) -> dict[str, str]:
        key = new_key()
        certificate = pem(self._issuing.issue(key.public_key(), "new.example.com"))
        keys = {"key of another certificate": key_pem(new_key()), "key with a typed password": _encrypted(key)}
        files = {f"{stem}.crt": certificate for stem in BROKEN_PAIRS.values()}
        return {**files, **{f"{stem}.key": keys[kind] for kind, stem in BROKEN_PAIRS.items()}}


def _encrypted(key: PrivateKey) -> str:
    locked = serialization.BestAvailableEncryption(b"typed at each start")
    return key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, locked).decode()


def _archive(files: dict[str, str]) -> bytes:
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for path, text in files.items():
            member = tarfile.TarInfo(path.lstrip("/"))
            member.size, member.mode = len(text), 0o600 if "PRIVATE KEY" in text else 0o644
            tar.addfile(member, io.BytesIO(text.encode()))
    return archive.getvalue()
