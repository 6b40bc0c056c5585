"""Imported, moved and stolen keys in real tokens under a running httpd, and the state that renewals leave."""

import csv
import time

import pytest

from lab import runs, snapshots
from lab.authority import Authority, key_pem, new_key, pem
from lab.examples import certificate, private_keys, served, token, web_host
from lab.life_model import WEIGHTS, LifeModel, Ran
from lab.remote import playbook
from lab.runs import by_modules

STATE, TOOL = "/var/lib/zlinux-crypto", "/tmp/lab/tool"


def declaring(kind="soft", **entry):
    return {
        **web_host(kind),
        "zlinux_certificates": {"www": entry},
        "zlinux_apache_sites": {"shop": {"certificate": "www", "server_name": "shop.example.com"}},
    }


class TokenWorld:
    def __init__(self, host, work, kind):
        self._host, self._work, self._kind, self._ahead = host, work, kind, 0

    def now(self):
        return time.time() + self._ahead

    def wait(self, seconds):
        self._ahead += seconds
        self._host.write("/tmp/lab/clock", str(self._ahead))

    def write(self, name, text):
        self._host.write(f"{TOOL}/{name}", text)
        return f"{TOOL}/{name}"

    def play(self, book, declared, **variables):
        entry = {"token": "main", **{key: value for key, value in declared.items() if value}}
        result = by_modules(self._host, self._work, book, declaring(self._kind, **entry) | variables)
        return Ran(bool(result["changes"]), result["requests"].get("www"))

    def served(self):
        return served(self._host)


@pytest.mark.parametrize(
    ("kind", "issuer", "steps"),
    [
        pytest.param("soft", None, sum(WEIGHTS.values()), marks=pytest.mark.slow),
        pytest.param("softhsm", "self", sum(WEIGHTS.values()), marks=pytest.mark.slow),
        pytest.param("soft", "self", 200, marks=pytest.mark.soak),
        pytest.param("softhsm", None, 200, marks=pytest.mark.soak),
    ],
)
def test_no_sequence_serves_an_older_certificate_or_another_key(host, tmp_path, kind, issuer, steps):
    model = LifeModel(TokenWorld(host, tmp_path, kind), steps, issuer)
    model.walk(steps)
    assert any(step.endswith("new key") for step in model.history)


@pytest.mark.parametrize(
    "edit", [{"token": None}, {"label": "other"}, {"token": "second"}], ids=["no token", "label", "token"]
)
def test_edit_that_would_serve_another_key_is_refused(shared_host, tmp_path, edit):
    host, declared = shared_host, web_host(key="ec-p256")
    snapshots.converged(host, declared)
    before = served(host)
    declared["zlinux_apache_sites"]["shop"].pop("expect")
    declared["zlinux_tokens"]["second"] = {**declared["zlinux_tokens"]["main"], "type": "softhsm"}
    declared["zlinux_certificates"]["www"].update(edit)
    assert "Put its `token` and `label` back" in runs.failure(host, tmp_path, "site", declared)
    assert (served(host), private_keys(host, "soft"), host.sh("ls /etc/zlinux-crypto/certificates")) == (
        before,
        ["www"],
        "www.crt",
    )


def test_key_file_follows_its_certificate_into_a_token(host):
    first = host.converge("pkcs11_certificate", certificates=[certificate(None)])["certificates"]["www"]
    host.converge("pkcs11_token", tokens=[token()])
    moved = host.converge("pkcs11_certificate", certificates=[certificate()])["certificates"]["www"]
    assert (moved["pem"], moved["state"], private_keys(host, "soft")) == (first["pem"], "installed", ["www"])
    assert first["key"]["location"] in host.sh(f"cat {STATE}/imports/www.json")


@pytest.mark.slow
def test_imported_key_is_replaced_and_its_copies_are_listed_by_its_own_fingerprint(host, tmp_path):
    authority, key = Authority(), new_key("rsa-2048")
    host.write(f"{TOOL}/www.key", key_pem(key))
    host.write(f"{TOOL}/www.pem", pem(authority.issue(key.public_key())))
    declared = declaring(token="main", remote_src=True, import_key=f"{TOOL}/www.key", certificate=f"{TOOL}/www.pem")
    stolen = by_modules(host, tmp_path, "site", declared)["endpoints"][0]["certificate"]["key_fingerprint"]
    archive = playbook(tmp_path, {host.name: declared}, "zlinux.crypto.backup_token").host()["archives"][0]["file"]
    replacing = {
        host.name: {**declared, "zlinux_replace_keys": ["www"], "zlinux_allow": ["restart_services", "destroy_keys"]}
    }
    waiting = playbook(tmp_path, replacing, "zlinux.crypto.replace_key")
    assert (waiting.status, "stolen-key-in-use" in waiting.findings()) == (0, True)

    own = f"openssl s_server -www -accept 8443 -cert {TOOL}/www.pem -key {TOOL}/www.key"
    host.sh(f"systemd-run --unit lab-own {own}; until ss -ltn | grep -q 8443; do sleep .1; done")
    reply = authority.answer(waiting.host()["requests"][0]["pem"])
    host.write(f"{TOOL}/www.pem", pem(reply))
    held_up = playbook(tmp_path, replacing, "zlinux.crypto.replace_key")
    assert (held_up.status, held_up.findings()["stolen-key-served"]["seen"]) == (
        2,
        "It is served on port 8443 (openssl).",
    )
    assert "would break sites: port 8443" in held_up.findings()["certificate-not-revoked"]["seen"]
    assert len(private_keys(host, "soft")) == 2

    host.sh("systemctl stop lab-own")
    done = playbook(tmp_path, replacing, "zlinux.crypto.replace_key")
    assert (done.status, served(host), private_keys(host, "soft")) == (0, reply, ["www"])
    copies = done.findings()["stolen-key-remains"]
    assert [each in copies["seen"] for each in (f"{TOOL}/www.key", archive, f"{STATE}/backups/", "in the token")] == [
        True
    ] * 3 + [False]
    rows = csv.DictReader((done.report_folder / "keys.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (copies["subject"], [stolen in row.values() for row in rows if row["status"] == "left after import"]) == (
        stolen,
        [True],
    )

    declared["zlinux_certificates"]["www"]["remove_key_file"] = True
    by_modules(host, tmp_path, "site", declared)
    assert (host.sh(f"ls {TOOL}"), served(host)) == ("www.pem", reply)


def without_sites(kind, names):
    entry = {"token": "main", "key": "ec-p256", "names": ["shop.example.com"]}
    tokens = web_host(kind)["zlinux_tokens"]
    return {
        "zlinux_tokens": tokens,
        "zlinux_certificates": dict.fromkeys(names, entry),
        "zlinux_renew_within_days": 1000,
    }


@pytest.mark.soak
def test_ten_renewals_of_fifty_certificates_do_not_double_the_state(host, tmp_path):
    declared, sizes = without_sites("soft", [f"c{number}" for number in range(50)]), []
    by_modules(host, tmp_path, "site", declared)
    for _round in range(10):
        assert by_modules(host, tmp_path, "renew_certificate", declared)["changes"]
        sizes.append(int(host.sh(f"du -sk {STATE}").split()[0]))
    assert sizes[-1] <= 2 * sizes[0]


@pytest.mark.slow
def test_renewals_leave_ten_backups_and_the_last_copy_of_destroyed_keys(host, tmp_path, kind):
    names = list("abcdef")
    declared = without_sites(kind, names)
    by_modules(host, tmp_path, "site", declared)
    references = [{"name": each, "token": {"name": "main", "type": kind}} for each in names]
    held = host.converge("pkcs11_certificate_info", certificates=references)["certificates"]
    by_modules(
        host, tmp_path, "replace_key", {**declared, "zlinux_replace_keys": names, "zlinux_allow": ["destroy_keys"]}
    )
    assert sorted(private_keys(host, kind)) == names
    for _round in range(3):
        by_modules(host, tmp_path, "renew_certificate", declared)
    records = host.sh(f"cat {STATE}/backups/*/*/backup.json")
    assert [name for name in names if held[name]["key"]["fingerprint"] not in records] == []
    assert records.count('"format"') == 11
