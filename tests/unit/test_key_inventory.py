"""The key inventory, from a host's files and tokens to the page, keys.csv and cbom.json."""

import csv
import json
import re
import subprocess
from pathlib import Path
from types import MappingProxyType

import pytest
from cryptography.hazmat.primitives.asymmetric import ed25519

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._base.x509 import certificates, keys
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.monitor import examination
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.certificates import installed, inventory
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import constants as ck
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import discovery, key_records, listing
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11.listing import Shown
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11.token import Token, unread
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import records
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory.resolver import Inventory
from ansible_collections.zlinux.crypto.plugins.plugin_utils._report import evaluation, result, store
from ansible_collections.zlinux.crypto.plugins.plugin_utils._report.key_inventory import Declarations
from lab import cbom, controller, fleet_results
from lab.authority import Authority, key_pem, new_key, pem

ROOT = Authority()
ISSUING = Authority("Issuing CA", ROOT)
PATTERN = "0x" + "ab" * 8
VARIABLES = {
    "zlinux_tokens": {"main": {"label": "main"}},
    "zlinux_certificates": {"www": {"owner": "Web team", "purpose": "=Shop <b>"}, "pay": {"token": "main"}},
    "zlinux_endpoints": {"queue": {"port": 1414, "owner": "MQ team"}},
}


class Machine:
    """Real files. Its token's library is a stand-in: test_certificates.py has the real ones."""

    def __init__(self, folder):
        self.folder, self.type, self.shown = folder, "ica", []
        self.endpoints = []

    @property
    def token(self):
        info = unread(2, "main")._replace(flags=["TOKEN_INITIALIZED"])
        return Token(self.type, "/lib.so", "pkcs11", str(self.folder / "token"), info)

    def objects(self, _token):
        if isinstance(self.shown, str):
            raise HostError(self.shown)
        return self.shown

    def install(self, name, days=90):
        key = new_key()
        chain = pem(ISSUING.issue(key.public_key(), name, days), ISSUING.certificate)
        (self.folder / f"{name}.key").write_text(key_pem(key))
        (self.folder / f"{name}.crt").write_text(chain)
        return chain

    def put(self, label, **record):
        """A key pair, which is ours if it has a record."""
        fingerprint = keys.private_from_pem(key_pem(new_key())).public.fingerprint
        self.shown.append(Shown(ck.CKO_PUBLIC_KEY, label, "01", "ec-p256", fingerprint))
        for private in (0, 1):
            (self.folder / "token/TOK_OBJ" / f"{label}{private}").write_bytes(bytes([0, 0, 0, 0, private]))
        if record:
            key_records.save(self.token, label, {"fingerprint": fingerprint, "files": [f"{label}1"], **record})

    def serve(self, name, chain, **more):
        leaf = certificates.from_pem(chain)[0].describe() if chain else None
        endpoint = {**fleet_results._endpoint("web1", name, 443, "token", 90), "key_location": None}
        self.endpoints = [each for each in self.endpoints if each["name"] != name]
        self.endpoints.append({**endpoint, "certificate": leaf, "chain": chain, "server_name": None, **more})

    def result(self, variables=MappingProxyType(VARIABLES), **facts):
        declared = Inventory((variables or {}).get, lambda _path: None)
        declarations = variables and Declarations(declared.described_certificates(), declared.described_endpoints())
        references = declared.certificate_references(with_pin=False)
        expectations = evaluation.Expectations([], 30, False, certificates=references, declarations=declarations)
        hardware = {"architecture": "x86_64", "ibm_z": False, "cards": []}
        facts = {"machine": {}, "hardware": hardware, "key_inventory": inventory.describe(), **facts}
        return evaluation.evaluate("web1", json.loads(json.dumps(facts)), self.endpoints, expectations, [])


@pytest.fixture
def machine(tmp_path, monkeypatch):
    made = Machine(tmp_path / "host")
    (made.folder / "token/TOK_OBJ").mkdir(parents=True)
    monkeypatch.setattr(installed, "FOLDER", str(made.folder))
    monkeypatch.setattr(records, "ROOT", str(tmp_path / "state"))
    monkeypatch.setattr(discovery, "all_tokens", lambda *_problems, **_named: [made.token])
    monkeypatch.setattr(inventory, "_token_folders", lambda: [made.token.folder])
    monkeypatch.setattr(listing, "read", made.objects)
    made.serve("shop", made.install("www"), groups=["X25519MLKEM768"], hybrid="preferred")
    made.put("pay", local=True, master_key=None)
    return made


@pytest.fixture
def written(tmp_path):
    def write(*hosts):
        """The rows of keys.csv, the CBOM and the page's section."""
        report = store.merge([], more=hosts)
        files = store.save_report(tmp_path / "report", report)
        texts = {kind: Path(files[kind]).read_text(encoding="utf-8-sig") for kind in ("keys_csv", "cbom", "html")}
        assert cbom.faults(texts["cbom"]) == []
        section = re.search('<section aria-labelledby="keys">.*?</section>', texts["html"], re.DOTALL).group()
        return list(csv.DictReader(texts["keys_csv"].splitlines())), json.loads(texts["cbom"]), section

    return write


@pytest.fixture
def changes(tmp_path, written):
    def since(*hosts):
        found = store.changes_since(tmp_path / "report", store.merge([], more=hosts))
        return [(each["change"], re.sub(r" \(.*?\)| in /[^:]*", "", each["what"])) for each in found["changes"]]

    return since


def cells(rows, *columns):
    return sorted(tuple(row[column] for column in columns) for row in rows)


def test_every_key_and_certificate_is_listed_served_or_not(machine, written):
    machine.install("old")
    for ending in ("~next", "~0123456789ab"):
        (machine.folder / f"www.key{ending}").write_text(key_pem(new_key()))
    machine.put("pay~next", local=True)
    machine.put("theirs")
    machine.serve("queue", pem(ROOT.issue(ed25519.Ed25519PrivateKey.generate().public_key()), ROOT.certificate))
    variables = {**VARIABLES, "zlinux_certificates": {**VARIABLES["zlinux_certificates"], "new": {"key": "rsa-4096"}}}
    rows, _bom, section = written(machine.result(variables))
    assert cells(rows, "kind", "name", "status", "algorithm", "store", "endpoint", "owner", "count") == [
        ("CA certificate", "", "managed", "ec-p256", "", "shop", "", ""),
        ("CA certificate", "", "unmanaged", "ec-p256", "", "queue", "", ""),
        ("key", "new", "not found", "rsa-4096", "file", "", "", ""),
        ("key", "pay", "managed", "ec-p256", "token", "", "", ""),
        ("key", "pay", "spare", "ec-p256", "token", "", "", ""),
        ("key", "theirs", "unmanaged", "ec-p256", "token", "", "", ""),
        ("key", "www", "retired", "ec-p256", "file", "", "Web team", ""),
        ("key", "www", "spare", "ec-p256", "file", "", "Web team", ""),
        ("key and certificate", "old", "no longer declared", "ec-p256", "file", "", "", ""),
        ("key and certificate", "queue", "unmanaged", "ed25519", "", "queue", "MQ team", ""),
        ("key and certificate", "www", "managed", "ec-p256", "file", "shop", "Web team", ""),
        ("private objects", "", "unmanaged", "", "token", "", "", "1"),
    ]
    marks = {
        row["name"]: (row["declared"], row["unknown"]) for row in rows if row["status"] not in ("spare", "retired")
    }
    assert marks["www"] == ("owner | purpose", "origin")
    assert marks["new"][0] == "algorithm | store | location"
    assert marks["queue"][1].startswith("store | location | origin | protection")
    (served,) = (row for row in rows if row["name"] == "www" and row["endpoint"])
    assert cells([served], "chain", "verdict", "groups", "purpose") == [
        ("CN=Issuing CA", "token", "X25519MLKEM768", "'=Shop <b>")
    ]
    assert "<i>=Shop &lt;b&gt;</i>" in section


@pytest.mark.parametrize(
    ("kind", "protection", "cards", "mechanism"),
    [("ica", "clear", "", "Software"), ("cca", "secure", "93AA0001", "HSM"), ("tpm", "", "", None)],
)
def test_only_a_secure_key_is_said_to_be_protected_by_cards(machine, written, kind, protection, cards, mechanism):
    machine.type = kind
    machine.put("vault", local=False, master_key=PATTERN if kind == "cca" else None)
    registers = {each: {"current": {"state": "valid", "pattern": PATTERN}} for each in ("aes", "apka")}
    queues = [{"name": f"0{n}.0005", "mode": "cca", "serial": f"93AA000{n}", "keys": registers} for n in (1, 2)]
    token = {"slot": 2, "type": "cca", "in_use": True, "apqns": ["01.0005"], "pinned": {}, "wrapped_by": {}}
    rows, bom, section = written(machine.result(master_keys={"queues": queues, "tokens": [token], "open_changes": []}))
    vault = (row for row in rows if row["name"] == "vault")
    assert cells(vault, "origin", "protection", "card_serials", "master_key") == [
        ("imported", protection, cards, cards and PATTERN)
    ]
    (component,) = (each for each in bom["components"] if each["name"] == "vault")
    material = component["cryptoProperties"]["relatedCryptoMaterialProperties"]
    assert material.get("securedBy", {}).get("mechanism") == mechanism
    assert ("93AA0001" in section, "HSM" in json.dumps(bom)) == (kind == "cca",) * 2


def test_file_that_a_key_was_imported_from_is_a_clear_copy_that_nothing_serves(machine, written):
    managed = {"certificates": [], "tokens": [], "key_files": [{"certificate": "www", "path": "/etc/ssl/old.key"}]}
    services = {key: [] for key in ("services", "pending", "interrupted", "wrong_permissions", "damaged_records")}
    machine.endpoints[0]["key_location"] = str(machine.folder / "www.key")
    rows, _bom, _section = written(
        machine.result(services={**services, "managed": {**managed, "removed_key_files": []}})
    )
    assert cells((row for row in rows if row["name"] == "www"), "status", "protection", "endpoint") == [
        ("left after import", "clear", ""),
        ("managed", "clear", "shop"),
    ]


def test_discovery_calls_nothing_undeclared_and_takes_paths_from_the_servers(machine, written, changes):
    machine.serve("queue", pem(ROOT.issue(new_key().public_key())), key_location="/etc/mq.key")
    rows, _bom, _section = written(machine.result(None))
    assert {row["status"] for row in rows} == {"managed", "unmanaged"}
    assert cells((row for row in rows if row["name"] == "queue"), "location", "declared") == [
        ("/etc/mq.key", "store | location | protection")
    ]
    del machine.endpoints[1]
    assert changes(machine.result()) == []


@pytest.mark.parametrize(
    ("days", "expected"), [(90, []), (19, ["certificate-expiring"]), (-2, ["certificate-expired"])]
)
def test_declared_certificate_that_nothing_serves_warns_of_its_end(machine, days, expected):
    chain = machine.install("www", days)
    machine.endpoints = []
    found = [(each["id"], each["severity"]) for each in machine.result()["findings"] if each["subject"] == "www"]
    assert found == [(each, "warning") for each in expected]
    machine.serve("shop", chain)
    assert [each for each in machine.result()["findings"] if each["subject"] == "www"] == []


def test_monitor_warns_of_it_too(machine):
    machine.install("www", 19)
    nothing = {key: [] for key in ("endpoints", "tokens", "cards_kept_offline")}
    settings = {**nothing, "certificates": [{"name": "www", "token": None}], "expiry_days": 30, "logged_errors": {}}
    found = examination.examine(settings).findings
    assert [each["id"] for each in found if each["subject"] == "www"] == ["certificate-expiring"]


def damage_file(machine):
    (machine.folder / "www.key").write_text("torn")


def hang_token(machine):
    machine.shown = "It hung."


def hide_token(machine):
    machine.__class__ = type("Hidden", (Machine,), {"token": machine.token._replace(info=unread(2, "main"))})


def stop_server(machine):
    machine.serve("queue", None, verdict="down")


@pytest.mark.parametrize(
    ("fault", "gap"),
    [(damage_file, "www.key"), (hang_token, "It hung."), (hide_token, "cannot be read"), (stop_server, "queue")],
)
def test_what_cannot_be_read_is_a_gap_and_no_removal(machine, written, changes, fault, gap):
    machine.put("theirs")
    machine.serve("queue", pem(ROOT.issue(new_key().public_key()), ROOT.certificate))
    whole = machine.result()
    written(whole)
    fault(machine)
    assert changes(machine.result()) == []
    rows, _bom, section = written(machine.result())
    assert all(row["coverage"] == "partly inventoried" and gap in row["gaps"] for row in rows)
    assert "CN=www" in section
    assert changes({**whole, "generated": "2999"}) == []


def test_host_that_was_not_examined_is_never_shown_as_having_no_keys(written):
    earlier = {key: value for key, value in fleet_results.host(1).items() if key != "key_inventory"}
    earlier["tokens"] = [{"type": "ica", "label": "main", "slot": 1, "flags": [], "keys": ["www", "www~next"]}]
    audited = result.new("web2", [], audit={"checks": [], "unused": []})
    rows, bom, section = written(earlier, audited, *map(fleet_results.host, (3, 4, 5)))
    assert cells(rows, "host", "coverage", "kind", "name") == [
        *[("web1", "partly inventoried", "key", "www")] * 2,
        *[("web1", "partly inventoried", "key and certificate", name) for name in ("api", "www")],
        *[(f"web{number}", "not inventoried", "unknown", "") for number in (2, 3, 4, 5)],
    ]
    assert len({row["gaps"] for row in rows}) == 5
    assert "4 hosts not inventoried, 1 host partly inventoried." in section
    assert [each["ref"] for each in bom["dependencies"]] == ["host/web1"]
    assert {each["aggregate"]: len(each["dependencies"]) for each in bom["compositions"]} == {
        "incomplete": 1,
        "unknown": 4,
    }


def test_renewal_new_owner_and_new_suites_are_changes(machine, written, changes):
    machine.put("theirs")
    written(machine.result())
    assert changes(machine.result()) == []
    (machine.folder / "www.key").rename(machine.folder / "www.key~0123456789ab")
    machine.serve("shop", machine.install("www"), protocols=["TLSv1.3"])
    del machine.shown[1]
    (machine.folder / "token/TOK_OBJ/theirs0").unlink()
    certificates_now = {**VARIABLES["zlinux_certificates"], "pay": {"token": "main", "owner": "Cards"}}
    found = changes(machine.result({**VARIABLES, "zlinux_certificates": certificates_now}))
    assert [(how, re.sub(r"(location|serial) from \S+ to [^;]+", r"\1", what)) for how, what in found] == [
        ("new", "Key www"),
        ("changed", "Key www: location; status from managed to retired"),
        ("changed", "Key pay in ICA token main: owner from none to Cards"),
        ("new", "Certificate CN=www"),
        ("removed", "Key theirs in ICA token main"),
        ("removed", "Certificate CN=www"),
        ("changed", "Endpoint shop: certificate serial; protocols now without TLSv1.2"),
    ]


def test_file_that_a_key_was_imported_from_is_not_new(tmp_path, written):
    host = fleet_results.host(1)
    written(host)
    keys = host["key_inventory"]["keys"]
    keys.append({**keys[0], "status": "left after import", "location": "/etc/ssl/old.key"})
    (found,) = store.changes_since(tmp_path / "report", {"hosts": [host]})["changes"]
    assert (found["change"], found["what"]) == (
        "changed",
        "Key www (rsa-3072) in /etc/ssl/old.key: imported into a token, and still in this file",
    )


def test_chain_that_could_not_be_fetched_is_no_change(machine, written, changes):
    machine.serve("queue", pem(ROOT.issue(new_key().public_key()), ROOT.certificate))
    written(machine.result())
    machine.endpoints[1]["chain"] = None
    assert changes(machine.result()) == []


def test_absent_or_unexamined_host_is_not_compared(tmp_path, written):
    written(*map(fleet_results.host, (1, 2, 9)))
    now = [fleet_results.host(1), result.failed("web2", "No route.", True, []), fleet_results.host(10)]
    found = store.changes_since(tmp_path / "report/report.json", store.merge([], more=now))
    assert (found["changes"], found["compared"], found["not_compared"]) == ([], 1, 3)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_earlier_report_as_another_tool_saves_it(tmp_path, encoding):
    host = {**fleet_results.host(1), "generated": "2030-01-01T10:00:00Z"}
    local = "2030-01-01T15:30:00+05:30"
    text = json.dumps(
        {"schema": 1, "generated": local, "hosts": [{**host, "generated": local}]}, sort_keys=True, indent=2
    )
    (tmp_path / "kept.json").write_text(text, encoding, newline="\r\n")
    found = store.changes_since(tmp_path / "kept.json", {"hosts": [host]})
    assert (found["since"], found["compared"], found["changes"]) == (host["generated"], 1, [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<!DOCTYPE html>", "is not JSON"),
        ("[]", "is not a report"),
        (json.dumps(fleet_results.host(1)), "is not a report"),
        ('{"schema": 1, "generated": "2030", "hosts": [{"name": "a", "status": "pass"}]}', "is not a report"),
        ('{"schema": 2}', "has schema 2"),
    ],
    ids=range(5),
)
def test_bad_earlier_report_is_named(tmp_path, text, cause):
    (tmp_path / "kept.json").write_text(text)
    assert f"kept.json {cause}" in store.changes_since(tmp_path / "kept.json", {"hosts": []})["problem"]


def test_missing_earlier_report_stops_a_run_before_it_changes_anything(tmp_path):
    with pytest.raises(InputError, match=r"zlinux_report_earlier.*there is no report .*report\.json"):
        Inventory({"zlinux_report_earlier": str(tmp_path)}.get, lambda _path: None).roles()


def test_playbook_compares_with_the_folders_last_report_or_with_a_named_one(tmp_path, written):
    folder, host = tmp_path / "report", fleet_results.host(1)
    environment = controller.write_config(tmp_path / "ansible.cfg", inventory="localhost,")

    def run(**variables):
        command = [
            "ansible-playbook",
            "zlinux.crypto.report",
            "-e",
            json.dumps({"zlinux_report_dir": "report", **variables}),
        ]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
        return done.returncode, json.loads((folder / "report.json").read_text())["key_changes"]

    written(host)
    host["key_inventory"]["keys"].pop()
    store.save_result(folder, host)
    removed = {"host": "web1", "change": "removed", "what": "Key payments (rsa-3072) in ICA token main"}
    assert run()[1]["changes"] == [removed]
    assert removed["what"] in (folder / "report.html").read_text()
    status, found = run(zlinux_report_earlier="report/keys.csv")
    assert (status, "keys.csv is not JSON" in found["problem"]) == (2, True)


def test_cbom_links_an_endpoint_to_its_certificate_key_and_issuer(machine, written):
    _rows, bom, _section = written(machine.result(), *map(fleet_results.host, range(2, 9)))
    by_ref = {each["bom-ref"]: each for each in bom["components"]}

    def follow(component, kind):
        (described,) = (each for each in component["cryptoProperties"].values() if isinstance(each, dict))
        (ref,) = (each["ref"] for each in described["relatedCryptographicAssets"] if each["type"] == kind)
        return by_ref[ref]

    certificate = follow(by_ref["host/web1/endpoint/1/TLSv1.3"], "certificate")
    key = follow(certificate, "publicKey")
    names = [each["name"] for each in (certificate, follow(certificate, "issuer"), key, follow(key, "algorithm"))]
    assert names == ["CN=www", "CN=Issuing CA", "www", "ec-p256"]
    bom["components"][:2] = [bom["components"][0], {**bom["components"][0], "name": "twin"}]
    assert {each.partition(" is ")[2] for each in cbom.faults(json.dumps(bom))} == {"defined 2 times", "not defined"}
