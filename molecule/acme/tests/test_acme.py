"""In order: first certificates, an adopted site, ARI, a kill, refusals, dns-01, and a renewal under traffic."""

import shutil
import subprocess

import josepy
import pytest
from acme import client, messages
from cryptography import x509

from lab import brownfield, hosts, pebble, under_load
from lab.examples import USER_PIN, failure_flags, web_host
from lab.remote import Host, playbook
from lab.scenario import WORK

HOSTS = {server: Host(f"acme-{server}") for server in brownfield.ROOTS}
APACHE, NGINX = HOSTS.values()
SHARED = under_load.NAMES[0]
ALL_DUE = {"zlinux_renew_within_days": 1000}
testinfra_hosts = ["acme-apache"]
# Plain HTTP leads to HTTPS on both, in the ways that come before most else.
REDIRECTS = {
    "apache": "<VirtualHost *:80>\nServerName any\nServerAlias *\nRedirect / https://elsewhere.example.com/\n"
    "<Location />\nRequire all denied\n</Location>\n</VirtualHost>\n",
    "nginx": "server { listen 80; server_name .example.com; return 301 https://$host$request_uri; }\n",
}


@pytest.fixture(scope="module")
def ca():
    shutil.rmtree(WORK, ignore_errors=True)
    WORK.mkdir(parents=True)
    started = pebble.Pebble("acme-ca", WORK)
    for server, host in HOSTS.items():
        host.write(f"{brownfield.ROOTS[server]}/sites-enabled/000-a.conf", REDIRECTS[server])
        host.write("/tmp/root.pem", started.root + "\n")
        host.sh(f"systemctl reload {brownfield.UNITS[server]}")
        host.sh(f"cd /var/www/html; echo small >small.txt; truncate -s {under_load.LARGE} large.bin")
    # Behind this name are both hosts, and the CA's requests all reach one of them.
    started.point(SHARED, NGINX)
    started.point("shop.example.com", APACHE)
    yield started
    hosts.remove("acme-ca")


def declared(ca, server, names=(SHARED,), **more):
    certificates = {"www": {"token": "main", "key": "ec-p256", "names": list(names), "issuer": "acme"}}
    sites = {"www": {"certificate": "www", "document_root": "/var/www/html", "expect": "token"}}
    if server == "apache":
        certificates["shop"] = {"token": "main", "key": "rsa-2048", "names": ["shop.example.com"], "issuer": "acme"}
        sites["shop"] = {"adopt": True, "certificate": "shop", "expect": "token"}
    variables = {"zlinux_tokens": web_host()["zlinux_tokens"], "zlinux_certificates": certificates}
    return {**ca.variables, **variables, f"zlinux_{server}_sites": sites, "zlinux_canary_size": 0, **more}


def run(ca, book, *words, servers=HOSTS, environment=None, **more):
    inventory = {host.name: declared(ca, server, **more) for server, host in HOSTS.items()}
    limit = "--limit=" + ",".join(HOSTS[server].name for server in servers)
    return playbook(WORK, inventory, f"zlinux.crypto.{book}", limit, *words, **(environment or {}))


def validated(host, name=SHARED):
    """What curl gets, with only the CA's root to trust."""
    fetching = (
        f"curl -sS --cacert /tmp/root.pem --resolve {name}:443:127.0.0.1 -o /dev/null -w '%{{certs}}' https://{name}/"
    )
    return x509.load_pem_x509_certificate(host.sh(fetching).encode())


def leftovers():
    return [
        host.sh("grep -rlE 'acme-(challenge|answers)' /etc/apache2 /etc/nginx /etc/zlinux-crypto 2>/dev/null || true")
        for host in HOSTS.values()
    ]


def test_check_mode_orders_nothing_and_one_run_serves_every_certificate(ca):
    theirs = NGINX.sh("cat /etc/nginx/sites-enabled/000-a.conf /etc/nginx/sites-enabled/default")
    checked = run(ca, "site", "--check")
    assert "have the CA issue the certificate 'shop'" in checked.host(APACHE.name)["drift"]
    assert (checked.status, ca.orders, (WORK / "zlinux-acme-account.pem").exists()) == (0, 0, False)

    done = run(ca, "site", "-vvv")
    assert (done.status, ca.orders, leftovers()) == (0, 3, ["", ""])
    for result in done.report["hosts"]:
        assert {each["verdict"] for each in result["endpoints"]} == {"token"}
        assert not [each for each in result["findings"] if each["id"].startswith(("cert", "chain", "change"))]
    assert len({validated(APACHE), validated(NGINX), validated(APACHE, "shop.example.com")}) == 3
    assert NGINX.sh("cat /etc/nginx/sites-enabled/000-a.conf /etc/nginx/sites-enabled/default") == theirs
    assert APACHE.sh("curl -sk -o /dev/null -w '%{http_code}' https://localhost/admin/") == "403"
    account = WORK / "zlinux-acme-account.pem"
    assert account.stat().st_mode & 0o777 == 0o600
    assert not [each for each in (USER_PIN, pebble.EAB_KEY, account.read_text().split("\n")[1]) if each in done.output]


@pytest.mark.slow
def test_rerun_orders_nothing(ca):
    for book in ("site", "renew_certificate"):
        assert {each["outcome"] for each in run(ca, book).report["hosts"]} == {"unchanged"}
    assert ca.orders == 3


@pytest.mark.slow
def test_cas_suggestion_decides_the_finding_and_the_renewal(ca):
    """Pebble suggests a time in the past for what was revoked."""
    before, key = validated(NGINX), josepy.JWK.load((WORK / "zlinux-acme-account.pem").read_bytes())
    network = client.ClientNetwork(key, alg=josepy.ES256, verify_ssl=str(WORK / "api.pem"))
    session = client.ClientV2(client.ClientV2.get_directory(ca.variables["zlinux_acme_directory"], network), network)
    for step in (
        lambda: session.query_registration(messages.RegistrationResource(body=messages.Registration())),
        lambda: session.revoke(before, 0),
    ):
        for _try in range(20):
            try:
                step()
                break
            except messages.Error as error:
                if error.code != "badNonce":
                    raise
    assert "certificate-expiring" in run(ca, "verify", servers=["nginx"]).findings()
    assert run(ca, "site", servers=["nginx"], zlinux_renew_within_days=3).status == 0
    assert validated(NGINX) == before

    (WORK / "pw").write_text("pw")
    encrypt = ["ansible-vault", "encrypt", "--vault-password-file=pw", "--output=vaulted", "zlinux-acme-account.pem"]
    subprocess.run(encrypt, cwd=WORK, input=b"", capture_output=True, check=True)
    vaulted = {"servers": ["nginx"], "zlinux_acme_account_key": "vaulted"}
    assert "no password of this run opens it" in run(ca, "site", **vaulted).failure
    renewed = run(ca, "site", "--vault-password-file=pw", **vaulted)
    assert (renewed.status, ca.orders, "certificate-expiring" in renewed.findings()) == (0, 4, False)
    assert f"confirm that www serves the serial {validated(NGINX).serial_number:x}" in renewed.host()["changes"]
    assert validated(NGINX).public_key() == before.public_key()


@pytest.mark.slow
def test_refusal_leaves_the_old_certificate_serving_with_the_cas_reason(ca):
    before = validated(NGINX)
    for name, reason in ((pebble.BLOCKED, "rejectedIdentifier"), ("nowhere.example.com", "nowhere.example.com: ")):
        refused = run(ca, "site", servers=["nginx"], names=(SHARED, name))
        assert (refused.status, reason in refused.findings()["certificate-not-issued"]["seen"]) == (2, True)
        assert (validated(NGINX), leftovers(), "put-back" in refused.findings()) == (before, ["", ""], False)
    assert run(ca, "site", servers=["nginx"]).status == 0


@pytest.mark.slow
def test_dns_order_that_is_killed_goes_on_and_its_records_are_removed(ca):
    before, orders = validated(NGINX), ca.orders
    by_dns = {"zlinux_acme_challenge": "dns-01", "servers": ["nginx"], "names": (SHARED, "*.s0.example.com")}
    killing = "- local_action: ansible.builtin.command pkill -KILL -f playbook.*limit=acme-nginx.*forks=7\n"
    (WORK / "kill.yml").write_text((WORK / "set.yml").read_text() + killing)
    # With an environment of its own it is no fork of the warm Ansible, and so has its own command line.
    killed = run(ca, "site", "--forks=7", environment={"NO_COLOR": "1"}, zlinux_acme_dns_add="kill.yml", **by_dns)
    assert killed.status == -9
    assert (ca.orders, validated(NGINX)) == (orders + 1, before)
    assert run(ca, "site", **by_dns).status == 0
    assert (ca.orders, validated(NGINX, "a.s0.example.com") != before) == (orders + 1, True)
    assert ca.host.sh("tail -n 2 /tmp/dns.log").split() == ["clear", "clear"]
    assert run(ca, "site", **by_dns).host()["outcome"] == "unchanged"
    assert run(ca, "site", servers=["nginx"]).status == 0


@pytest.mark.slow
def test_one_run_renews_one_certificate_and_moves_a_serving_site_to_a_new_one(ca):
    before, variables = validated(APACHE, "shop.example.com"), declared(ca, "apache", **ALL_DUE)
    variables["zlinux_certificates"]["next"] = variables["zlinux_certificates"].pop("www")
    variables["zlinux_apache_sites"]["www"]["certificate"] = "next"
    inventory = {APACHE.name: {**variables, "zlinux_renew_new_key": True}, NGINX.name: declared(ca, "nginx")}
    key = validated(APACHE).public_key()
    assert playbook(WORK, inventory, "zlinux.crypto.site", f"--limit={APACHE.name}").status == 0
    assert validated(APACHE).public_key() != key
    assert validated(APACHE, "shop.example.com").public_key() != before.public_key()
    assert run(ca, "site", servers=["apache"]).status == 0


@pytest.mark.slow
@pytest.mark.parametrize("server", HOSTS)
def test_renewal_with_new_keys_under_traffic_fails_no_request(ca, server):
    host = HOSTS[server]
    before = validated(host)
    with under_load.load(host, [SHARED]) as figures:
        renewed = run(ca, "renew_certificate", servers=[server], zlinux_renew_new_key=True, **ALL_DUE)
    assert (renewed.status, figures["failed"], figures["errors"], figures["download_whole"]) == (0, 0, [], True)
    assert validated(host).public_key() != before.public_key()
    assert (leftovers(), failure_flags(host)) == (["", ""], set())


@pytest.mark.slow
def test_stolen_key_is_replaced_under_traffic_and_pebble_confirms_the_revocation(ca):
    stolen, other = validated(NGINX), validated(APACHE)
    inventory = {host.name: declared(ca, server) for server, host in HOSTS.items()}
    inventory[NGINX.name].update(zlinux_replace_keys=["www"], zlinux_allow=["restart_services", "destroy_keys"])
    with under_load.load(NGINX, [SHARED]) as figures:
        replaced = playbook(WORK, inventory, "zlinux.crypto.replace_key")
    assert (replaced.status, figures["failed"], figures["errors"], figures["download_whole"]) == (0, 0, [], True)
    assert (validated(NGINX).public_key() != stolen.public_key(), validated(APACHE)) == (True, other)
    said = [ca.status_of(each.serial_number) for each in (stolen, other, validated(NGINX))]
    assert [(each["Status"], each.get("Reason")) for each in said] == [("Revoked", 1), ("Valid", None), ("Valid", None)]
    assert {each["outcome"] for each in playbook(WORK, inventory, "zlinux.crypto.replace_key").report["hosts"]} == {
        "unchanged"
    }
