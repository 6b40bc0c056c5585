"""Descriptions, and the registry's owners and traits."""

import pytest
import yaml

from ansible_collections.zlinux.crypto.plugins.module_utils._base import generations
from ansible_collections.zlinux.crypto.plugins.module_utils._base.x509 import issue, keys
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import discovery
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import registry
from ansible_collections.zlinux.crypto.plugins.plugin_utils._declared import roles, schema
from ansible_collections.zlinux.crypto.plugins.plugin_utils._declared.host_variables import CARD_SETTINGS
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory.resolver import Inventory
from ansible_collections.zlinux.crypto.plugins.plugin_utils._services.service import for_host
from lab import CHECKOUT
from lab.examples import web_host
from lab.steps import drive, inventory_for

PLUGINS = CHECKOUT / "plugins"
Z15 = {
    "cpacf": generations.cpacf_of("8561"),
    "cards": [{"mode": "accelerator", "hwtype": 13, "largest_rsa": 4096}],
    "openssl_uses_cards": True,
    **{key: [] for key in ("ibmca_algorithms", "system_ibmca_algorithms")},
    "mechanisms": {},
}


def entry(owner, *files, role=None, ports=()):
    endpoints = [{"name": f"on-{port}", "port": port} for port in ports]
    traits = {**registry.PLAIN, "role": role}
    return {"unit": "u", "owner": owner, "traits": traits, "files": list(files), "endpoints": endpoints, "tokens": []}


def test_every_module_that_changes_a_host_is_told_its_run():
    routed = yaml.safe_load((CHECKOUT / "meta/runtime.yml").read_text())["plugin_routing"]["modules"]
    changing = {path.stem for path in PLUGINS.glob("modules/*.py") if "run_change(" in path.read_text()}
    assert changing - {*routed, *(path.stem for path in PLUGINS.glob("action/*.py"))} == set()


def test_keys_in_the_argument_specs_are_those_that_the_modules_take():
    assert schema.TOKEN["type"]["choices"] == list(discovery.TYPES)
    assert set(schema.TOKEN) - {"state", *CARD_SETTINGS} == set(discovery.ROTATION_OPTIONS) - {"name"}
    assert (schema.CERTIFICATE["key"]["choices"], schema.CERTIFICATE["digest"]["choices"]) == (
        keys.SPECS,
        list(issue.DIGESTS),
    )


@pytest.mark.parametrize(
    ("role", "stored"),
    [
        ("apache", {"files": ["/etc/httpd/conf.d/zlinux-crypto.conf"]}),
        ("ihs", {"product": "ihs", "files": ["/etc/zlinux-crypto/ihs/ssl.conf"]}),
        ("java_security", {"product": "java", "files": ["/etc/zlinux-crypto/java/app/java.security"]}),
        ("liberty", {"product": "liberty", "files": ["/etc/zlinux-crypto/java/a/keys.p12", "/wlp/zlinux-crypto.xml"]}),
        ("websphere", {"product": "websphere", "websphere": {}, "files": ["/etc/zlinux-crypto/java/a/pin"]}),
    ],
)
def test_entry_of_1_0_0_has_the_traits_of_its_description(role, stored):
    upgraded = registry.upgraded(stored)
    assert (upgraded["owner"], upgraded["traits"]) == (role, for_host(roles.SERVICES[role])["traits"])


def test_users_entry_of_1_0_0_stays_the_users_and_keeps_its_consent():
    files = ["/etc/systemd/system/app.service.d/zlinux-crypto-token.conf", "/srv/app.xml"]
    upgraded = registry.upgraded({"product": "liberty", "files": files})
    assert (upgraded["owner"], upgraded["traits"]["consent"]) == ("user", "restart_application_servers")


def test_each_owner_replaces_only_its_own_whoever_came_first():
    role, user = entry("apache", "/a", "/b", role="apache", ports=[443]), entry("user", "/u", "/b", ports=[8443])
    both = registry.joined(role, user)
    assert both == registry.joined(user, role) == registry.joined(registry.joined(both, role), user)
    assert (registry.whole(both)["files"], len(registry.whole(both)["endpoints"])) == (["/a", "/b", "/u"], 2)
    assert registry.whole(registry.joined(both, entry("apache", "/c", role="apache")))["files"] == ["/c", "/u"]
    assert registry.joined(both, entry("user")) == role


@pytest.mark.parametrize("role", ["java_security", "websphere"])
def test_role_fits_its_suites_to_the_host_by_itself(role):
    server = {"certificate": "www", "port": 8443, "unit": "app", **({"profile": "/was"} if role == "websphere" else {})}
    declared = web_host(zlinux_cipher_offload="require", zlinux_cipher_path="openssl")
    inventory = inventory_for({**declared, roles.SERVICES[role].variable: {"app": server}})
    answers = {"cipher_suites_info": {"offload": Z15}}
    asked = str(drive(inventory.services[role].steps([]), lambda step: answers[step.name]))
    assert ("AES_256_GCM" in asked, "CHACHA20" in asked) == (True, False)


def test_sites_of_two_servers_cannot_share_a_port_and_a_missing_template_is_named():
    both = web_host(zlinux_nginx_sites={"other": {"certificate": "www"}})
    with pytest.raises(InputError, match=r"shop \(apache\) and other \(nginx\) both want port 443"):
        inventory_for(both).roles()
    with pytest.raises(InputError, match="zlinux_apache_template: there is no such file"):
        inventory_for(web_host(zlinux_apache_template="mine.j2")).roles()
    with pytest.raises(InputError, match="zlinux_apache_template: the file is empty"):
        Inventory(web_host(zlinux_apache_template="mine.j2").get, lambda _path: b"\r\n").roles()
