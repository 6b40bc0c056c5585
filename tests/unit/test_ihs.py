"""IBM HTTP Server's suites, SNI and FIPS mode: the role's calls, with the stand-in as the server."""

import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._engine import foreign_files
from ansible_collections.zlinux.crypto.plugins.module_utils._services.ihs import key_database, server
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._services import ihs
from lab import CHECKOUT
from lab.authority import Authority, new_key, pem
from lab.steps import drive, inventory_for
from lab.web_plans import keep_site_files_in, write_site_files

OLD, NEW = "8.5.5.20", "9.0.5.16"
GCM, CHACHA = (f"TLS_ECDHE_RSA_WITH_{each}" for each in ("AES_256_GCM_SHA384", "CHACHA20_POLY1305_SHA256"))
NAMES = {"a": ["a.example.com"], "b": ["b.example.com"], "any": ["example.org", "*.example.org"], "ip": ["192.0.2.1"]}
HELD = {"state": "installed", "pem": None, "key": {"token": None}, "certificate": None, "path": "/a.crt"}


def theirs(name, *lines):
    return "\n".join(["<VirtualHost *:443>", f"ServerName {name}.example.com", *lines, "</VirtualHost>", ""])


def adopted(name, **more):
    return {"adopt": True, "server_name": f"{name}.example.com", **more}


class Server:
    def __init__(self, home):
        self.home, self.config, self.warnings, self.adopted = home, home / "conf/httpd.conf", [], {}

    def install(self, version, *hosts):
        for folder in ("bin", "conf"):
            (self.home / folder).mkdir(exist_ok=True)
        script = CHECKOUT / "tests/lab/stand_ins/ihs.py"
        (self.home / "bin/apachectl").write_text(f'#!/bin/sh\nexec {sys.executable} {script} {version} apachectl "$@"')
        (self.home / "bin/apachectl").chmod(0o755)
        self.config.write_text("LoadModule ibm_ssl_module modules/mod_ibm_ssl.so\n" * bool(hosts) + "".join(hosts))
        return self

    def converge(self, sites, state=None, **variables):
        """Returns our file, once the server has accepted it."""
        certificates = {name: {"key": "rsa-2048", "names": names} for name, names in NAMES.items()}
        declared = {"zlinux_certificates": certificates, "zlinux_ihs_sites": sites, **variables}
        inventory = inventory_for(declared, self.home)
        inventory.rendered_policy = lambda naming, _hosts: inventory.cipher_policy.render(naming)
        found = {**server.describe(str(self.home), None, None), "adopted": self.adopted, **(state or {})}
        answers = {
            "ihs_info": {"ihs": found, "certificates": dict.fromkeys(NAMES, HELD)},
            "gskit_keystore": {"labels": []},
        }
        (change,) = drive(inventory.services["ihs"].steps([]), lambda step: answers.get(step.name, {}))
        options = change.options
        for text in foreign_files.edited(options["edits"]).values():
            self.config.write_text(text)
        write_site_files(options["files"])
        self.endpoints = options["endpoints"]
        self.adopted, own = (
            options["adopted"],
            "".join(each["content"] for each in options["files"][:-1] if each["path"] == server.INCLUDED),
        )
        whole = re.sub(r"(KeyFile) .*", rf"\1 {self.home}/bin/apachectl", self.in_effect() + own)
        (self.home / "whole.conf").write_text(whole)
        check = [self.home / "bin/apachectl", "-t", "-f", self.home / "whole.conf", "-DDUMP_SSL_CONFIG"]
        self.checked = subprocess.run(check, capture_output=True, text=True, check=False)
        assert self.checked.returncode == 0 or state, self.checked.stderr
        return own

    def in_effect(self):
        return re.sub(r"Include (.*/sites/.*)", lambda found: Path(found[1]).read_text(), self.config.read_text())


@pytest.fixture
def web(tmp_path, monkeypatch):
    made = Server(tmp_path)
    keep_site_files_in(tmp_path, monkeypatch)
    monkeypatch.setattr(ihs, "warn", made.warnings.append)
    return made


SITE = {"a": {"certificate": "a"}}


@pytest.mark.parametrize("policy", [None, "legacy"])
def test_only_listed_suites_are_written_and_a_lost_protocol_is_named(web, policy):
    own = web.install(OLD).converge(SITE, zlinux_cipher_policy=policy)
    assert (GCM in own, "CHACHA" in own, "TLSv13" in own) == (True, False, False)
    assert [each.partition(":")[0] for each in web.warnings] == ["IBM HTTP Server will not serve TLSv1.3"]


def test_server_that_has_the_whole_policy_gets_it_without_a_warning(web):
    assert (CHACHA in web.install(NEW).converge(SITE), web.warnings) == (True, [])


def test_servers_own_session_settings_stay_unless_others_are_declared(web):
    usual = web.install(NEW).converge(SITE)
    assert ("SSLCacheEnable" in usual, "SSLV3Timeout 300" in usual) == (True, True)
    web.install(NEW, "SSLCacheDisable\nSSLCachePortFilename /run/sidd\n")
    assert re.findall("SSLCache.*|SSLV3.*", web.converge(SITE)) == ["SSLV3Timeout 300"]
    assert "SSLV3Timeout" not in web.converge(SITE, {"global_directives": ["sslv3timeout"]})
    declared = web.converge(SITE, zlinux_ihs_session_cache=True, zlinux_ihs_session_timeout=60)
    assert re.findall("SSLCache.*|SSLV3.*", declared) == ["SSLCacheEnable", "SSLV3Timeout 60"]


@pytest.mark.parametrize(("ciphers", "asks"), [(False, []), (True, ["protocols", "suites", "groups"])])
def test_adopted_site_asks_only_for_what_it_declares(web, ciphers, asks):
    web.install(NEW, theirs("a", "SSLEnable")).converge({"a": adopted("a", adopt_ciphers=ciphers)})
    assert web.endpoints[0]["asks"] == asks


def test_adopted_site_gets_only_listed_suites(web):
    web.install(OLD, theirs("a", "SSLEnable")).converge({"a": adopted("a", adopt_ciphers=True)})
    assert (GCM in web.config.read_text(), "CHACHA" in web.config.read_text()) == (True, False)


def test_each_named_suite_that_is_left_out_is_a_warning(web):
    lost = [CHACHA, "TLS_DHE_RSA_WITH_AES_256_GCM_SHA384", "TLS_AES_128_GCM_SHA256"]
    web.install(OLD).converge(SITE, zlinux_cipher_policy=[GCM, *lost])
    assert re.findall(r"TLS_\w+", " ".join(web.warnings)) == lost
    web.converge(SITE, zlinux_cipher_policy=["intermediate", lost[1]])
    assert lost[1] in web.warnings[-1]


@pytest.mark.parametrize(("version", "fips", "why"), [(OLD, False, "does not list it"), (NEW, True, "allows only AES")])
def test_protocol_without_a_suite_for_the_key_is_refused(web, version, fips, why):
    policy = ["TLS_AES_128_GCM_SHA256", CHACHA, GCM.replace("RSA", "ECDSA")]
    with pytest.raises(InputError, match=f"no TLSv1.2 suite for an RSA key.*{CHACHA}, because .*{why}"):
        web.install(version).converge(SITE, zlinux_cipher_policy=policy, zlinux_ihs_fips=fips)


def test_suites_that_the_server_runs_with_stay_until_it_is_stopped(web):
    first = web.install(NEW).converge(SITE)
    state = {"suites": [GCM, "TLS_AES_128_GCM_SHA256"], "written_suites": re.findall(r"TLS_\w+", first)}
    assert web.converge(SITE, {**state, "active": True}) == first
    assert CHACHA not in web.converge(SITE, state)


def test_server_that_lists_nothing_gets_the_policy_and_a_warning(web):
    assert web.install(NEW).converge(SITE) == web.converge(SITE, {"suites": None})
    assert "did not list its suites" in web.warnings[0]


def test_sites_share_a_port_and_the_first_has_the_handshake(web):
    sites = {**SITE, "b": {"certificate": "b"}, "apart": {"certificate": "b", "port": 8443}}
    first, second, apart = web.install(NEW).converge(sites, zlinux_ihs_fips=True).split("<VirtualHost")[1:]
    assert ("SSLEnable SNI\n" in first, "SNI" in second + apart) == (True, False)
    assert re.findall(r"(?m)^ +(SSL\w+|KeyFile)", second) == ["SSLEnable", "KeyFile", "SSLServerCert"]
    assert (web.checked.stdout.count("FIPS enabled: 1"), "CHACHA" in first + apart) == (3, False)


@pytest.mark.parametrize(
    ("version", "second", "cause"),
    [
        (OLD, {"certificate": "b"}, "8.5.5.20 has no SNI"),
        (NEW, {"certificate": "a"}, "a already answers for a.example.com"),
        (NEW, {"certificate": "ip"}, "no name for an IP address"),
        (NEW, {"certificate": "any"}, r"clients of \*.example.org would get"),
    ],
)
def test_site_that_sni_cannot_reach_is_refused(web, version, second, cause):
    with pytest.raises(InputError, match=cause):
        web.install(version).converge({**SITE, "b": second})


def test_sites_on_one_port_cannot_differ_in_client_auth():
    first = {"name": "a", "adopt": False, "address": None, "port": 443, "server_name": "a", "client_auth": "none"}
    second = {**first, "name": "b", "server_name": "b", "client_auth": "required"}
    assert "client_auth would apply to both" in ihs.ihs_sni.clash(second, [first, second])


GROUP = [
    theirs(name, f"SSLEnable{word}", "KeyFile k", f"SSLServerCert {name}") for name, word in (("a", " SNI"), ("b", ""))
]


def test_hosts_that_share_a_port_are_adopted_together_and_given_back(web):
    before = web.install(NEW, *GROUP).config.read_text()
    both = {name: adopted(name, certificate=name, adopt_ciphers=True) for name in "ab"}
    for name, other in ("ab", "ba"):
        with pytest.raises(InputError, match="shares one KeyFile"):
            web.converge({name: adopted(name, certificate=name), other: adopted(other)})
    with pytest.raises(InputError, match="its suites are those of the virtual host"):
        web.converge({"b": adopted("b", adopt_ciphers=True)})
    web.converge(both, zlinux_ihs_fips=True)
    ours = web.in_effect()
    assert (ours.count(ihs.KEY_DATABASE), ours.count("SSLFIPSEnable"), ours.count("ALL NONE")) == (2, 1, 1)
    web.converge(both, zlinux_ihs_fips=True)
    assert (web.in_effect(), ihs.KEY_DATABASE in web.config.read_text()) == (ours, False)
    web.converge({name: adopted(name) for name in "ab"})
    assert web.config.read_text() == before


def test_host_with_a_map_of_names_keeps_its_key_database(web):
    with pytest.raises(InputError, match="has an SSLSNIMap"):
        web.install(NEW, theirs("a", "SSLEnable SNI", "SSLSNIMap b b")).converge({"a": adopted("a", certificate="a")})


@pytest.mark.parametrize(
    ("line", "ciphers", "remedy"), [("", False, "adopt_ciphers"), ("SSLFIPSDisable", True, "Disable")]
)
def test_fips_switch_that_would_miss_an_adopted_site_is_refused(web, line, ciphers, remedy):
    web.install(NEW, theirs("a", "SSLEnable", line))
    with pytest.raises(InputError, match=f"zlinux_ihs_fips would not reach .*{remedy}"):
        web.converge({"a": adopted("a", adopt_ciphers=ciphers)}, zlinux_ihs_fips=True)


def test_empty_key_database_has_no_labels_whatever_the_exit_status(tmp_path):
    tool = tmp_path / "gskcapicmd"
    tool.write_text('#!/bin/sh\ncat "$4"; exit 1')
    tool.chmod(0o755)
    (tmp_path / "empty").write_text("No certificates were found.\n")
    assert key_database.labels(str(tool), str(tmp_path / "empty")) == []
    with pytest.raises(HostError, match=r"cannot list .* status 1"):
        key_database.labels(str(tool), str(tmp_path / "absent"))


@pytest.fixture
def chain(tmp_path):
    root = Authority("Root")
    issuing = Authority("Issuing", root)
    leaf = issuing.issue(new_key().public_key(), "a.example.com")
    files = {"root": [root.certificate], "issuing": [issuing.certificate], "both": [issuing.certificate, leaf]}
    for name, held in files.items():
        (tmp_path / name).write_text(pem(*held))
    return SimpleNamespace(**{name: str(tmp_path / name) for name in files}, held=pem(leaf, issuing.certificate))


def test_installed_chain_without_its_root_is_refused_until_the_root_is_a_signer(web, chain, monkeypatch):
    monkeypatch.setitem(HELD, "pem", chain.held)
    with pytest.raises(InputError, match="The chain of a lacks 'CN=Root'"):
        web.install(NEW).converge(SITE)
    assert "SSLServerCert" in web.converge(SITE, zlinux_ihs_signers=[chain.root])


def test_supplied_chain_without_its_root_is_refused_before_the_host_is_asked(chain, tmp_path):
    declared = {
        "zlinux_certificates": {"a": {"names": NAMES["a"], "certificate": chain.both}},
        "zlinux_ihs_sites": SITE,
    }
    with pytest.raises(InputError, match="lacks 'CN=Root'"):
        inventory_for(declared, tmp_path).roles()
    assert "ihs" in inventory_for({**declared, "zlinux_ihs_signers": [chain.root]}, tmp_path).roles()


def test_client_ca_needs_its_root_and_other_roots_are_named(web, chain, tmp_path):
    asking = {"certificate": "a", "client_auth": "required"}
    with pytest.raises(InputError, match="Add 'CN=Root' to client_ca"):
        web.install(NEW).converge({"a": {**asking, "client_ca": chain.issuing}})
    web.converge({"a": {**asking, "client_ca": chain.root}})
    assert not [each for each in web.warnings if "accepts clients" in each]
    (tmp_path / "public").write_text(pem(Authority("Public").certificate))
    web.converge({"a": {**asking, "client_ca": chain.root}}, zlinux_ihs_signers=[str(tmp_path / "public")])
    assert "also accepts clients of CN=Public" in web.warnings[-1]


def test_client_ca_may_have_a_cross_signed_twin_or_its_root_among_the_signers(web, chain, tmp_path):
    root = Authority("New")
    (tmp_path / "twins").write_text(pem(root.certificate, Authority("Old").certify(root)))
    asking = {"certificate": "a", "client_auth": "required"}
    web.install(NEW).converge({"a": {**asking, "client_ca": "twins"}})
    web.converge({"a": {**asking, "client_ca": chain.issuing}}, zlinux_ihs_signers=[chain.root])
    assert not [each for each in web.warnings if "accepts clients" in each]
