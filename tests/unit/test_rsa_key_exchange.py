"""The way to the token for sites that offer RSA key exchange, with cipher lists that the real OpenSSL evaluates."""

import pytest
from ansible.utils.display import Display

from ansible_collections.zlinux.crypto.plugins.module_utils._engine import packages
from ansible_collections.zlinux.crypto.plugins.module_utils._hardware import openssl
from ansible_collections.zlinux.crypto.plugins.module_utils._system import commands, distributions, package_managers
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from lab.web_plans import WebHost

LEGACY = {"zlinux_cipher_policy": "legacy"}
IN_TOKEN = "engine:pkcs11:pkcs11:token=main;object=www"


@pytest.fixture
def web(tmp_path):
    return WebHost(tmp_path)


@pytest.mark.parametrize(
    ("role", "outside", "inside", "expected"),
    [
        ("nginx", "", "", "provider"),
        ("nginx", "", "ssl_ciphers ECDHE+AESGCM;", "engine"),
        ("nginx", "ssl_ciphers 'HIGH:!kRSA';", "", "engine"),
        ("nginx", "ssl_ciphers 'HIGH:!kRSA';", "ssl_ciphers -ALL:AES128-SHA;", "provider"),
        ("nginx", "", "ssl_ciphers ECDHE:RSAPSK:NULL-SHA;", "engine"),
        ("nginx", "ssl_protocols TLSv1.3;", "", "engine"),
        ("nginx", "server { listen 443 ssl; }", "ssl_protocols TLSv1.3;", "provider"),
        ("nginx", "", "ssl_ciphers ECDHE; ssl_conf_command CipherString HIGH;", "provider"),
        ("nginx", "", "ssl_conf_command MinProtocol TLSv1.3;", "engine"),
        ("apache", "", "", "provider"),
        ("apache", "SSLCipherSuite HIGH:!aNULL", "SSLCipherSuite TLSv1.3 TLS_AES_128_GCM_SHA256", "provider"),
        ("apache", "SSLCipherSuite HIGH", "SSLCipherSuite SSL EECDH:EDH", "engine"),
        ("apache", "SSLProtocol all -SSLv3 -TLSv1 -TLSv1.1 -TLSv1.2", "", "engine"),
        ("apache", "SSLProtocol -all +TLSv1.3", "SSLProtocol -all +TLSv1.2", "provider"),
    ],
)
def test_adopted_site_gets_the_interface_that_keeps_its_suites(web, role, outside, inside, expected):
    assert web.adopt(role, inside, outside)["interface"] == f"PKCS#11 {expected}"


@pytest.mark.parametrize("role", ["apache", "nginx"])
def test_own_site_and_adopted_ciphers_follow_the_policy(web, role):
    assert web.own(role)["interface"] == web.adopt(role, adopt_ciphers=True)["interface"] == "PKCS#11 engine"
    assert web.own(role, **LEGACY)["interface"] == "PKCS#11 provider"
    assert web.own(role, **LEGACY, zlinux_tls_protocols=["TLSv1.3"])["interface"] == "PKCS#11 engine"


def test_engine_stays_for_an_ec_key_and_before_openssl_3(web):
    web.openssl["engine_decrypts"] = True
    assert web.adopt("nginx")["interface"] == "PKCS#11 engine"
    web.openssl["engine_decrypts"], web.key["spec"] = False, "ec-p256"
    assert web.adopt("nginx")["interface"] == "PKCS#11 engine"


def test_site_that_gets_its_own_cipher_list_back_is_judged_by_that(web):
    web.adopted(ssl_ciphers=["ssl_ciphers\n 'AES128-SHA' ;"])
    assert web.adopt("nginx", "ssl_ciphers ECDHE;")["interface"] == "PKCS#11 provider"


def test_provider_is_installed_where_it_is_missing_and_check_mode_counts_on_that(web):
    web.openssl["pkcs11_provider"] = None
    assert web.adopt("apache")["interface"] == "PKCS#11 provider"
    assert web.installs[-1] == {"components": ["pkcs11_provider_first"], "refresh": True}


def test_check_mode_expects_the_provider_until_package_lists_say_otherwise(monkeypatch):
    monkeypatch.setattr(commands, "run", lambda *_words, **_options: commands.Finished(100, b"", ""))
    monkeypatch.setattr(package_managers, "_installed_by_dpkg", lambda: {"libengine-pkcs11-openssl"})
    for lists, expected in (([], "pkcs11_provider"), (["main_Packages"], "pkcs11_engine")):
        monkeypatch.setattr(package_managers.glob, "glob", lambda _pattern, lists=lists: lists)
        assert packages._choose("pkcs11_provider_first", distributions.DEBIAN, package_managers.Apt(), True) == expected


def without_provider(web):
    web.openssl["pkcs11_provider"], web.offered = None, "pkcs11_engine"


@pytest.mark.parametrize(
    ("role", "prepare", "cause"),
    [
        ("nginx", without_provider, "no repository of the host has the package pkcs11-provider"),
        ("nginx", lambda web: web.key["token"].update(type="softhsm"), "SoftHSM2"),
        ("nginx", lambda web: web.variables.update(zlinux_nginx_interface="engine"), "zlinux_nginx_interface: auto"),
        ("nginx", lambda web: web.openssl.update(provider_lacks=["rsa_key_exchange"]), "older than 0.5"),
        ("nginx", lambda web: web.key.update(decrypts=False), "may only sign"),
        ("nginx", lambda web: web.key["token"].update(type="cca"), "may only sign"),
        ("apache", lambda web: web.server.update(interfaces=["engine"]), "mod_ssl of httpd"),
        ("apache", lambda web: web.server.update(crypto_device="ibmca"), "SSLCryptoDevice ibmca"),
        ("apache", lambda web: web.openssl.update(engine_users=["OPENSSL_ENGINES"]), "OPENSSL_ENGINES gives httpd"),
        ("apache", lambda web: web.openssl.update(provider_lacks=["threads"]), "under the event MPM"),
    ],
)
def test_site_that_would_lose_it_is_refused_with_the_ways_out(web, role, prepare, cause):
    prepare(web)
    with pytest.raises(InputError, match=f"sites.shop: .*RSA key exchange.*{cause}.*!kRSA.*adopt_ciphers"):
        web.adopt(role)


def test_fault_that_an_adopted_site_has_already_is_a_warning(web, monkeypatch):
    warnings = []
    monkeypatch.setattr(Display(), "warning", warnings.append)
    without_provider(web)
    web.server.update(route="PKCS#11 engine", sites=["shop"])
    web.adopted(ssl_certificate_key=["ssl_certificate_key /old.key;"])
    assert web.adopt("nginx", key=IN_TOKEN)["interface"] == "PKCS#11 engine"
    assert ("RSA key exchange" in warnings[0], web.installs[-1]["refresh"]) == (True, False)
    with pytest.raises(InputError, match="RSA key exchange"):
        web.adopt("nginx")


def test_own_site_keeps_an_old_fault_and_gets_no_new_one(web):
    without_provider(web)
    web.server.update(route="PKCS#11 engine", sites=["shop"])
    web.our_file.write_text("ssl_ciphers ECDHE-RSA-AES128-GCM-SHA256;")
    with pytest.raises(InputError, match=r"RSA key exchange.*out of zlinux_cipher_policy"):
        web.own("nginx", **LEGACY)
    web.our_file.write_text("ssl_ciphers ECDHE-RSA-AES128-GCM-SHA256:AES128-SHA;")
    assert web.own("nginx", **LEGACY)["interface"] == "PKCS#11 engine"


def test_engine_stays_for_an_unmanaged_site_that_names_it(web):
    web.server.update(route="PKCS#11 engine", sites=["shop"])
    web.adopted(ssl_certificate_key=["ssl_certificate_key /old.key;"])
    assert web.adopt("nginx", key=IN_TOKEN)["interface"] == "PKCS#11 provider"
    other = f'server {{ listen 8443 ssl; ssl_certificate_key "{IN_TOKEN}"; }}'
    assert web.adopt("nginx", outside=other, key=IN_TOKEN)["interface"] == "PKCS#11 engine"


def test_features_of_the_provider_are_read_from_its_library(tmp_path):
    (tmp_path / "pkcs11.so").write_bytes(b"\0pkcs11-module-cache-keys\0RAND_bytes_ex\0")
    assert openssl.provider_lacks(str(tmp_path / "pkcs11.so")) == ["rsa_key_exchange"]
