"""Descriptions, the registry's owners and traits, and what every role has to offer the survey."""

import ast
import re

import pytest
import yaml

from ansible_collections.zlinux.crypto.plugins.module_utils._base import generations
from ansible_collections.zlinux.crypto.plugins.module_utils._base.x509 import issue, keys
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import discovery
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import registry
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory import roles, schema
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory.resolver import CARD_SETTINGS, Inventory
from ansible_collections.zlinux.crypto.plugins.plugin_utils._rollout import survey
from ansible_collections.zlinux.crypto.plugins.plugin_utils._services.service import Call, for_host, step_of
from lab import CHECKOUT
from lab.examples import web_host
from lab.steps import inventory_for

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
    assert changing - {*routed, *(path.stem for path in PLUGINS.glob("action/*.py"))} == {"survey_steps"}


def test_code_of_every_call_that_a_role_makes_is_sent_with_the_survey():
    imports = ast.walk(ast.parse((PLUGINS / "module_utils/_jobs/survey.py").read_text()))
    sent = {f"{node.module}.{each.name}" for node in imports if isinstance(node, ast.ImportFrom) for each in node.names}
    # The survey does not read the tasks of `issuance`: it has calls of its own for that role, which are found below.
    unread = ("benchmark", "issuance")
    tasks = [path for path in CHECKOUT.glob("roles/*/tasks/main.yml") if path.parts[-3] not in unread]
    modules = {name for path in tasks for name in re.findall(r"zlinux\.crypto\.(\w+):", path.read_text())}
    callers = [*PLUGINS.glob("plugin_utils/_services/*.py"), PLUGINS / "plugin_utils/_rollout/survey.py"]
    code = "".join(path.read_text() for path in callers)
    modules |= set(re.findall(r'(?:[cC]all\(\s*|read_by = \()"(\w+)"', code))
    assert {"nginx_info", "websphere", "zcrypt"} <= modules
    # Trusted certificates are read from other hosts, which the survey leaves to the role.
    assert {step_of(name) for name in modules - {"pkcs11_certificate_info"}} - sent == set()


def test_survey_passes_over_no_role_after_one_that_has_work():
    def role(*rounds):
        for names in rounds:
            assert len((yield [Call("packages", {"name": name}) for name in names])) == len(names)

    def idle(busy):
        def ask(calls):
            names = [call["options"]["name"] for call in calls]
            rounds.append("".join(names))
            return [{}] * (names.index(busy) if busy in names else len(names))

        rounds = []
        return survey.idle_roles(
            {"one": role("ab"), "two": role("", "c", "d"), "three": role("e", "f", "g")}, ask
        ), rounds

    assert idle(None) == (["one", "two", "three"], ["abce", "df", "g"])
    assert idle("b") == ([], ["abce"])
    assert idle("e") == (["one", "two"], ["abce", "d"])
    assert idle("d") == (["one"], ["abce", "df"])


def test_keys_in_the_argument_specs_are_those_that_the_modules_take():
    assert schema.TOKEN["type"]["choices"] == list(discovery.TYPES)
    assert set(schema.TOKEN) - {"state", *CARD_SETTINGS} == set(discovery.ROTATION_OPTIONS) - {"name"}
    assert (schema.CERTIFICATE["key"]["choices"], schema.CERTIFICATE["digest"]["choices"]) == (
        keys.SPECS,
        list(issue.DIGESTS),
    )
    assert roles.options("nginx", "site") == roles.options("apache", "site")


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
    assert (upgraded["owner"], upgraded["traits"]) == (role, for_host(role)["traits"])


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
    inventory = inventory_for(role, {**declared, roles.DESCRIPTIONS[role]["variable"]: {"app": server}})
    steps = inventory.services[role].steps([])
    assert next(steps) == [Call("cipher_suites_info", {})]
    asked = str(steps.send([{"offload": Z15}]))
    assert ("AES_256_GCM" in asked, "CHACHA20" in asked) == (True, False)


def test_sites_of_two_servers_cannot_share_a_port_and_a_missing_template_is_named():
    both = web_host(zlinux_nginx_sites={"other": {"certificate": "www"}})
    with pytest.raises(InputError, match=r"shop \(apache\) and other \(nginx\) both want port 443"):
        inventory_for("nginx", both).roles()
    with pytest.raises(InputError, match="zlinux_apache_template: there is no such file"):
        inventory_for("apache", web_host(zlinux_apache_template="mine.j2")).roles()
    with pytest.raises(InputError, match="zlinux_apache_template: the file is empty"):
        Inventory(web_host(zlinux_apache_template="mine.j2").get, lambda _path: b"\r\n").roles()
