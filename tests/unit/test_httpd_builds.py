"""What differs between builds and layouts of httpd: its ways to a token, and the order of its files."""

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.parsers import httpd_dump
from ansible_collections.zlinux.crypto.plugins.module_utils._services.apache import httpd, mod_ssl, placement
from ansible_collections.zlinux.crypto.plugins.plugin_utils._declared.roles import SERVICES
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._services import host_choice
from ansible_collections.zlinux.crypto.plugins.plugin_utils._services.service import for_host
from lab.examples import NO_HARDWARE, openssl_groups, web_host
from lab.steps import drive, inventory_for

ENGINE, PROVIDER = "ENGINE_load_private_key", "OSSL_STORE_open"
SECTIONS = dict.fromkeys(("init", "engines", "providers", "default_provider"))


@pytest.fixture
def written(tmp_path):
    """The text of all files that the role gives a host with this build of mod_ssl."""

    def render(version, functions, plugins=("engine",), family="suse", kind="soft", openssl="3.5.0", **others):
        (tmp_path / "mod_ssl.so").write_text("\0".join(["", *functions, f"mod_ssl/{version}", ""]))
        layout = {**for_host(SERVICES["apache"])["platforms"][family], "family": family, "command": "absent"}
        found = {f"pkcs11_{each}": each in plugins for each in ("engine", "provider")}
        server = {
            **httpd.describe({**layout, "module_folders": [str(tmp_path)]}),
            **{"sites": [], "adopted": {}, "mpm": "prefork", **others},
            "openssl": {**found, "version": openssl, "sections": SECTIONS, "config": None, "groups": openssl_groups()},
        }
        token = {"library": "/lib/p11.so", "type": kind}
        key = {"spec": "rsa-2048", "token": token, **dict.fromkeys(("location", "exact_location"), "pkcs11:")}
        held = {"www": {"state": "installed", "pem": "PEM", "path": "/www.crt", "key": key}}
        steps = inventory_for(web_host(kind)).services["apache"].steps([])
        read = {"httpd": server, "certificates": held, "ibmca": None, "offload": NO_HARDWARE}
        (change,) = drive(steps, lambda step: read if step.name == "apache_info" else {})
        return "\n".join(each["content"] for each in change.options["files"])

    return render


@pytest.mark.parametrize(
    ("version", "host", "is_named"),
    [
        ("2.4.62", {}, True),
        ("2.4.62", {"crypto_device": "builtin"}, True),
        ("2.4.62", {"crypto_device": "ibmca"}, False),
        ("2.4.62", {"family": "redhat"}, False),
        ("2.4.62", {"plugins": ["provider"]}, False),
        ("2.4.63", {}, False),
    ],
)
def test_engine_is_named_only_for_the_release_that_needs_it(written, version, host, is_named):
    assert ("\nSSLCryptoDevice pkcs11\n" in written(version, [ENGINE, PROVIDER], **host)) is is_named


@pytest.mark.parametrize(
    ("version", "functions", "host", "cause"),
    [
        ("2.4.58", [ENGINE], {"plugins": ["provider"]}, "2.4.58 .* provider. Set zlinux_apache_interface: engine"),
        ("2.4.63", [PROVIDER], {}, "2.4.63 .* engine. Set zlinux_apache_interface: provider"),
        ("2.4.33", [], {}, r"2.4.33 .* engine. Use a build that can"),
        ("2.4.63", [PROVIDER], {"plugins": ["provider"], "crypto_device": "ibmca"}, "`SSLCryptoDevice ibmca`"),
    ],
)
def test_way_to_the_token_that_httpd_lacks_is_refused_before_a_change(written, version, functions, host, cause):
    with pytest.raises(InputError, match=cause):
        written(version, functions, **host)


def test_provider_is_taken_beside_an_engine_that_httpd_cannot_use(written):
    assert "pkcs11-module-path" in written("2.4.63", [PROVIDER], ["engine", "provider"])
    assert "engine_id = pkcs11" in written("2.4.63", [ENGINE, PROVIDER], ["engine", "provider"])


def test_httpd_that_is_not_installed_yet_is_refused_nothing():
    assert mod_ssl.describe(None, "suse")["interfaces"] == ["engine", "provider"]


@pytest.mark.parametrize(
    ("kind", "openssl", "is_preloaded"),
    [("softhsm", "3.0.13", True), ("softhsm", "3.1.4", True), ("softhsm", "3.0.14", False), ("soft", "3.0.13", False)],
)
def test_softhsm_is_loaded_first_where_it_would_be_gone_before_the_engine(written, kind, openssl, is_preloaded):
    text = written("2.4.58", [ENGINE], kind=kind, openssl=openssl)
    assert ("\nEnvironment=LD_PRELOAD=/lib/p11.so\n" in text) is is_preloaded


@pytest.mark.parametrize("mark", ["*", "3"])
def test_order_of_hosts_follows_includes_and_the_command_line(tmp_path, mark):
    main = tmp_path / "httpd.conf"
    main.write_text("Include z.conf\n\nIncludeOptional conf.d/*.conf\n\nInclude a.conf\n")
    dump = f"""\
Included configuration files:
    (3) /e/from-C.conf
  ({mark}) {main}
    (1) /e/z.conf
    (3) /e/conf.d/b.conf
      (9) /e/zz-in-b.conf
    (3) /e/conf.d/y.conf
      (1) /e/a-in-y.conf
    (5) /e/a.conf
    (1) /e/from-c.conf
      (1) /e/local.conf
ServerRoot: "/e"
"""
    earlier = [(f"/e/{name}.conf", 1) for name in ("from-C", "z", "conf.d/b", "zz-in-b")] + [(str(main), 2)]
    later = [(f"/e/{name}.conf", 1) for name in ("conf.d/y", "a-in-y", "a", "local")] + [(str(main), 4)]
    hosts = placement.ordered(
        [{"file": file, "line": line} for file, line in earlier + later], dump, "/e/conf.d/m.conf"
    )
    assert [(each["file"], each["line"]) for each in hosts if each["before_ours"]] == earlier
    assert httpd_dump.includes(dump)[1][str(main), 1] == ["/e/z.conf"]
    assert httpd_dump.files_after(dump, 6, "/e/last.conf") == ["/e/from-c.conf", "/e/local.conf"]


def tls_host(*names, lines=()):
    listen = {"address": "*", "port": 443, "default": False}
    return {"place": "f:1", "addresses": [listen], "names": names, "machine_name": "web1", "lines": lines}


@pytest.mark.parametrize(
    ("name", "hosts"),
    [
        ("shop", [tls_host()]),
        ("web1", [tls_host(), tls_host("blog")]),
        ("192.0.2.1", [tls_host(), tls_host("blog")]),
        ("shop", [tls_host(lines=[{"text": "SSLCertificateFile /etc/zlinux-crypto/a.crt"}]), tls_host("blog")]),
    ],
)
def test_nameless_default_is_adopted_by_a_name_that_leads_to_it(name, hosts):
    site = {"name": "s", "address": None, "port": 443, "server_name": name, "include_only": False}
    assert host_choice.require("v", site, {"tls_hosts": hosts}) is hosts[0]


def test_mistyped_name_does_not_adopt_the_nameless_default():
    site = {"name": "s", "address": None, "port": 443, "server_name": "bolg", "include_only": False}
    with pytest.raises(InputError, match="no TLS virtual host serves bolg"):
        host_choice.require("v", site, {"tls_hosts": [tls_host(), tls_host("blog")]})
