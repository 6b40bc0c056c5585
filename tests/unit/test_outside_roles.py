"""Service roles from outside the collection: where they are found, and what a mistake in one says."""

import pytest
import yaml

from ansible_collections.zlinux.crypto.plugins.plugin_utils._ansible import trusted
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._rollout import tags
from lab import outside_role
from lab.examples import NO_HARDWARE, openssl_groups, web_host
from lab.steps import drive

SITES = {"shop": {"certificate": "www", "proxy": "http://localhost:80"}}


@pytest.fixture
def role(controller):
    controller.variables.update(web_host(), zlinux_apache_sites=None, zlinux_stunnel_sites=SITES)
    controller.variables.update(zlinux_roles=["stunnel"], __zlinux_playbook="site")
    return outside_role.write(controller.project)


def plan(controller):
    planned = controller.task("rollout", {"phase": "plan"})
    if not planned.get("failed"):
        return planned["work"]["parts"]
    controller.variables["ansible_failed_result"] = planned
    raise InputError(controller.task("rollout", {"phase": "record_failure"})["msg"])


def edit(path, change):
    content = yaml.safe_load(path.read_text())
    change(content)
    path.write_text(yaml.safe_dump(content))


def rendered(controller):
    key = {"spec": "rsa-2048", "token": None, **dict.fromkeys(("location", "exact_location"), "/www.key")}
    held = {"www": {"state": "installed", "pem": "PEM", "path": "/www.crt", "key": key}}
    service = controller.inventory.services["stunnel"]
    server = {**service.described["platforms"]["debian"], "sites": [], "adopted": {}, "route": None}
    read = {"server": {**server, "openssl": OPENSSL}, "certificates": held, "ibmca": None, "offload": NO_HARDWARE}
    (change,) = drive(service.steps([]), lambda step: read if step.name == "service_info" else {})
    return {each["path"]: each["content"] for each in change.options["files"]}["/etc/stunnel/zlinux.conf"]


OPENSSL = {"groups": openssl_groups(), "pkcs11_engine": None, "pkcs11_provider": None}


@pytest.mark.parametrize("given", [["stunnel"], "stunnel", ["roles/stunnel/"], [" ./roles/stunnel", "stunnel"]])
def test_role_is_found_by_its_name_or_path_and_runs_after_the_keys(role, controller, given):
    controller.variables["zlinux_roles"] = given
    assert plan(controller)[-3:] == ["pkcs11_certificate", "stunnel", "verify"]
    assert [each["name"] for each in controller.inventory.endpoints()] == ["shop"]


@pytest.mark.parametrize("given", ["stunel", "example.absent.stunnel", "zlinux.crypto.stunnel", "no/such"])
def test_role_that_is_not_there_is_named(role, controller, given):
    controller.variables["zlinux_roles"] = [given]
    with pytest.raises(InputError, match=f"zlinux_roles lists {given}: there is no such role"):
        plan(controller)


def test_variable_of_a_role_that_is_not_listed_says_where_to_list_it(role, controller):
    controller.variables["zlinux_roles"] = []
    with pytest.raises(InputError, match=r"zlinux_stunnel_sites is not a variable.*zlinux_roles"):
        plan(controller)


def test_its_sites_are_checked_like_any_others(role, controller):
    controller.variables.update(zlinux_apache_sites={"web": {"certificate": "www"}})
    with pytest.raises(InputError, match=r"web \(apache\) and shop \(stunnel\) both want port 443"):
        plan(controller)
    controller.variables["zlinux_stunnel_sites"] = {"shop": {"certificate": "www", "prot": 8443}}
    with pytest.raises(InputError, match=r"(?s)Did you mean port.*missing required arguments: proxy"):
        plan(controller)


def site_keys(specs):
    return specs["argument_specs"]["site"]["options"]


@pytest.mark.parametrize(
    ("file", "change", "said"),
    [
        ("service.yml", lambda it: it.pop("variable"), "missing required arguments: variable"),
        ("service.yml", lambda it: it.update(reload=True), "Did you mean reloads"),
        ("service.yml", lambda it: it.update(template="other.j2"), "there is no template .*other.j2"),
        ("service.yml", lambda it: it.update(variable="zlinux_other"), "`main` must declare zlinux_other"),
        ("service.yml", lambda it: it["platforms"].update(ubuntu={}), "`platforms` has 'ubuntu'"),
        ("service.yml", lambda it: it["platforms"]["debian"].pop("unit"), "platforms.debian: missing required.*unit"),
        ("service.yml", lambda it: it.update(selinux={"folders": {}}), "selinux: missing required"),
        ("service.yml", lambda it: it["platforms"]["debian"].update(validat=["true"]), "Did you mean validate"),
        ("service.yml", lambda it: it["platforms"]["debian"].update(validate="stunnel -t"), "must be a list"),
        ("argument_specs.yml", lambda it: site_keys(it)["proxy"].update(type="string"), "proxy has the type string"),
        ("argument_specs.yml", lambda it: it["argument_specs"].pop("site"), "needs the entry points"),
        ("argument_specs.yml", lambda it: site_keys(it).pop("port"), "must declare the keys"),
        ("argument_specs.yml", lambda it: site_keys(it)["port"].pop("default"), "`port` must be `required`"),
        ("argument_specs.yml", lambda it: site_keys(it).update(adopt={"type": "bool"}), "cannot `adopt`"),
    ],
)
def test_mistake_in_the_role_names_its_file_and_cause(role, controller, file, change, said):
    edit(role / "meta" / file, change)
    with pytest.raises(InputError, match=said) as refusal:
        plan(controller)
    assert str(role) in str(refusal.value)


@pytest.mark.parametrize(("text", "said"), [(None, "there is no"), ("a: [", "cannot be read"), ("- a", "a dictionary")])
def test_description_that_cannot_be_read_is_named(role, controller, text, said):
    description = role / "meta/service.yml"
    description.unlink() if text is None else description.write_text(text)
    with pytest.raises(InputError, match=said):
        plan(controller)


@pytest.mark.parametrize("name", ["nginx", "renewal", "certificates"])
def test_name_that_the_collection_uses_is_refused(role, controller, name):
    role.rename(role.with_name(name))
    controller.variables["zlinux_roles"] = [name]
    with pytest.raises(InputError, match=f"the collection itself uses the name {name}"):
        plan(controller)


def test_role_cannot_take_the_unit_of_another(role, controller):
    edit(role / "meta/service.yml", lambda it: it["platforms"]["debian"].update(unit="nginx", config_dir="/etc"))
    with pytest.raises(InputError, match=r"both use the name nginx\.service"):
        plan(controller)


def test_two_roles_cannot_share_a_name(role, controller):
    outside_role.write(controller.project / "other")
    controller.variables["zlinux_roles"] = ["stunnel", "other/roles/stunnel"]
    with pytest.raises(InputError, match="both use the name stunnel"):
        plan(controller)


def test_its_defaults_reach_the_template_and_give_way_to_the_inventory_and_switch_nothing_on(role, controller):
    (role / "defaults").mkdir()
    defaults = {"stunnel_level": 5, "stunnel_debug": "daemon.{{ stunnel_level }}", "zlinux_stunnel_sites": {}}
    (role / "defaults/main.yml").write_text(yaml.safe_dump(defaults))
    with (role / "templates/stunnel.conf.j2").open("a") as template:
        template.write("debug = {{ stunnel_debug }}\n")
    assert "debug = daemon.5" in rendered(controller)
    controller.variables["stunnel_level"] = trusted("{{ 3 + 4 }}")
    assert "debug = daemon.7" in rendered(controller)
    del controller.variables["zlinux_stunnel_sites"]
    assert "stunnel" not in plan(controller)


@pytest.mark.parametrize("saved", ["main.yaml", "main/levels.yml"])
def test_its_files_are_found_under_each_name_that_ansible_takes(role, controller, saved):
    (role / "meta/argument_specs.yml").rename(role / "meta/argument_specs.yaml")
    (role / "defaults" / saved).parent.mkdir(parents=True)
    (role / "defaults" / saved).write_text("stunnel_debug: 6")
    with (role / "templates/stunnel.conf.j2").open("a") as template:
        template.write("debug = {{ stunnel_debug | default(0) }}\n")
    assert "debug = 6" in rendered(controller)


def test_role_that_runs_alone_is_loaded_from_its_own_path(role, controller, host):
    controller.variables.update(zlinux_roles=[], role_path=str(role), zlinux_stunnel_sites={})
    assert controller.task("tls_service") == {"changed": False, "actions": [], "pending": []}
    assert [name for name, _options in host.steps] == ["managed_info"]
    del controller.variables["role_path"]
    assert "needs the option `role`" in controller.task("tls_service")["msg"]


def test_its_name_is_a_tag_that_leaves_other_hosts_roles_out(controller):
    hosts = {"web1": {}, "web2": {"zlinux_roles": ["example.tls.stunnel"]}}
    given = {"ansible_run_tags": ["stunnel", "theirs"], "groups": {"all": list(hosts)}, "hostvars": hosts}
    of_tasks = tags.of_tasks(given, controller.inventory)
    assert ("stunnel" in of_tasks, "theirs" in of_tasks) == (True, False)
    assert tags.chosen(["apache", "stunnel", "verify"], given, controller.inventory) == ["stunnel", "verify"]
