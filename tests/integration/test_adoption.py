"""Other people's virtual hosts on real httpd: what is refused, what is left alone, and the key files that go."""

import re

import pytest
import yaml

from lab import brownfield, runs, servers, snapshots
from lab.authority import Authority, key_pem, new_key, pem
from lab.examples import (
    PKCSCONF_STEPS,
    certificate,
    failure_flags,
    managed_files,
    private_keys,
    served,
    token,
    web_host,
)
from lab.remote import playbook
from lab.runs import by_modules, by_playbook

KEYS = brownfield.KEYS
SNIPPET = "/etc/apache2/snippets/wildcard.conf"


@pytest.fixture
def theirs(host):
    brownfield.install(host, "apache")
    return host


def adopting(name, key, **more):
    declared = {
        "token": "main",
        "remote_src": True,
        "import_key": f"{KEYS}/{key}.key",
        "certificate": f"{KEYS}/{key}.crt",
    }
    site = {"adopt": True, "server_name": f"{name}.example.com", "certificate": "www", "expect": "token"}
    return web_host(zlinux_certificates={"www": {**declared, **more}}, zlinux_apache_sites={name: site})


def test_discovery_lists_unknown_servers_by_port_and_keeps_off_excluded_ones(host, tmp_path):
    key = new_key()
    host.write("/tmp/lab/old.pem", key_pem(key) + pem(Authority().issue(key.public_key(), days=19)))
    for port in (9443, 9444):
        serving = f"openssl s_server -accept {port} -cert /tmp/lab/old.pem -www -state"
        host.sh(f"systemd-run --unit=lab-on{port} --collect -p StandardError=file:/tmp/lab/{port}.log {serving}")
        servers.wait_for_port(host, port)
    assert host.verify(tmp_path, {}).host()["status"] == "warn"
    declared = {"zlinux_discover_exclude_ports": [9444], "zlinux_tokens": {"bank": {"type": "soft"}}}
    run = playbook(tmp_path, {host.name: declared}, "zlinux.crypto.discover")
    (found,) = run.host()["discovery"]["listeners"]
    assert (run.status, found["port"], found["process"], found["unit"]) == (0, 9443, "openssl", "lab-on9443.service")
    assert "certificate-expiring" in run.findings()
    assert (bool(host.sh("cat /tmp/lab/9443.log")), host.sh("cat /tmp/lab/9444.log")) == (True, "")
    proposed = yaml.safe_load((run.report_folder / f"host_vars/{host.name}.yml").read_text())
    assert proposed == {"zlinux_endpoints": {"lab-on9443-9443": {"port": 9443}}}


@pytest.mark.slow
@pytest.mark.parametrize("as_advised_by", ["today", "1.1.0"])
def test_shared_lines_are_refused_with_what_to_write_by_hand_which_then_verifies(theirs, tmp_path, as_advised_by):
    files, seen = brownfield.files(theirs, "apache"), brownfield.responses(theirs)
    declared = adopting("blog", "wildcard")
    refusal = theirs.site(tmp_path, declared).failure
    assert re.search(
        rf"{SNIPPET}:2 cannot be edited, because the virtual host at \S+020-more.conf:6 shares it", refusal
    )
    assert brownfield.files(theirs, "apache") == files
    lines = "SSLEngine on\nSSLCertificateFile /etc/zlinux-crypto/certificates/www.crt\n"
    lines += "SSLCertificateKeyFile pkcs11:token=main;object=www;type=private\n"
    if as_advised_by == "today":
        declared["zlinux_apache_sites"]["blog"]["include_only"] = True
        lines = f"SSLEngine on\n{refusal.splitlines()[-1]}\n"
    by_modules(
        theirs, tmp_path, "site", declared if as_advised_by == "today" else {**declared, "zlinux_apache_sites": {}}
    )
    path = "/etc/apache2/sites-available/020-more.conf"
    theirs.write(path, theirs.sh(f"cat {path}").replace("Include snippets/wildcard.conf\n", lines, 1))
    theirs.sh("systemctl reload apache2" if as_advised_by == "today" else ":")
    by_hand = brownfield.files(theirs, "apache")
    assert by_modules(theirs, tmp_path, "site", declared)["endpoints"][0]["verdict"] == "token"
    assert (brownfield.files(theirs, "apache"), brownfield.responses(theirs)) == (by_hand, seen)
    assert "written by hand" in runs.failure(theirs, tmp_path, "site", {**declared, "zlinux_apache_sites": {}})

    del declared["zlinux_certificates"]["www"]["import_key"], declared["zlinux_certificates"]["www"]["certificate"]
    declared["zlinux_certificates"]["www"]["issuer"] = "self"
    renewing = {**declared, "zlinux_renew_new_key": True, "zlinux_renew_within_days": 1000}
    renewed = by_modules(theirs, tmp_path, "renew_certificate", renewing)
    assert brownfield.files(theirs, "apache") == by_hand
    verb = "reload" if as_advised_by == "today" else "restart"
    assert any(each.endswith(f"and {verb} apache2.service") for each in renewed["changes"])


@pytest.mark.slow
def test_key_file_goes_only_once_nothing_needs_it_and_erasing_its_copy_ends_rollback(theirs, tmp_path):
    declared = adopting("shop", "shop", chain=f"{KEYS}/chain.pem", remove_key_file=True)
    files, seen = brownfield.files(theirs, "apache"), brownfield.responses(theirs)
    theirs.write("/etc/apache2/mail.cf", f"# {KEYS}/shop.key\nkey_file = {KEYS}/shop.key\n")
    assert "remove the key from" in " ".join(theirs.site(tmp_path, declared, "--check").output.split())
    waiting = theirs.site(tmp_path, declared)
    assert "to stop using it: /etc/apache2/mail.cf:2." in waiting.findings()["change-pending"]["seen"]
    assert f"{KEYS}/shop.key" in waiting.findings()["key-file-remains"]["seen"]

    theirs.sh("rm /etc/apache2/mail.cf")
    first = {theirs.name: {**declared, "zlinux_rollback_to": "first"}}
    assert "key-file-kept" in theirs.site(tmp_path, declared).findings()
    for words in (["--check"], []):
        undone = playbook(tmp_path, first, "zlinux.crypto.rollback", *words)
        assert (undone.status, "not-rolled-back" in undone.findings()) == (0, False)
    assert f"bring back {KEYS}/shop.key" in undone.host()["undone"]
    assert (brownfield.files(theirs, "apache"), brownfield.responses(theirs)) == (files, seen)

    removed = theirs.site(tmp_path, {**declared, "zlinux_key_file_days": 0, "zlinux_remove_key_files_again": ["www"]})
    assert (removed.host()["status"], theirs.run(f"ls {KEYS}/shop.key").returncode) == ("pass", 2)
    assert theirs.sh("grep -l '\"on_request\": true' /var/lib/zlinux-crypto/backups/*/*/backup.json")
    theirs.sh(f"rm {KEYS}/shop.crt {KEYS}/chain.pem")
    assert theirs.site(tmp_path, declared).host()["outcome"] == "unchanged"
    undone = playbook(tmp_path, first, "zlinux.crypto.rollback")
    assert f"no longer in {KEYS}/shop.key" in undone.findings()["not-rolled-back"]["seen"]
    assert "is not valid, so nothing was changed" in runs.failure(
        theirs, tmp_path, "site", {**declared, "zlinux_apache_sites": {}}
    )
    assert brownfield.responses(theirs) == seen


@pytest.mark.slow
def test_adopted_site_renews_by_a_reload_and_a_bare_certificate_keeps_its_chain(theirs, tmp_path):
    files, issuing = brownfield.files(theirs, "apache"), Authority("Next CA", Authority())
    own_key = {"zlinux_apache_sites": {"shop": {"adopt": True, "adopt_ciphers": True}}}
    assert [each[:6] for each in by_modules(theirs, tmp_path, "site", own_key)["changes"]] == ["reload"]
    assert theirs.sh("grep -ac 'shop.key\\|SSLHonorCipherOrder' /etc/apache2/sites-available/010-shop.conf") == "2"
    declared = adopting("shop", "shop", chain=f"{KEYS}/chain.pem")
    by_modules(theirs, tmp_path, "site", declared)
    for book, with_chain in (("renew_certificate", True), ("renew_certificate", False), ("site", False)):
        key = new_key() if book != "site" else key  # noqa: F821
        issued = issuing.issue(key.public_key())
        theirs.write(f"{KEYS}/../next.pem", key_pem(key) + pem(issued, *[issuing.certificate] * with_chain))
        declared["zlinux_certificates"]["www"] = {
            "token": "main",
            "remote_src": True,
            "import_key": "/etc/ssl/next.pem",
        }
        way = by_playbook if with_chain else by_modules
        assert "restart" not in str(way(theirs, tmp_path, book, declared)["changes"])
        assert brownfield.responses(theirs)["shop.example.com"] == pem(issued, issuing.certificate)
    declared["zlinux_apache_sites"]["shop"]["state"] = "absent"
    by_modules(theirs, tmp_path, "site", declared)
    assert brownfield.files(theirs, "apache") == files


def test_own_site_takes_directives_and_two_certificates_and_outlives_a2enmod(host, tmp_path):
    declared = web_host()
    declared["zlinux_certificates"]["ec"] = {"token": "main", "key": "ec-p256", "names": ["shop.example.com"]}
    site = declared["zlinux_apache_sites"]["shop"]
    site.update(second_certificate="ec", directives="<Location /admin/>\r\n  Require all denied\r\n</Location>\r\n")
    probed = host.site(tmp_path, declared).host()["endpoints"]
    assert [(each["name"], each["certificate"]["key"], each["verdict"]) for each in probed] == [
        ("shop", "rsa-2048", "token"),
        ("shop/ec", "ec-p256", "token"),
    ]
    assert host.sh("curl -sko /dev/null -w '%{http_code}' https://localhost/admin/") == "403"
    before = managed_files(host)
    site["directives"] = ["Heder set X y"]
    assert "nothing was changed: " in (failure := runs.failure(host, tmp_path, "site", declared))
    assert ("Invalid command 'Heder'" in failure, managed_files(host)) == (True, before)
    host.sh("a2enmod -q ssl; systemctl reload apache2; systemctl restart apache2")
    assert host.failed_handshakes() == 0


@pytest.mark.parametrize("kind", ["soft", pytest.param("softhsm", marks=pytest.mark.slow)])
def test_retiring_a_site_its_key_and_its_token(shared_host, kind, tmp_path):
    host, declared = shared_host, web_host(kind, key="ec-p256")
    way = by_playbook if kind == "soft" else by_modules
    snapshots.converged(host, declared)
    key, forgotten = served(host).public_key(), host.verify(tmp_path, {}).host()["findings"]
    assert {each["subject"] for each in forgotten if each["id"] == "no-longer-declared"} == {
        "apache2.service",
        "www",
        "main",
    }

    gone = {"zlinux_certificates": {"www": {"token": "main", "state": "absent"}}, "zlinux_allow": ["destroy_keys"]}
    gone["zlinux_tokens"] = declared["zlinux_tokens"]
    assert "still serve from it: apache2.service" in runs.failure(host, tmp_path, "site", gone)
    assert served(host).public_key() == key

    gone.update(zlinux_apache_sites={}, zlinux_allow=["restart_services", "destroy_keys"])
    gone["zlinux_tokens"] = {"main": {"type": kind, "state": "absent"}}
    assert way(host, tmp_path, "site", gone, check=True)["outcome"] == "drifted"
    run = host.site(tmp_path, gone)
    assert (run.status, run.host()["tokens"], list(run.findings())) == (0, [], ["nothing-to-probe"])
    assert not host.sh("ss -Hltn sport 443; find /etc/zlinux-crypto /var/lib/zlinux-crypto/services -type f")
    assert way(host, tmp_path, "site", gone)["outcome"] == "unchanged"

    restoring = {"zlinux_tokens": declared["zlinux_tokens"], "zlinux_restore_backups": {"main": "latest"}}
    way(host, tmp_path, "restore_token", restoring)
    by_modules(host, tmp_path, "site", declared)
    assert served(host).public_key() == key
    assert not failure_flags(host)


def test_nothing_is_destroyed_that_was_not_clearly_meant(host):
    for step in PKCSCONF_STEPS:
        host.sh(step)
    consent, by_type = {"allow": ["destroy_keys"]}, {"name": "old", "type": "soft"}
    assert "never used the soft token 'main'" in host.refusal("retirement", tokens=[by_type], **consent)
    host.converge("pkcs11_token", tokens=[token()])
    host.converge("pkcs11_certificate", certificates=[certificate(), certificate(None, name="plain")])
    kept = [{"name": "main", "type": "soft"}]
    assert "also declared as main" in host.refusal("retirement", tokens=[by_type], kept_tokens=kept, **consent)
    assert "Keep `token` in its declaration" in host.refusal("retirement", certificates=[{"name": "www"}], **consent)
    assert private_keys(host, "soft") == ["www"]

    in_file = "/etc/zlinux-crypto/certificates/plain.key"
    key = host.sh(f"cat {in_file}")
    assert host.converge("retirement", certificates=[{"name": "plain"}])["pending"]
    host.converge("retirement", certificates=[{"name": "plain"}], **consent)
    assert host.sh(f"test ! -e {in_file}; cat /var/lib/zlinux-crypto/retired/*/plain.key") == key
