"""Replacing a stolen key in a fleet: which hosts change, what is revoked and when, and what is said to remain."""

import hashlib

import pytest
from cryptography.hazmat.primitives import serialization

from ansible_collections.zlinux.crypto.plugins.module_utils._base import archives
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import greeting
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import managed
from lab.acme_ca import DAY, Problem, raising
from lab.authority import Authority, key_pem, new_key, pem
from lab.issuance_role import SHOP, Failed

KEY_COMPROMISE = 1


def fingerprint(certificate):
    form = serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    return hashlib.sha256(certificate.public_key().public_bytes(*form)).hexdigest()


def replace(fleet, *words, **more):
    return fleet.play("replace_key", **{"zlinux_replace_keys": list(words or ["www"]), **more})


def seen(result, kind):
    return "\n".join(each["seen"] for each in result["findings"] if each["id"] == kind)


def key_files(host):
    return sorted(path.rpartition("/")[2][:8] for path in host.files("/etc/zlinux-crypto") if ".key" in path)


@pytest.fixture
def shared(fleet, controller):
    """web1 and web2 share a key, which web2 knows under another name. web3 has its own for other names."""
    (controller.project / "shared.key").write_text(key_pem(new_key()))
    fleet.grow(3)
    entry = {"issuer": "acme", "names": [SHOP], "import_key": "shared.key"}
    fleet.variables["web1"]["zlinux_certificates"] = {"www": entry}
    fleet.variables["web2"]["zlinux_certificates"] = {"shop": entry}
    fleet.variables["web3"]["zlinux_certificates"] = {
        "api": {"issuer": "acme", "names": ["api.example.com"], "key": "ec-p256"}
    }
    fleet.play("site")
    return fleet


def test_key_is_replaced_and_every_valid_certificate_of_it_revoked_and_a_second_run_changes_nothing(fleet, ca, host):
    for _certificate in range(3):
        fleet.play("site")
        ca.now += 61 * DAY
    ca.now -= 60 * DAY
    _expired, *valid = ca.issued
    result = replace(fleet)["web1"]
    assert (ca.revoked, fingerprint(fleet.installed()[0]) != fingerprint(valid[0])) == (
        dict.fromkeys(valid, KEY_COMPROMISE),
        True,
    )
    assert (key_files(host), "www.key~" in seen(result, "stolen-key-remains")) == (["www.key", "www.key~"], True)
    assert f"have the CA revoke the certificate with serial {valid[0].serial_number:x}" in result["changes"]

    again = replace(fleet)["web1"]
    assert (again["outcome"], len(ca.issued), ca.count("revokeCert")) == ("unchanged", 4, 2)
    assert fingerprint(ca.issued[-1]) in seen(again, "key-not-replaced")
    last = replace(fleet, zlinux_allow=["restart_services", "destroy_keys"])["web1"]
    assert (last["outcome"], key_files(host), seen(last, "stolen-key-remains")) == ("changed", ["www.key"], "")


def test_replacement_is_itself_replaced_by_its_fingerprint_in_any_spelling(fleet, ca):
    fleet.play("site")
    replace(fleet)
    start = fingerprint(ca.issued[1])[:16].upper()
    replace(fleet, ":".join(start[place : place + 2] for place in range(0, 16, 2)))
    assert (list(ca.revoked), fleet.installed()) == (ca.issued[:2], ca.issued[2:])


def test_key_that_was_renewed_away_before_its_theft_was_known_is_revoked_and_not_replaced(fleet, ca):
    fleet.play("site")
    fleet.play("renew_certificate", zlinux_renew_within_days=1000, zlinux_renew_new_key=True)
    result = replace(fleet, fingerprint(ca.issued[0]))["web1"]
    assert (list(ca.revoked), fleet.installed(), "www.key~" in seen(result, "stolen-key-remains")) == (
        ca.issued[:1],
        ca.issued[1:],
        True,
    )


@pytest.mark.parametrize("batch", [1, 10])
def test_every_host_with_the_key_is_changed_and_no_other(shared, ca, batch):
    stolen, other = ca.issued
    results = replace(shared, batch=batch)
    assert results["web3"]["changes"] == [f"record that the key {fingerprint(stolen)[:16]} is stolen"]
    now = [shared.installed(name)[number] for number, name in enumerate(("www", "shop", "api"))]
    assert (fingerprint(stolen) in map(fingerprint, now), now[2], list(ca.revoked)) == (False, other, [stolen])
    assert "shared.key on the controller" in seen(results["web1"], "stolen-key-remains")
    assert [each["outcome"] for each in shared.play("site").values()] == ["unchanged"] * 3


def test_new_key_in_the_shared_file_is_the_one_that_all_get(shared, ca, controller):
    key = new_key()
    (controller.project / "shared.key").write_text(key_pem(key))
    replace(shared)
    assert (shared.installed("www")[0], shared.installed("shop")[1]) == (ca.issued[2],) * 2
    assert (len(ca.issued), ca.issued[2].public_key()) == (3, key.public_key())


@pytest.mark.parametrize("missing", ["outside the limit", "unreachable", "refused"])
def test_nothing_is_revoked_while_a_host_may_still_serve_it(shared, ca, missing):
    shared.unreachable = {"web2"} if missing == "unreachable" else set()
    shared.variables["web2"]["zlinux_allow"] = [] if missing == "refused" else None
    result = replace(shared, limit=["web1", "web3"] * (missing == "outside the limit"))["web1"]
    assert (ca.revoked, "web2" in seen(result, "certificate-not-revoked")) == ({}, True)
    shared.unreachable, shared.variables["web2"]["zlinux_allow"] = set(), None
    results = replace(shared)
    assert (list(ca.revoked), seen(results["web1"], "certificate-not-revoked")) == (ca.issued[:1], "")


def test_host_with_other_names_outside_the_limit_holds_nothing_up(shared, ca):
    replace(shared, limit=["web1", "web2"])
    assert list(ca.revoked) == ca.issued[:1]


def test_refused_order_keeps_the_old_key_serving_and_the_next_site_finishes_the_change(fleet, ca, host):
    fleet.play("site")
    ca.instead["newOrder"] = raising(Problem("rateLimited", "Later", 429))
    result = replace(fleet, zlinux_allow=["restart_services", "destroy_keys"])["web1"]
    assert (result["status"], fleet.installed(), ca.revoked) == ("fail", ca.issued, {})
    assert managed.describe()["stolen_keys_in_use"] == [
        {"certificate": "www", "fingerprint": fingerprint(ca.issued[0]), "revoked": False}
    ]
    ca.instead.clear()
    fleet.play("site")
    assert (
        fingerprint(fleet.installed()[0]) != fingerprint(ca.issued[0]),
        managed.describe()["stolen_keys_in_use"],
    ) == (True, [])
    replace(fleet)
    assert (len(ca.issued), list(ca.revoked)) == (2, ca.issued[:1])


@pytest.mark.parametrize(
    ("problem", "status"),
    [(Problem("serverInternal", "Down", 500), "fail"), (Problem("unauthorized", "Not yours", 403), "warn")],
)
def test_revocation_that_fails_gives_the_reason_and_is_made_by_the_next_run(fleet, ca, problem, status):
    fleet.play("site")
    ca.instead["revokeCert"] = raising(problem)
    result = replace(fleet)["web1"]
    assert (result["status"], problem.body["detail"] in seen(result, "certificate-not-revoked")) == (status, True)
    ca.instead.clear()
    replace(fleet)
    assert list(ca.revoked) == ca.issued[:1]


def test_manual_ca_is_waited_for_and_told_what_to_revoke(fleet, host, controller):
    authority, key = Authority(), new_key()
    old = authority.issue(key.public_key())
    files = {
        "import_key": host.write("/etc/tool/live/key.pem", key_pem(key)),
        "certificate": host.write("/etc/tool/live/www.pem", pem(old)),
    }
    traditional = (
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    beside = host.write("/etc/tool/live/key.bak", key.private_bytes(*traditional).decode())
    host.write("/etc/tool/live/other.pem", key_pem(new_key()))
    fleet.variables["web1"]["zlinux_certificates"] = {
        "www": {"remote_src": True, **{it: str(files[it]) for it in files}}
    }
    fleet.play("site")
    waiting = replace(fleet, zlinux_allow=["destroy_keys"])["web1"]
    assert (fleet.installed(), "would break sites" in seen(waiting, "certificate-not-revoked")) == ([old], True)
    assert (key_files(host), replace(fleet)["web1"]["requests"]) == (["www.key", "www.key~"], waiting["requests"])

    reply = authority.answer(waiting["requests"][0]["pem"])
    files["certificate"].write_text(pem(reply))
    done = replace(fleet, zlinux_allow=["destroy_keys"])["web1"]
    assert (fleet.installed(), key_files(host), fleet.play("site")["web1"]["findings"]) == ([reply], ["www.key"], [])
    for said in ("Ask its CA", f"Serial: {old.serial_number:x}", "Issuer: CN=Test root", "keyCompromise"):
        assert (said in seen(done, "certificate-not-revoked"), said in "".join(controller.shown)) == (True, True)
    assert seen(done, "stolen-key-remains").splitlines()[1:] == [
        f"the file {beside}",
        f"the file {files['import_key']}",
    ]


def test_archives_are_listed_by_the_keys_that_they_hold(fleet, ca, controller):
    fleet.play("site")
    keys, folder = archives.Keys("00", b"", b""), controller.project / "zlinux-backups"
    folder.mkdir()
    told = {
        "dead-main": [fingerprint(ca.issued[0])],
        "web1-other": ["0" * 64],
        "web1-of-1.1.0": None,
        "web2-of-1.1.0": None,
    }
    for name, held in told.items():
        (folder / (name + archives.ENDING)).write_text(archives.sealed({"keys": held} if held else {}, "", keys))
    listed = seen(replace(fleet)["web1"], "stolen-key-remains")
    assert [name for name in told if name in listed] == ["dead-main", "web1-of-1.1.0"]


def test_rollback_does_not_bring_the_stolen_key_back(fleet, ca, controller):
    fleet.play("site")
    replace(fleet)
    answer = controller.task("rollback", {"tokens": [], "certificates": [{"name": "www"}], "to": "last"})
    assert ("was stolen" in " ".join(answer["obstacles"]), fleet.installed()) == (True, ca.issued[1:])


def test_check_mode_says_what_it_would_do_and_does_none_of_it(fleet, ca, host, controller):
    fleet.play("site")
    before, controller.check_mode = host.files("/var"), True
    drift = replace(fleet)["web1"]["drift"]
    assert "replace the key of the certificate 'www', and revoke it" in drift
    assert (host.files("/var"), len(ca.orders), ca.revoked) == (before, 1, {})


@pytest.mark.parametrize(
    ("words", "said"), [([], "Name the certificate"), (["www", "wwww"], "'wwww'"), (["0" * 64], "fingerprint")]
)
def test_name_that_no_host_has_is_refused_before_any_change(fleet, ca, words, said):
    fleet.play("site")
    with pytest.raises(Failed, match=said):
        fleet.play("replace_key", zlinux_replace_keys=words)
    assert len(ca.orders) == 1


def test_check_mode_foretells_the_destruction_of_a_replaced_key(fleet, host, controller):
    fleet.play("site")
    replace(fleet)
    controller.check_mode = True
    result = replace(fleet, zlinux_allow=["destroy_keys"])["web1"]
    assert (result["outcome"], "destroy the key file" in result["drift"][0], len(key_files(host))) == (
        "drifted",
        True,
        2,
    )


def test_renewal_since_the_replacement_does_not_make_the_next_run_replace_the_good_key(fleet, ca):
    fleet.play("site")
    replace(fleet)
    fleet.play("renew_certificate", zlinux_renew_within_days=1000)
    replace(fleet)
    assert (list(ca.revoked), len(ca.issued)) == (ca.issued[:1], 3)


def test_key_that_waited_beside_the_stolen_one_does_not_replace_it(fleet, ca, host):
    fleet.play("site")
    ca.instead["newOrder"] = raising(Problem("rateLimited", "Later", 429))
    fleet.play("renew_certificate", zlinux_renew_within_days=1000, zlinux_renew_new_key=True)
    waiting = host.path("/etc/zlinux-crypto/certificates/www.key~next").read_bytes()
    ca.instead.clear()
    replace(fleet, zlinux_allow=["restart_services", "destroy_keys"])
    assert (key_files(host), host.path("/etc/zlinux-crypto/certificates/www.key").read_bytes() != waiting) == (
        ["www.key"],
        True,
    )


def test_host_does_not_import_a_key_that_another_host_names(shared, ca, controller):
    second = new_key()
    (controller.project / "shared.key").write_text(key_pem(second))
    shared.play("renew_certificate", limit=["web1"], zlinux_renew_within_days=1000, zlinux_renew_new_key=True)
    replace(shared, "www", "shop")
    assert second.public_key() not in [
        shared.installed(name)[number].public_key() for number, name in enumerate(("www", "shop"))
    ]


def test_stolen_key_is_not_imported_under_another_name(shared):
    replace(shared)
    certificates = shared.variables["web1"]["zlinux_certificates"]
    certificates["again"] = certificates["www"]
    with pytest.raises(Failed, match="was stolen"):
        shared.play("site", limit=["web1"])


def test_copies_of_a_key_that_was_destroyed_before_are_listed(fleet, ca, host):
    path = host.write("/etc/tool/key.pem", key_pem(new_key()))
    fleet.variables["web1"]["zlinux_certificates"]["www"].update(remote_src=True, import_key=str(path))
    fleet.play("site")
    fleet.play("renew_certificate", zlinux_renew_within_days=1000, zlinux_renew_new_key=True)
    next(host.path("/etc/zlinux-crypto/certificates").glob("*~*")).unlink()
    assert str(path) in seen(replace(fleet, fingerprint(ca.issued[0]))["web1"], "stolen-key-remains")


def test_key_that_1_1_0_retired_is_known_by_its_fingerprint(fleet, ca, host):
    fleet.play("site")
    fleet.play("renew_certificate", zlinux_renew_within_days=1000, zlinux_renew_new_key=True)
    host.path("/var/lib/zlinux-crypto/certificates/www.json").unlink()
    replace(fleet, fingerprint(ca.issued[0]), zlinux_allow=["destroy_keys"])
    assert key_files(host) == ["www.key"]


def test_nothing_is_revoked_before_other_hosts_endpoints_are_verified(shared, ca):
    shared.variables["web3"]["zlinux_endpoints"] = {"proxy": {"port": 8443}}
    assert ("zlinux_endpoints of web3" in seen(replace(shared)["web1"], "certificate-not-revoked"), ca.revoked) == (
        True,
        {},
    )


def test_host_that_never_had_the_key_refuses_it_later(shared):
    replace(shared)
    shared.variables["web3"]["zlinux_certificates"]["late"] = shared.variables["web1"]["zlinux_certificates"]["www"]
    with pytest.raises(Failed, match="was stolen"):
        shared.play("site", limit=["web3"])


def test_key_of_a_certificate_that_is_no_longer_declared_is_listed(shared):
    shared.variables["web2"]["zlinux_certificates"] = {}
    assert "certificates/shop.key" in seen(replace(shared)["web2"], "stolen-key-remains")


def test_only_the_named_key_is_destroyed(fleet, ca, host):
    fleet.play("site")
    replace(fleet)
    replace(fleet, fingerprint(ca.issued[1]), zlinux_allow=["restart_services", "destroy_keys"])
    spares = host.path("/etc/zlinux-crypto/certificates").glob("*~*")
    assert [each.name for each in spares] == [f"www.key~{fingerprint(ca.issued[0])[:12]}"]


def test_certificate_that_a_tool_got_for_the_stolen_key_is_listed_and_a_wrong_reply_names_the_new_key(fleet, host):
    authority, key = Authority(), new_key()
    files = {
        "import_key": str(host.write("/etc/tool/key.pem", key_pem(key))),
        "certificate": str(host.write("/etc/tool/www.pem", pem(authority.issue(key.public_key())))),
    }
    fleet.variables["web1"]["zlinux_certificates"] = {"www": {"remote_src": True, **files}}
    fleet.play("site")
    request = replace(fleet)["web1"]["requests"][0]["pem"]
    later, reply = authority.issue(key.public_key()), authority.answer(request)
    host.write("/etc/tool/later.pem", pem(later))
    host.write("/etc/tool/www.pem", pem(authority.issue(new_key().public_key())))
    with pytest.raises(Failed, match=fingerprint(reply)[:16]):
        replace(fleet)
    host.write("/etc/tool/www.pem", pem(reply))
    said = seen(replace(fleet)["web1"], "certificate-not-revoked")
    assert ("later.pem, and was never served" in said, f"Serial: {later.serial_number:x}" in said) == (True, True)


def test_replacement_imports_no_key_that_a_second_run_would_take_for_stolen(fleet, ca, host):
    path = host.write("/etc/tool/key.pem", key_pem(new_key()))
    fleet.variables["web1"]["zlinux_certificates"]["www"].update(remote_src=True, import_key=str(path))
    fleet.play("site")
    replace(fleet)
    key, authority = new_key(), Authority()
    authority.clock = lambda: ca.now + DAY
    path.write_text(key_pem(key) + pem(authority.issue(key.public_key())))
    ca.now += 2 * DAY
    assert (replace(fleet)["web1"]["changes"], fleet.installed()) == ([], ca.issued[1:])


def test_nothing_is_revoked_or_destroyed_while_a_port_was_not_probed(fleet, ca, host, monkeypatch):
    fleet.play("site")
    skipped = {"port": 443, "error": "it was not probed, because a login to the token has failed"}
    monkeypatch.setattr(greeting, "greet_all", lambda _places: [skipped])
    result = replace(fleet, zlinux_allow=["restart_services", "destroy_keys"])["web1"]
    assert (ca.revoked, key_files(host)) == ({}, ["www.key", "www.key~"])
    assert "not all ports of web1 were probed" in seen(result, "certificate-not-revoked")
