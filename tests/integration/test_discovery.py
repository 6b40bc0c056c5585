"""`discover` on healthy hosts that others have configured: each listener and key is accounted for, and truly."""

import re

import pytest
import yaml

from lab import servers, stand_ins
from lab.authority import Authority, key_pem, new_key, pem
from lab.examples import served, web_host
from lab.remote import playbook

KEYS, IHS = "/tmp/lab", "/opt/IBM/HTTPServer"
AUTHORITY = Authority()
INSTALL = "DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends {} </dev/null"


@pytest.fixture(scope="module")
def shared_host(start_host):
    return start_host("host", "debian13-web")


def issue(host, stem, name, spec="ec-p256"):
    key = new_key(spec)
    leaf = AUTHORITY.issue(key.public_key(), name)
    host.write(f"{KEYS}/{stem}.crt", pem(leaf, AUTHORITY.certificate))
    host.write(f"{KEYS}/{stem}.key", key_pem(key))
    return leaf


def block(listen, name, stem, more=""):
    keys = f"ssl_certificate {KEYS}/{stem}.crt; ssl_certificate_key {KEYS}/{stem}.key;"
    return f"server {{ listen {listen}; server_name {name}; {keys} {more} }}"


def pair(stem):
    return f"SSLCertificateFile {KEYS}/{stem}.crt\nSSLCertificateKeyFile {KEYS}/{stem}.key"


def serve(host, unit, *lines):
    host.write(f"/etc/{unit}/sites-enabled/theirs.conf", "\n".join(lines) + "\n")
    host.sh(f"{'a2enmod -q ssl;' * (unit == 'apache2')} systemctl restart {unit}")


class Discovery:
    def __init__(self, host, work):
        self.host, self.work = host, work
        run = playbook(work, {host.name: {}}, "zlinux.crypto.discover")
        assert (run.status, "endpoint-down" in run.findings()) == (0, False)
        written = (run.report_folder / f"host_vars/{host.name}.yml").read_text()
        print(written)
        self.result, self.variables = run.host(), yaml.safe_load(written) or {}
        self.text, self.endpoints = re.sub(r"\s*\n *# ", " ", written), self.variables.get("zlinux_endpoints", {})

    def sites(self, role):
        return {
            (each["port"], each.get("server_name")): each for each in self.variables[f"zlinux_{role}_sites"].values()
        }

    def key_of(self, site):
        return self.variables["zlinux_certificates"][site["certificate"]]

    def require_working_as_written(self):
        """The run itself restores the server if clients would see a difference."""
        declared = {**self.variables, "zlinux_tokens": web_host()["zlinux_tokens"]}
        run = self.host.site(self.work, declared)
        adopted = [each for each in run.host()["endpoints"] if each["name"] not in self.endpoints]
        assert (run.status, {each["verdict"] for each in adopted}) == (0, {"token"})
        assert self.host.site(self.work, declared).host()["outcome"] == "unchanged"


def test_nginx_servers_are_reached_as_nginx_chooses_them_and_however_they_listen(shared_host, tmp_path):
    host = shared_host
    host.reset("nginx")
    host.sh("sed '/^::1/s/localhost //' /etc/hosts >/tmp/lab/hosts; cat /tmp/lab/hosts >/etc/hosts")
    for stem, name in (("any", "*.example.com"), ("eu", "*.eu.example.com"), ("users", "u7.example.org")):
        issue(host, stem, name)
    serve(
        host,
        "nginx",
        "server { listen 443 ssl default_server; ssl_reject_handshake on; }",
        block("443 ssl", "www.example.com", "any"),
        block("443 ssl", "*.example.com", "any"),
        block("[::]:443 ssl", "*.eu.example.com", "eu", "listen 443 ssl;"),
        block("443 ssl", r"~^u\d+\.example\.org$", "users"),
        block("443 ssl", r"~^v\d+\.example\.org$", "any"),
        block("443 ssl", "www.example.com", "any"),
        block("8443 ssl proxy_protocol", "lb.example.com", "any"),
        block("[::]:9443 ssl", "six.example.com", "any", f"proxy_ssl_certificate_key {KEYS}/eu.key;"),
    )
    found = Discovery(host, tmp_path)
    sites = found.sites("nginx")
    assert {place: found.key_of(each)["import_key"].split("/")[-1] for place, each in sites.items()} == {
        (443, "www.example.com"): "any.key",
        (443, "any-name.example.com"): "any.key",
        (443, "www.eu.example.com"): "eu.key",
        (443, "u7.example.org"): "users.key",
        (8443, "lb.example.com"): "any.key",
        (9443, "six.example.com"): "any.key",
    }
    assert (sites[8443, "lb.example.com"]["preamble"], sites[9443, "six.example.com"]["address"]) == (
        "proxy_protocol",
        "::1",
    )
    assert [place for place, each in sites.items() if "address" in each] == [(9443, "six.example.com")]
    for said in (
        r"theirs.conf:1\) is left out. It rejects every handshake",
        r"theirs.conf:6\) is left out. No name is known that its regular expressions match",
        r"theirs.conf:7\) is left out. No client reaches it, because the virtual host at \S+:2 answers",
        r"The key /tmp/lab/eu.key \(\S+:9\): The server logs in to its backends",
        r"Gain: none in speed, since the host has no card",
    ):
        assert re.search(said, found.text)
    assert [each["port"] for each in found.result["discovery"]["other_ports"]] == [80]
    found.require_working_as_written()


def test_httpd_is_read_with_what_it_overrides_inherits_and_tells_a_password_program(host, tmp_path):
    for stem in ("old", "shop", "all", "idm", "client"):
        issue(host, stem, f"{stem}.example.com")
    host.write(f"{KEYS}/ask", f'#!/bin/sh\ncat "{KEYS}/password-$1"\n')
    host.sh(
        f"cd {KEYS}; chmod +x ask; echo sesame11 >password-idm.example.com:7443\n"
        "cat client.crt client.key >client.pem\n"
        "openssl pkey -in idm.key -aes256 -passout pass:sesame11 -out locked; mv locked idm.key"
    )
    serve(
        host,
        "apache2",
        *("ServerName idm.example.com", f"SSLPassPhraseDialog exec:{KEYS}/ask", pair("all")),
        *("Listen 8443 https", "Listen 7443", f"SSLProxyMachineCertificateFile {KEYS}/client.pem"),
        *("<VirtualHost *:443>", "ServerName shop.example.com", "SSLEngine on", pair("old"), pair("shop")),
        *("SSLVerifyClient require", f"SSLCACertificateFile {KEYS}/client.crt", "</VirtualHost>"),
        *("<VirtualHost *:8443>", "ServerName all.example.com", "</VirtualHost>"),
        *("<VirtualHost _default_:7443>", "SSLEngine on", pair("idm"), "</VirtualHost>"),
    )
    found = Discovery(host, tmp_path)
    sites = found.sites("apache")
    keys = {port: found.key_of(each) for (port, _name), each in sites.items()}
    assert {port: each["import_key"].split("/")[-1] for port, each in keys.items()} == {
        443: "shop.key",
        8443: "all.key",
        7443: "idm.key",
    }
    assert not any("second_certificate" in each for each in sites.values())
    assert keys[7443]["import_password_command"] == [f"{KEYS}/ask", "idm.example.com:7443", "RSA"]
    others = {each["key"].split("/")[-1]: each["reason"] for each in found.result["discovery"]["other_keys"]}
    assert (sorted(others), "backends" in others["client.pem"]) == (["client.pem", "old.key"], True)
    assert "no-resumption" not in [each["id"] for each in found.result["findings"]]
    found.require_working_as_written()


def test_httpd_that_serves_tls_without_a_virtual_host_is_adopted(host, tmp_path):
    leaf = issue(host, "shop", "shop.example.com")
    host.sh("rm /etc/apache2/sites-enabled/*; echo 'Listen 443' >/etc/apache2/ports.conf")
    serve(host, "apache2", "ServerName shop.example.com", "SSLEngine on", pair("shop"))
    found = Discovery(host, tmp_path)
    assert list(found.sites("apache")) == [(443, "shop.example.com")]
    found.require_working_as_written()
    assert served(host) == leaf


def test_certificate_that_certbot_renews_stays_with_it(shared_host, tmp_path):
    host, root = shared_host, f"{KEYS}/letsencrypt"
    host.reset("nginx")
    for name in ("shop", "gone"):
        issue(host, f"letsencrypt/live/{name}/own", f"{name}.example.com")
    host.write(f"{root}/renewal/shop.conf", "[renewalparams]\nauthenticator = nginx\n")
    serve(
        host, "nginx", *(block("443 ssl", f"{it}.example.com", f"letsencrypt/live/{it}/own") for it in ("shop", "gone"))
    )
    found = Discovery(host, tmp_path)
    assert (list(found.endpoints), list(found.sites("nginx"))) == (["shop.example.com"], [(443, "gone.example.com")])
    assert "certbot renews its certificate" in found.text


@pytest.mark.slow
def test_slow_listener_is_waited_for_and_a_paused_one_is_listed(host, tmp_path):
    issue(host, "shop", "shop.example.com")
    for port in (9443, 9444):
        keys = f"-cert {KEYS}/shop.crt -key {KEYS}/shop.key"
        host.sh(f"systemd-run --unit=lab-on{port} --collect openssl s_server -www -accept {port} {keys}")
        servers.wait_for_port(host, port)
        host.sh(f"systemctl kill --signal=STOP lab-on{port}")
    waking = (
        "until ss -Htn dport 9443 | grep -q .; do sleep 0.1; done; sleep 5; systemctl kill --signal=CONT lab-on9443"
    )
    host.sh(f"systemd-run --unit=lab-waking --collect sh -c '{waking}'")
    found = Discovery(host, tmp_path)
    assert [each["port"] for each in found.endpoints.values()] == [9443]
    assert "Port 9444 (openssl): It gave no answer in 15 seconds." in found.text


@pytest.mark.slow
def test_postfix_postgresql_and_nginx_with_lua_are_found_and_verified(start_host, tmp_path):
    host = start_host("others", "debian13-nginx")
    host.sh("apt-get update -q; " + INSTALL.format("postfix postgresql ssl-cert libnginx-mod-http-lua"))
    issue(host, "shop", "shop.example.com")
    lua = "location /health { content_by_lua_block {\nlocal it = {ok = '}'} -- it's fine }\nngx.say(#it, [[;{]])\n} }"
    serve(host, "nginx", block("443 ssl", "shop.example.com", "shop", lua))
    host.sh("systemctl restart postfix postgresql")
    for port in (25, 5432):
        servers.wait_for_port(host, port)
    found = Discovery(host, tmp_path)
    by_port = {each["port"]: each for each in found.endpoints.values()}
    assert (sorted(by_port), by_port[25]["preamble"]) == ([25, 5432], "smtp")
    by_port[5432]["preamble"] = "postgresql"  # from 17 on it also takes a bare handshake
    assert list(found.sites("nginx")) == [(443, "shop.example.com")]
    verified = host.verify(tmp_path, {"zlinux_endpoints": found.endpoints})
    assert (verified.status, ["TLSv1.3" in each["protocols"] for each in verified.host()["endpoints"]]) == (
        0,
        [True, True],
    )


@pytest.mark.slow
def test_ihs_with_inherited_tls_and_a_default_certificate_is_adopted(start_host, tmp_path):
    host = start_host("ihs")
    stand_ins.install(host, "ihs 9.0.5.16")
    leaf = issue(host, "shop", "shop.example.com", "rsa-2048")
    lines = ["LoadModule ibm_ssl_module modules/mod_ibm_ssl.so", "Listen 443", "SSLEnable", f"KeyFile {IHS}/old.kdb"]
    suites = "SSLCipherSpec ALL +TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"  # the stand-in's token key cannot decrypt
    lines += ["<VirtualHost *:443>", "ServerName shop.example.com", suites, "</VirtualHost>"]
    host.write(f"{IHS}/conf/old.conf", "\n".join(lines) + "\n")
    host.sh(
        f"cd {IHS}; bin/apachectl -k stop; while pgrep -x apache2; do sleep 0.2; done\n"
        "sed -i '/^Listen/d; $a Include conf/old.conf' conf/httpd.conf\n"
        f"openssl pkcs12 -export -in {KEYS}/shop.crt -inkey {KEYS}/shop.key "
        "-name 'Shop 1' -passout pass:p -out /tmp/p12\n"
        "bin/gskcapicmd -keydb -create -db old.kdb -pw p -type cms -stash\n"
        "bin/gskcapicmd -cert -import -file /tmp/p12 -pw p -target old.kdb -target_stashed\n"
        "bin/gskcapicmd -cert -setdefault -db old.kdb -stashed -label 'Shop 1'; bin/apachectl -k start >/dev/null 2>&1"
    )
    servers.wait_for_port(host, 443)
    found = Discovery(host, tmp_path)
    assert found.key_of(found.sites("ihs")[443, "shop.example.com"])["import_label"] == "Shop 1"
    found.require_working_as_written()
    assert served(host) == leaf
