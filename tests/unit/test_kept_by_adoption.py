"""What adopted and unmanaged sites take from their files, their unit and the whole server, and must not lose."""

import subprocess
from types import SimpleNamespace

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.x509 import certificates, served_copy
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.certificates import converge
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import registry
from ansible_collections.zlinux.crypto.plugins.module_utils._services.apache import placement
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import renewal_notes, service_openssl
from ansible_collections.zlinux.crypto.plugins.module_utils._system import commands
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from lab.authority import Authority, new_key, pem
from lab.web_plans import WebHost

CURVE = "-----BEGIN EC PARAMETERS-----\nBgUrgQQAIg==\n-----END EC PARAMETERS-----\n"
ROOT = Authority()
ISSUER = Authority("Issuing CA", ROOT)
KEY = new_key().public_key()
LEAF, RENEWED, CA, TOP = map(pem, (ISSUER.issue(KEY), ISSUER.issue(KEY), ISSUER.certificate, ROOT.certificate))
CROSSED = pem(Authority("Old root").certify(ROOT, days=-1))
THEIR_SITE = "<VirtualHost *:8443>\n  ServerName other\n  SSLEngine on\n</VirtualHost>"


@pytest.fixture
def web(tmp_path):
    host = WebHost(tmp_path)
    host.key["spec"], host.held["pem"] = "ec-p256", LEAF + CA
    return host


def copy_in(options):
    (found,) = [each["content"] for each in options["files"] if each["path"].endswith(".crt")]
    return found


def listed(text):
    return certificates.to_pem(certificates.from_pem(text))


def parsed(*given):
    return certificates.from_pem(pem(*given))


def renewed(tmp_path, text, old, new):
    path = tmp_path / "copy.crt"
    path.write_text(text)
    entry = {"unit": "none.service", "files": [str(path)], "traits": registry.PLAIN}
    return renewal_notes.updated_files(entry, [({"old": old, "new": new}, None)])[str(path)]


def test_parameters_are_kept_for_httpd_and_nothing_else_of_the_file(web):
    secret = "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n"
    web.certificate.write_text((CURVE + secret + LEAF + CA).replace("\n", "\r\n"))
    options = web.adopt("apache")
    assert (copy_in(options), "AAAA\\n" in repr(options)) == (LEAF + CA + CURVE, False)
    assert copy_in(web.adopt("nginx")) == LEAF + CA


def test_later_runs_need_neither_the_original_nor_our_copy(web):
    web.certificate.write_text(LEAF + CA + CROSSED + CURVE)
    first = web.adopt("apache")
    web.server["adopted"], web.certificate = first["adopted"], first["endpoints"][0]["certificate_file"]
    again = web.adopt("apache")
    assert (again["files"], again["adopted"]["shop"]["kept"]) == (first["files"], first["adopted"]["shop"]["kept"])


@pytest.mark.parametrize("role", ["apache", "nginx"])
@pytest.mark.parametrize(("issuers", "arranged"), [(CA + CROSSED, CA), (TOP + CA, CA + TOP), (LEAF + CA + CA, CA)])
def test_chain_is_served_as_it_was_until_its_issuers_change(web, tmp_path, role, issuers, arranged):
    web.certificate.write_text(LEAF + issuers)
    web.held["pem"] = old = LEAF + arranged
    copy = copy_in(web.adopt(role))
    assert listed(copy) == LEAF + issuers
    assert listed(renewed(tmp_path, copy, old, RENEWED + arranged)) == RENEWED + issuers.replace(LEAF, RENEWED)
    other = Authority("Another CA")
    web.held["pem"] = new = pem(other.issue(KEY), other.certificate)
    moved = renewed(tmp_path, copy, old, new)
    assert (listed(moved), moved, renewed(tmp_path, moved, new, old)) == (new, copy_in(web.adopt(role)), copy)


def test_chain_file_of_httpd_replaces_the_issuers_beside_the_certificate(web, tmp_path):
    web.certificate.write_text(LEAF + CA + TOP)
    (tmp_path / "chain.pem").write_text(CA)
    web.held["pem"] = LEAF + CA + TOP
    assert listed(copy_in(web.adopt("apache", f"SSLCertificateChainFile {tmp_path}/chain.pem"))) == LEAF + CA


def test_stapled_response_is_not_served_with_another_certificate(web, tmp_path):
    web.certificate.write_text(LEAF + CA)
    (tmp_path / "ca.crt").write_text(CA)
    about = ["-issuer", tmp_path / "ca.crt", "-cert", web.certificate]  # a request names it as a response does
    subprocess.run(["openssl", "ocsp", *about, "-reqout", tmp_path / "ocsp.der"], check=True)
    web.held["certificate"] = certificates.from_pem(LEAF)[0].describe()
    assert web.adopt("nginx", "ssl_stapling_file ocsp.der;")["edits"]
    web.held["certificate"] = certificates.from_pem(RENEWED)[0].describe()
    with pytest.raises(InputError, match="ssl_stapling_file is about the present certificate"):
        web.adopt("nginx", "ssl_stapling_file ocsp.der;")


@pytest.mark.parametrize(
    ("theirs", "had_ours", "is_added"),
    [("", False, True), (THEIR_SITE, False, False), ("SSLSessionCache none", False, False), (THEIR_SITE, True, True)],
)
def test_session_cache_is_not_switched_on_for_others(web, theirs, had_ours, is_added):
    web.server["has_our_cache"] = had_ours
    assert ("SSLSessionCache shmcb" in repr(web.own("apache", theirs)["files"])) is is_added


def test_module_is_not_loaded_where_it_would_switch_a_later_section(web, tmp_path):
    main, section = tmp_path / "httpd.conf", "<IfModule {}>\n</IfModule>\n".format
    main.write_text(section("mod_headers.c") + "Include d/*.conf\n" + section("!proxy_module"))
    (tmp_path / "z.conf").write_text(section("mod_ssl.c"))
    dump = f'  (*) {main}\n    (3) {tmp_path}/z.conf\nServerRoot: "{tmp_path}"\n'
    web.server["module_conditions"] = placement.module_conditions(dump, f"{tmp_path}/d/ours.conf")
    assert web.server["module_conditions"] == {"ssl": f"{tmp_path}/z.conf:1", "proxy": f"{main}:4"}
    with pytest.raises(InputError, match=r"mod_ssl, and loading it would switch .*z\.conf:1"):
        web.own("apache")
    web.server["our_modules"] = ["ssl"]
    assert web.own("apache")["files"]


@pytest.fixture
def with_unit(web, monkeypatch):
    """Reads OpenSSL as a unit with these lines has it."""

    def read(lines):
        real, shown = commands.run, commands.Finished(0, f"[Service]\n{lines}\n".encode(), "")
        monkeypatch.setattr(commands, "run", lambda argv, **more: shown if "cat" in argv else real(argv, **more))
        found = service_openssl.describe({"unit": "none.service"}, "none")
        web.openssl.update({key: it for key, it in found.items() if not key.startswith("pkcs11")})

    return read


def test_units_own_openssl_configuration_is_extended(web, with_unit, tmp_path):
    (tmp_path / "own.cnf").write_text("openssl_conf = theirs\n[theirs]\nssl_conf = strict\n")
    with_unit(f'Environment=A=b "OPENSSL_CONF={tmp_path}/own.cnf"')
    (ours,) = [each["content"] for each in web.own("nginx")["files"] if each["path"].endswith("nginx/openssl.cnf")]
    assert f"openssl_conf = theirs\n.include {tmp_path}/own.cnf\n" in ours


def test_openssl_configuration_that_would_replace_ours_is_refused(web, with_unit, tmp_path):
    (tmp_path / "variables").write_text("# OPENSSL_CONF=/old.cnf\nOPENSSL_CONF=/own.cnf\n")
    with_unit(f"EnvironmentFile=-{tmp_path}/variables")
    with pytest.raises(InputError, match="variables sets OPENSSL_CONF"):
        web.own("apache")


def test_engines_of_the_unit_are_not_hidden(web, with_unit):
    with_unit("Environment=OPENSSL_ENGINES=/opt/engines")
    with pytest.raises(InputError, match="OPENSSL_ENGINES gives httpd an engine"):
        web.own("apache", zlinux_apache_interface="provider")


def test_our_pin_is_not_tried_on_the_token_of_an_unmanaged_site(web):
    theirs = THEIR_SITE.replace("SSLEngine on", "SSLEngine on\n  SSLCertificateKeyFile pkcs11:token={};object=a")
    assert web.own("apache", theirs.format("main"))["files"]
    with pytest.raises(InputError, match=r"main\.conf:4 has a key that is not named as one of the declared token"):
        web.own("apache", theirs.format("hsm"))


def test_our_pin_is_not_tried_on_the_token_that_we_leave_to_an_unmanaged_site(web):
    theirs = THEIR_SITE.replace("SSLEngine on", "SSLEngine on\n  SSLCertificateKeyFile pkcs11:token=old;object=a")
    web.server.update(route="PKCS#11 engine", token_labels=["old"])
    with pytest.raises(InputError, match="has a key that is not named as one of the declared token"):
        web.own("apache", theirs)


def test_site_is_not_given_back_to_another_token_while_ours_has_the_pin(web):
    web.adopted(sslcertificatekeyfile=['SSLCertificateKeyFile "pkcs11:token=hsm;object=a"'])
    web.server["adopted"] = {"old": web.server["adopted"]["shop"]}
    with pytest.raises(InputError, match="The site old, which is given back, has a key that is not named"):
        web.own("apache")


@pytest.mark.parametrize(("ours", "is_extended"), [(".include /earlier.cnf\n", True), ("dama", True), (None, False)])
def test_units_own_configuration_is_followed_unless_an_earlier_release_replaced_it(
    web, with_unit, monkeypatch, tmp_path, ours, is_extended
):
    (tmp_path / "none").mkdir()
    (tmp_path / "none/openssl.cnf").write_text(ours or f".include {service_openssl.openssl.describe(None)['config']}\n")
    monkeypatch.setattr(service_openssl, "CONFIGURATION", str(tmp_path))
    with_unit("Environment=OPENSSL_CONF=/own.cnf")
    assert web.openssl["unit_config"] == ("/own.cnf" if is_extended else None)


def test_stale_chain_file_is_not_kept_where_the_certificates_file_has_the_right_issuer():
    issuing, stale = Authority("Issuing", Authority()), Authority("Stale", Authority())
    leaf, right, wrong = parsed(issuing.issue(new_key().public_key()), issuing.certificate, stale.certificate)
    assert served_copy.issuers_note([leaf, wrong], [leaf, right]) == ""
    assert served_copy.issuers_note([leaf, wrong, right], [leaf, right])


def test_self_signed_copy_in_the_token_does_not_replace_a_cas_certificate(monkeypatch):
    issued, own = parsed(Authority().issue(new_key().public_key()), Authority().certificate)
    monkeypatch.setattr(converge.installed, "readable_chain", lambda _declared: [issued])
    assert converge._current({}, SimpleNamespace(public_key=own.public_key, chain=[own])) == [issued]
