"""The check of a host's variables by name, and what tags choose."""

import pytest

from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory import names
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory.resolver import Inventory
from ansible_collections.zlinux.crypto.plugins.plugin_utils._rollout import plan as planning
from lab.examples import web_host


def plan(**variables):
    variables = {"ansible_check_mode": False, **web_host(zlinux_cipher_policy="modern"), **variables}
    return planning.make("site", variables, Inventory(variables.get, lambda _path: None), lambda _name: None)["work"]


def test_each_variable_that_the_resolver_reads_is_known():
    asked, declared = set(), web_host()
    Inventory(lambda name: asked.add(name) or declared.get(name), lambda _path: None).roles()
    assert "zlinux_zcrypt_cards" in asked
    assert {name for name in asked if name.startswith("zlinux_")} - names.known() == set()


@pytest.mark.parametrize("name", ["zlinux_apache_site", "ZLINUX_APACHE_SITES", "zlinux_Apache_sites"])
def test_near_name_is_suggested(name):
    with pytest.raises(InputError, match="Did you mean zlinux_apache_sites"):
        plan(**{name: {}})


@pytest.mark.parametrize(
    "claim", [{"zlinux_own_variables": "zlinux_team"}, {"motd": {"lines": ["Ask {{ zlinux_team | upper }}"]}}]
)
def test_users_own_variable_is_accepted(claim):
    assert "verify" in plan(zlinux_team="blue", **claim)["parts"]


@pytest.mark.parametrize(
    ("run", "skip", "roles", "verifies"),
    [
        (["all"], [], "opencryptoki pkcs11_token pkcs11_certificate apache cipher_suites", True),
        (["apache"], [], "apache", True),
        (["verify"], [], "", True),
        (["all"], ["apache", "verify", "opencryptoki"], "pkcs11_token pkcs11_certificate cipher_suites", False),
    ],
)
def test_tags_choose_roles(run, skip, roles, verifies):
    planned = plan(ansible_run_tags=run, ansible_skip_tags=skip)
    assert planned["parts"] == [*roles.split(), "verify" if verifies else "release"]


@pytest.mark.parametrize(("given", "sizes"), [(5, ["5"]), ("5", ["5"]), ("30 %", ["30%"]), ([2, "50%"], ["2", "50%"])])
def test_batch_sizes_as_people_write_them(given, sizes):
    assert planning.batches("site", Inventory({"zlinux_batch_size": given}.get, lambda _path: None)).sizes == sizes
