"""Every public name of an earlier release is still there, and means the same."""

import json
import re
import subprocess
import sys

import pytest

from ansible_collections.zlinux.crypto.plugins.plugin_utils._declared import schema
from ansible_collections.zlinux.crypto.plugins.plugin_utils._declared.host_variables import DEPRECATED_CONSENTS
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory import names
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory.resolver import Inventory
from lab import BUILD, CHECKOUT, releases
from lab.examples import web_host
from lab.remote import playbook

TARGETS = "help demo demo-z test test-all scenario lint reference dist bench bench-apache clean distclean"
# These lost their default in 2.0.0, because it overrode a server's own setting. A new server still gets that value.
LEFT_TO_THE_SERVER = (
    r"(kernel_limits|unlimited_policy|open_files|zlinux_cipher_policy|zlinux_ihs_session_(cache|timeout)"
    r"|zlinux_liberty_servers (port|client_auth)"
    # These defaults have been ignored since 1.1.0.
    r"|certificate_renewal option within_days|zlinux_verify_expiry_days)$"
)
# It was for the collection's own playbook to loop over. `roles` has the same roles.
WITHDRAWN = ["module zlinux.crypto.certificate_renewal returns role_sequence"]
# Those that no argument spec of the release lists: the playbooks' settings, and the keys of named things.
UNLISTED = {
    "1.0.0": """
import json
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory import middleware, names, schema
keys = {"zlinux_tokens": schema.TOKEN, "zlinux_certificates": schema.CERTIFICATE, "zlinux_endpoints": schema.ENDPOINT}
keys.update(zlinux_apache_sites=schema.APACHE_SITE, **dict(middleware.VARIABLES.values()))
print(json.dumps({"variables": sorted(names.known()), "keys": keys}))
""",
    "1.1.0": """
import json
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory import names, resolver, schema
keys = {"zlinux_tokens": schema.TOKEN, "zlinux_certificates": schema.CERTIFICATE, "zlinux_endpoints": schema.ENDPOINT}
keys.update({each.variable: each.keys for each in resolver.Inventory({}.get, lambda _path: None).services.values()})
print(json.dumps({"variables": sorted(names.known()), "keys": keys}))
""",
}


@pytest.fixture(scope="module", params=releases.VERSIONS)
def release(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    releases.unpack(request.param, folder)
    return request.param, folder


@pytest.fixture(scope="module")
def then(release, internal):
    """The names that the release has promised."""
    found = releases.interface(release[1])
    return {name: each for name, each in found.items() if not any(f"{name} ".startswith(f"{it} ") for it in internal)}


@pytest.fixture(scope="module")
def internal(tmp_path_factory):
    """The plugins and options whose documentation calls them internal, in the last release."""
    folder = tmp_path_factory.mktemp("last")
    releases.unpack(releases.VERSIONS[-1], folder)
    found = releases.interface(folder)
    return [*(name for name in found if re.match(r"\W*Internal\.", str(found[name].get("description")))), *WITHDRAWN]


@pytest.fixture(scope="module")
def now():
    return releases.interface(BUILD / "collections")


def narrowed(name, old, new):
    """How an option refuses or reads otherwise what it took before."""
    old = {**old, "choices": [each for each in old.get("choices") or [] if each not in DEPRECATED_CONSENTS]}
    old = {**old, "default": None} if re.search(LEFT_TO_THE_SERVER, name) else old
    problems = [key for key in ("type", "elements", "default") if old.get(key) != new.get(key)]
    problems += ["required"] if new.get("required") and not old.get("required") else []
    return problems + (
        ["choices"] if new.get("choices") and set(old.get("choices") or [""]) - set(new["choices"]) else []
    )


def test_every_name_is_still_there(then, now):
    assert {name.split()[0] for name in then} == {"playbook", "role", "module", "filter", "lookup"}
    assert sorted(set(then) - set(now)) == []


def test_options_take_what_they_took_and_no_new_one_is_required(then, now):
    assert {name: why for name in then if (why := narrowed(name, then[name], now[name]))} == {}
    added = [name for name in now if name not in then and now[name].get("required")]
    assert [name for name in added if re.sub(r"( option |\.)\w+$", "", name) in then] == []


def test_variables_and_the_keys_of_named_things_are_still_known(release):
    version, folder = release
    asked = subprocess.run([sys.executable, "-c", UNLISTED[version]], cwd=folder, capture_output=True, check=True)
    old = json.loads(asked.stdout)
    keys = {
        "zlinux_tokens": schema.TOKEN,
        "zlinux_certificates": schema.CERTIFICATE,
        "zlinux_endpoints": schema.ENDPOINT,
    }
    keys.update({each.variable: each.keys for each in Inventory({}.get, lambda _path: None).services.values()})
    assert set(old["variables"]) - names.known() == set()
    for variable, spec in old["keys"].items():
        found = {key: narrowed(f"{variable} {key}", spec[key], keys[variable][key]) for key in spec}
        assert {key: why for key, why in found.items() if why} == {}, variable


def test_documented_terms_still_answer(then, tmp_path):
    terms = [name.split()[1::2] for name in then if " term " in name]
    assert ["zlinux.crypto.resolved", "renewals"] in terms
    tasks = [{"ansible.builtin.set_fact": {"answer": f"{{{{ query('{name}', '{term}') }}}}"}} for name, term in terms]
    (tmp_path / "terms.yml").write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))
    assert playbook(tmp_path, {"nowhere": web_host()}, "terms.yml").status == 0


def test_few_modules_are_internal(now):
    modules = {name: each for name, each in now.items() if re.fullmatch(r"module \S+", name)}
    assert 0 < sum("Internal." in str(each["description"]) for each in modules.values()) <= 14


def test_make_targets_are_still_there():
    targets = re.findall(r"(?m)^([a-z-]+):", (CHECKOUT / "Makefile").read_text())
    assert set(TARGETS.split()) - set(targets) == set()
