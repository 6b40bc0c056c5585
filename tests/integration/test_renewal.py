"""Renewing certificates under a running httpd."""

import pytest
from cryptography import x509

from lab import runs, snapshots
from lab.authority import Authority, key_pem, new_key, pem
from lab.examples import certificate, pkcs11_tool, private_keys, rollback_options, served, web_host
from lab.remote import playbook
from lab.runs import by_modules, by_playbook

ALWAYS = {"zlinux_renew_within_days": 400}
PLACES = ["soft", *(pytest.param(place, marks=pytest.mark.slow) for place in ("softhsm", None))]


def declared(kind, **changes):
    variables = web_host(kind or "soft", "ec-p256")
    if kind is None:
        del variables["zlinux_tokens"], variables["zlinux_certificates"]["www"]["token"]
        del variables["zlinux_apache_sites"]["shop"]["expect"]
    variables["zlinux_certificates"]["www"].update(changes)
    return variables


def renew(host, work, variables, **more):
    return playbook(work, {host.name: {**variables, **more}}, "zlinux.crypto.renew_certificate")


def keys(host, kind):
    names = private_keys(host, kind) if kind else host.sh("cd /etc/zlinux-crypto/certificates; ls www.key*").split()
    return sorted(name.replace(".key", "") for name in names)


def copies(host, kind):
    """The certificate in its file and, if there is a token, as OpenSC reads it from there."""
    texts = [host.sh("cat /etc/zlinux-crypto/certificates/www.crt")]
    if kind:
        pkcs11_tool(host, kind, "--read-object --type cert --label www -o /tmp/lab/held.der", pin=None)
        texts.append(host.sh("openssl x509 -inform der -in /tmp/lab/held.der"))
    return {served(host, pem=text) for text in texts}


@pytest.mark.parametrize("kind", PLACES)
def test_same_key_then_a_new_key_then_back(shared_host, tmp_path, kind):
    host, way = shared_host, by_playbook if kind == "soft" else by_modules
    snapshots.converged(host, declared(kind))
    first, wishes = served(host), {"certificates": [certificate(kind)]}
    assert not host.converge("certificate_renewal", **wishes)["changed"]
    assert host.converge("certificate_renewal", check=True, within_days=400, new_key=True, **wishes)["changed"]
    assert (keys(host, kind), served(host)) == (["www"], first)

    host.converge("certificate_renewal", within_days=400, **wishes)
    second = served(host)
    assert (second != first, second.public_key(), copies(host, kind)) == (True, first.public_key(), {second})
    confirmed = host.converge("certificate_confirmation", **wishes)["served"]
    assert confirmed == {"www": {"shop": f"{second.serial_number:x}"}}

    renewed = way(host, tmp_path, "renew_certificate", {**declared(kind), **ALWAYS, "zlinux_renew_new_key": True})
    third = served(host)
    assert (third.public_key() != first.public_key(), copies(host, kind)) == (True, {third})
    assert renewed["endpoints"][0]["certificate"]["serial"] == f"{third.serial_number:x}"
    assert [name[:4] for name in keys(host, kind)] == ["www", "www~"]
    assert way(host, tmp_path, "site", declared(kind), check=True)["outcome"] == "in-sync"

    host.converge("rollback", **rollback_options(kind))
    assert (served(host), copies(host, kind), len(keys(host, kind))) == (second, {second}, 2)


@pytest.mark.slow
def test_new_key_through_a_ca_and_the_old_one_destroyed(host, tmp_path):
    authority, request = Authority(), tmp_path / "zlinux-requests" / f"{host.name}-www.csr"
    variables = declared("soft", issuer="ca", certificate="www.pem")
    host.site(tmp_path, variables, "--skip-tags=verify")
    (tmp_path / "www.pem").write_text(pem(authority.answer(request.read_text(), days=10), authority.certificate))
    by_modules(host, tmp_path, "site", variables)
    old = served(host)

    variables["zlinux_certificates"]["www"]["key"] = "rsa-2048"
    wishes = {"zlinux_renew_new_key": True, "zlinux_renew_destroy_old_key": True}
    run = renew(host, tmp_path, variables, **wishes)
    assert "the CA's answer" in run.findings()["change-pending"]["seen"]
    assert (served(host), keys(host, "soft")) == (old, ["www", "www~next"])
    assert x509.load_pem_x509_csr(request.read_bytes()).public_key().key_size == 2048
    assert renew(host, tmp_path, variables, **wishes).host()["outcome"] == "unchanged"

    (tmp_path / "www.pem").write_text(pem(authority.issue(new_key().public_key())))
    assert "None of the supplied certificates" in runs.failure(host, tmp_path, "renew_certificate", variables | wishes)
    answer = authority.answer(request.read_text())
    (tmp_path / "www.pem").write_text(pem(authority.certificate, answer))
    by_modules(host, tmp_path, "renew_certificate", variables | wishes)
    assert (served(host), copies(host, "soft"), keys(host, "soft")) == (answer, {answer}, ["www"])

    left = host.converge("rollback", **rollback_options())
    assert "key of its earlier certificate is gone" in left["obstacles"][0]
    assert served(host) == answer


@pytest.mark.slow
@pytest.mark.parametrize("signal_first", ["", "ExecReload=/usr/sbin/apachectl graceful\n"])
def test_old_key_and_certificate_serve_again_if_the_new_ones_fail(shared_host, tmp_path, signal_first):
    host = shared_host
    snapshots.converged(host, declared("soft"))
    old = served(host)
    host.sh("cp /etc/zlinux-crypto/apache/shop.crt /run/lab-old.crt")
    picky = "ExecReload=/usr/bin/cmp /run/lab-old.crt /etc/zlinux-crypto/apache/shop.crt"
    reloading = f"[Service]\nExecReload=\n{signal_first}{picky}\nExecReload=/usr/sbin/apachectl graceful\n"
    host.write("/etc/systemd/system/apache2.service.d/zz-picky.conf", reloading)
    host.sh("systemctl daemon-reload")
    master = host.sh("systemctl show -p MainPID apache2")
    run = renew(
        host, tmp_path, declared("soft"), zlinux_renew_new_key=True, zlinux_renew_destroy_old_key=True, **ALWAYS
    )
    assert (run.status, run.host()["outcome"]) == (2, "restored")
    assert (served(host), copies(host, "soft"), keys(host, "soft")) == (old, {old}, ["www", "www~next"])
    assert (host.sh("systemctl show -p MainPID apache2"), host.failed_handshakes()) == (master, 0)


@pytest.mark.slow
def test_old_key_stays_while_a_service_of_someone_else_serves_it(host):
    key, wishes = new_key(), {"certificates": [certificate(None)]}
    host.converge("pkcs11_certificate", certificates=[certificate(None, import_pem=key_pem(key))])
    start = (
        "systemd-run --unit lab-other --working-directory /etc/zlinux-crypto/certificates "
        "openssl s_server -www -accept 8443 -cert www.crt -key www.key; until ss -ltn | grep -q 8443; do sleep .1; done"
    )
    host.sh(start)
    host.converge("certificate_renewal", within_days=400, new_key=True, **wishes)
    wishes.update(destroy_old_key=True, endpoints=[{"name": "other", "certificate": "www", "port": 8443}])
    assert "other to serve" in host.converge("certificate_confirmation", **wishes)["pending"][0]["waits_for"]
    assert len(keys(host, None)) == 2
    host.sh("systemctl stop lab-other; " + start)
    assert not host.converge("certificate_confirmation", **wishes)["pending"]
    assert keys(host, None) == ["www"]
