"""The resolver, and the plan that the apache role makes from it."""

import json
from pathlib import Path

import pytest
import yaml

from ansible_collections.zlinux.crypto.plugins.module_utils._base.parsers import httpd_dump
from ansible_collections.zlinux.crypto.plugins.module_utils._services.apache import mod_ssl, placement
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory.resolver import Inventory
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory.secrets import without_secrets
from lab import CHECKOUT
from lab.examples import NO_HARDWARE, SO_PIN, USER_PIN, openssl_groups, web_host


def inventory(variables):
    return Inventory(variables.get, lambda _path: None)


def changed(path, value):
    variables = web_host()
    *parents, last = f"zlinux_{path}".split(".")
    place = variables
    for parent in parents:
        place = place.setdefault(parent, {})
    place[last] = value
    return variables


def test_declaring_something_switches_its_role_on():
    assert inventory({}).roles() == []
    assert inventory(web_host()).roles() == ["opencryptoki", "pkcs11_token", "pkcs11_certificate", "apache"]
    assert inventory(web_host("softhsm")).roles() == ["pkcs11_token", "pkcs11_certificate", "apache"]
    assert inventory({"zlinux_opencryptoki_members": ["was"], "zlinux_tokens": None}).roles() == ["opencryptoki"]
    assert inventory({"zlinux_cipher_policy": "fips", "zlinux_tokens": {"off": None}}).roles() == ["cipher_suites"]


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("tokens", ["main"], "must be a dictionary of names"),
        ("tokens.main.type", "icca", "must be one of"),
        ("tokens.main.type", None, "needs a `type`"),
        ("tokens.main.user_pin", 1234, "Put it in quotes"),
        ("tokens.main.user_pin", "123", "4 to 8 bytes"),
        ("tokens.main.user_pin", "äöüäö", "4 to 8 bytes"),
        ("tokens.main.user_pin", "1234\n", "line break"),
        ("tokens.main.user_pin", None, "is not set"),
        ("tokens.main.so_pin", "87654321", "factory PIN"),
        ("tokens.main.label", "x" * 33, "at most 32"),
        ("tokens.main.label", 1.10, "Put it in quotes"),
        ("tokens.main.userpin", "1234", "Did you mean user_pin"),
        ("tokens.twin", {"type": "soft", "user_pin": "1234"}, "are the same token"),
        ("certificates.www.token", "mian", "Did you mean main"),
        ("certificates.www.key", "rsa-1024", "must be one of"),
        ("certificates.www.names", ["a.example.com\nInclude /etc/passwd"], "is not a host name"),
        ("certificates.www.names", ["*.example.com"], "needs a `server_name`"),
        ("certificates.www.subject", {"C": False}, "two-letter country code"),
        ("certificates.www.certificate", "gone.pem", "no such file"),
        ("certificates.www.chain", "ca.pem", "needs the `certificate`"),
        ("certificates.www.token", None, "has a key file"),
        ("certificates.other", {"token": "main", "label": "www", "names": ["a"]}, "same label"),
        ("certificates", {"../x": {}}, "must be text of letters"),
        ("apache_sites.shop.certificate", "ww", "Did you mean www"),
        ("apache_sites.shop.port", 70000, "1 to 65535"),
        ("apache_sites.shop.port", True, "must be a number"),
        ("apache_sites.shop.address", "eth0", "must be an IP address"),
        ("apache_sites.shop.server_name", "a b", "is not a host name"),
        ("apache_sites.shop.document_root", '/srv"\nInclude /x', "absolute path without"),
        ("apache_sites.shop.document_root", "/srv/${HOME}", "absolute path without"),
        ("apache_sites.shop.proxy", "http://user:pw@app/", "plain URL"),
        ("apache_sites.shop.proxy", "https://app/", "go together"),
        ("apache_sites.shop.client_auth", "required", "go together"),
        ("apache_sites.shop.transfer", "/a HTTP/1.1\r\nX: y", "path of a URL"),
        ("apache_sites.twin", {"certificate": "www"}, "same port and server_name"),
        ("apache_interface", "both", "Use auto, engine, provider"),
        ("endpoints.shop", {"port": 8443}, "verified already"),
        ("cipher_policy", ["ECDHE-ECDSA-AES128-GCM-SHA256"], "has an rsa-2048 key"),
        ("cipher_legacy", "perhaps", "true or false"),
        ("allow", ["restart_service"], "Did you mean restart_services"),
    ],
)
def test_mistake_is_named_before_any_role_runs(path, value, cause):
    with pytest.raises(InputError, match=cause) as raised:
        inventory(changed(path, value)).roles()
    assert USER_PIN not in str(raised.value)


def test_pin_that_a_slip_turned_into_a_key_is_not_shown():
    with pytest.raises(InputError) as raised:
        inventory({"zlinux_tokens": yaml.safe_load("main: {type: soft, user_pin:s3cr3t}")}).roles()
    assert "s3cr3t" not in str(raised.value)


def test_ordinary_spellings_give_the_same_result():
    plain, spelled = web_host(), web_host(" SOFT", "RSA-2048")
    spelled["zlinux_certificates"]["www"].update(names="Shop.Example.com.", issuer="", days="365")
    spelled["zlinux_apache_sites"]["shop"].update(port="443", address="0.0.0.0")
    for method in (Inventory.tokens, Inventory.certificates, Inventory.endpoints):
        assert method(inventory(spelled)) == method(inventory(plain))


def host_state(family="debian", engine=True, state="installed", **httpd):
    token = {"library": "/lib/p11.so", "type": "soft"}
    key = {"spec": "rsa-2048", "token": token, **dict.fromkeys(("location", "exact_location"), "pkcs11:token=main")}
    held = {"state": state, "pem": "PEM", "path": "/www.crt", "key": key}
    openssl = {"pkcs11_engine": engine, "pkcs11_provider": True, "groups": openssl_groups()}
    layout = {
        "family": family,
        "mpm": "event",
        "module_files": {},
        "module_folder": "/m",
        "sites": [],
        "adopted": {},
        "listens_with_ssl": [],
        "config": "/etc/httpd/conf.d/zlinux-crypto.conf",
        "validate": ["httpd", "-t"],
        **mod_ssl.describe(None, family),
        "openssl": openssl,
    }
    return {
        "httpd": {**httpd_dump.parse(""), **layout, **httpd},
        "certificates": {"www": held},
        "ibmca": None,
        "offload": NO_HARDWARE,
    }


def plan_of(variables, state):
    return inventory(variables).services["apache"].plan(state["httpd"], state)


def test_plan_takes_the_engine_where_there_is_one_and_holds_no_secret():
    plan = plan_of(web_host(), host_state())
    assert (plan["interface"], plan["listens"]) == ("engine", ["443"])
    assert USER_PIN not in json.dumps(plan)
    assert SO_PIN not in json.dumps(inventory(web_host()).services["apache"].logins(plan["sites"], []))


def test_plan_without_an_engine_takes_the_provider_and_leaves_the_mpm():
    plan = plan_of(web_host(), host_state("redhat", engine=False))
    assert (plan["interface"], plan["options"].get("needs")) == ("provider", None)
    assert [each["path"] for each in plan["files"]] == ["/etc/zlinux-crypto/apache/shop.crt"]


def test_plan_does_not_listen_twice():
    state = host_state(listens=[{"address": "*", "port": 443}])
    assert plan_of(changed("apache_sites.shop.address", "::1"), state)["listens"] == []
    assert plan_of(changed("apache_sites.shop.address", "::1"), host_state())["listens"] == ["[::1]:443"]


def test_port_that_mod_ssl_would_open_is_ours_only_until_it_is_enabled():
    plan = plan_of(web_host(), host_state(listens_with_ssl=[{"address": "*", "port": 443}]))
    assert (plan["listens"], plan["listens_without_ssl"]) == ([], ["443"])


def dumped(listen, section, inside="", file="ssl.conf"):
    """As httpd prints it, on a machine named shop.example.com."""
    path = f"/etc/httpd/conf.d/{file}"
    config = f"# In file: {path}\n#   5:\nListen {listen}\n#  40:\n<VirtualHost {section}>\n  #  41:\n  {inside}\n"
    found = httpd_dump.parse(f"{config}</VirtualHost>\n*:443   shop.example.com ({path}:40)\n")
    hosts = placement.ordered(found["virtual_hosts"], "", "/etc/httpd/conf.d/zlinux-crypto.conf")
    return host_state("redhat", listens=found["listens"], virtual_hosts=hosts)


@pytest.mark.parametrize(
    ("state", "site", "cause"),
    [
        (dumped("10.0.0.1:443", "*:80"), {}, r"`Listen 10.0.0.1:443`.*Set `address: 10.0.0.1`"),
        (dumped(443, "*"), {}, r"ssl.conf:40 would lose its requests to \*:443. Give it a port"),
        (dumped(80, "10.0.0.1"), {}, "ssl.conf:40 gets every request to 10.0.0.1 on port 443"),
        (dumped(443, "*:443", "SSLEngine on"), {"address": "10.0.0.1"}, "Leave `address` out"),
        (dumped(443, "_default_:443", "SSLEngine on"), {}, "ssl.conf:40 has no ServerName.*adopt: true"),
        (dumped(443, "*:443", "SSLEngine on", "zz.conf"), {}, "zz.conf:40 would no longer be the default of port 443"),
        (dumped(443, "_default_:443", "SSLEngine on"), {"server_name": "10.0.0.1"}, "no name for an IP address"),
    ],
)
def test_clash_with_what_httpd_has_is_seen_before_a_change(state, site, cause):
    with pytest.raises(InputError, match=f"zlinux_apache_sites.shop: .*{cause}"):
        plan_of(web_host(zlinux_apache_sites={"shop": {"certificate": "www", **site}}), state)


def test_nameless_default_host_is_a_warning_where_it_only_gets_clients_without_a_name(capsys):
    variables = changed("apache_sites.shop.server_name", "other.example.com")
    assert plan_of(variables, dumped(80, "*"))["listens"] == ["443"]
    assert not capsys.readouterr().err
    assert plan_of(variables, dumped(443, "_default_:443", "SSLEngine on"))["sites"]
    assert "/etc/httpd/conf.d/ssl.conf:40" in capsys.readouterr().err


def test_site_that_serves_is_not_dropped_to_wait_for_a_ca():
    assert plan_of(web_host(), host_state(state="requested"))["waiting"] == ["shop"]
    with pytest.raises(InputError, match="Keep the site on its present certificate"):
        plan_of(web_host(), host_state(state="requested", sites=["shop"]))


@pytest.mark.parametrize("role", sorted((CHECKOUT / "roles").iterdir()), ids=lambda role: role.name)
def test_role_defaults_match_its_spec(role: Path):
    options = yaml.safe_load((role / "meta/argument_specs.yml").read_text())["argument_specs"]["main"]["options"]
    defaults = yaml.safe_load((role / "defaults/main.yml").read_text())
    assert all(name.startswith("zlinux_") for name in options)
    assert defaults == {name: options[name].get("default") for name in defaults}


@pytest.mark.parametrize("group", ["token_web/main.yml", "ibmca_web.yml"])
def test_example_for_ibm_z_is_a_valid_inventory(group):
    folder = CHECKOUT / "inventories/ibm-z/group_vars"
    text = (folder / "web.yml").read_text() + (folder / group).read_text().removeprefix("---")
    variables = yaml.safe_load(text.replace("{{ vault_user_pin }}", USER_PIN).replace("{{ vault_so_pin }}", SO_PIN))
    roles = inventory(variables).roles()
    assert (roles[0], roles[-2], "ibmca" in roles) == ("zcrypt", "apache", "ibmca" in group)


def test_httpd_takes_ibmca_or_a_token():
    with pytest.raises(InputError, match="Choose one"):
        inventory(web_host(zlinux_apache_ibmca=True)).roles()


def test_every_secret_of_the_inventory_is_taken_out_of_a_message():
    variables = {
        **web_host(),
        "zlinux_certificates": {"www": {"import_password": "first-secret"}, "off": None},
        "zlinux_websphere_servers": {"trade": {"admin_password": "second-secret"}},
        "zlinux_java_services": {"payments": {"trust_store": {"password": "third-secret"}}, "plain": {}},
    }
    message = f"soft {USER_PIN} {SO_PIN} first-secret second-secret third-secret"
    assert without_secrets(message, inventory(variables)) == "soft" + " ********" * 5
