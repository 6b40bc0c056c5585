"""What users add to the roles: their own tasks, templates and files, a whole service, and Mitogen."""

import json
import re
from importlib.util import find_spec
from pathlib import Path

import pytest

from lab import BUILD, CHECKOUT, outside_role, snapshots
from lab.examples import OTHER_PIN, USER_PIN, failure_flags, managed_files, served, signature_count, web_host
from lab.remote import playbook
from lab.runs import by_modules

HSTS = "/etc/apache2/conf-enabled/hsts.conf"
HEADERS = "LoadModule headers_module /usr/lib/apache2/modules/mod_headers.so\n"
SHOP = {"shop": {"certificate": "www", "proxy": "http://localhost:80", "expect": "token"}}


def declared(**more):
    return web_host(key="ec-p256", **more)


def play(host, work, variables, *tasks):
    (work / "own.yml").write_text(
        json.dumps(
            [{"hosts": "all", "gather_facts": False, "become": True, "tasks": [*tasks, {"zlinux.crypto.lease": None}]}]
        )
    )
    done = playbook(work, {host.name: variables}, "own.yml")
    assert done.status == 0
    return done


def headers(host):
    return host.sh("curl --silent --insecure --head https://localhost/")


@pytest.fixture
def serving(shared_host):
    snapshots.converged(shared_host, web_host(key="ec-p256"))
    return shared_host


@pytest.mark.slow
def test_users_task_and_template_stand_beside_the_role(serving, tmp_path):
    host = serving
    converged = managed_files(host)

    def own(*files, **more):
        return host.converge("service_config", unit="apache2", files=list(files), **more)

    content = f"{HEADERS}Header always set Strict-Transport-Security max-age=60\n"
    play(
        host,
        tmp_path,
        {},
        {"zlinux.crypto.service_config": {"unit": "apache2", "files": [{"path": HSTS, "content": content}]}},
    )
    assert "max-age=60" in headers(host)
    assert set(converged) <= set(managed_files(host))
    breaking = {"path": "/etc/apache2/conf-enabled/off.conf", "content": "Listen 22\n"}
    assert "it runs as before" in host.refusal("service_config", unit="apache2", owner="other", files=[breaking])
    assert not own(owner="other")["changed"]

    (tmp_path / "templates").mkdir()
    lines = 'Header set X-Site "{{ site.name }} {{ motto }}"\n# {{ ansible_managed }}\n'
    extending = '{% extends "httpd.conf.j2" %}{% block site %}' + lines + "{% endblock %}"
    (tmp_path / "templates/mine.j2").write_text(extending)
    mine = declared(zlinux_apache_template="mine.j2", motto="open")
    registered = {"that": ["zlinux_apache_result is changed", "'apache2.service' in zlinux_apache_result.actions[0]"]}
    play(
        host,
        tmp_path,
        mine,
        {"ansible.builtin.include_role": {"name": "zlinux.crypto.apache"}},
        {"ansible.builtin.assert": registered},
    )
    assert re.findall(r"max-age=60|X-Site: shop open", headers(host)) == ["max-age=60", "X-Site: shop open"]
    under_site = host.site(tmp_path, mine, "--skip-tags=verify")
    assert under_site.host()["outcome"] == "unchanged"
    assert (
        '+Header set X-Site "shop shut"' in host.site(tmp_path, {**mine, "motto": "shut"}, "--check", "--diff").output
    )

    host.converge("service_config", unit="apache2", owner="other", files=[{"path": "/tmp/lab/other", "content": ""}])
    by_modules(host, tmp_path, "site", declared())
    assert own()["changed"]
    assert (managed_files(host), host.sh("ls /tmp/lab/other")) == (converged, "/tmp/lab/other")


def test_manuals_role_in_another_collection_is_configured_verified_renewed_rotated_and_rolled_back(host, tmp_path):
    outside_role.write(tmp_path / "theirs" / outside_role.COLLECTION)
    environment = {"ANSIBLE_COLLECTIONS_PATH": f"{BUILD / 'collections'}:{tmp_path / 'theirs'}"}
    variables = declared(zlinux_roles=[outside_role.NAME])
    variables["zlinux_stunnel_sites"] = {
        "shop": {**variables.pop("zlinux_apache_sites")["shop"], "proxy": "http://localhost:80"}
    }

    def run(name, *words, **more):
        done = playbook(tmp_path, {host.name: {**variables, **more}}, name, *words, **environment)
        assert done.status == 0
        return done

    first = run("zlinux.crypto.site")
    (endpoint,) = first.host()["endpoints"]
    assert (endpoint["verdict"], endpoint["path"][0]["name"]) == ("token", "stunnel@zlinux.service")
    assert f"{host.name}: stunnel changed: install stunnel4" in first.output
    before = signature_count(host)
    assert "200 OK" in headers(host)
    assert signature_count(host) == before + 1
    assert run("zlinux.crypto.verify").host()["endpoints"][0]["verdict"] == "token"

    alone = {"hosts": "all", "gather_facts": False, "become": True, "roles": [outside_role.NAME]}
    alone["post_tasks"] = [{"ansible.builtin.assert": {"that": "zlinux_stunnel_result is not changed"}}]
    (tmp_path / "alone.yml").write_text(json.dumps([alone]))
    run("alone.yml", zlinux_roles=[])
    variables["zlinux_stunnel_sites"]["shop"]["proxy"] = "http://127.0.0.1:80"
    assert "stunnel changed: " in run("zlinux.crypto.site", "--tags=stunnel", "--skip-tags=verify").output

    old = served(host)
    renewed = run("zlinux.crypto.renew_certificate", zlinux_renew_within_days=9999, zlinux_renew_new_key=True)
    assert (served(host).public_key() != old.public_key(), renewed.host()["endpoints"][0]["verdict"]) == (True, "token")
    run("zlinux.crypto.rollback")
    assert served(host) == old

    variables["zlinux_tokens"]["main"]["user_pin"] = OTHER_PIN
    assert run("zlinux.crypto.rotate_pin").host()["endpoints"][0]["verdict"] == "token"
    assert (host.failed_handshakes(4, 2), failure_flags(host)) == (0, set())

    run("zlinux.crypto.rollback", zlinux_rollback_to="first")
    assert host.run("systemctl is-active stunnel@zlinux || test -e /etc/stunnel/zlinux.conf").returncode == 1


def stunnel_on(host, tmp_path):
    """Returns the role's description, and a function that runs a playbook with the given sites."""
    description = outside_role.write(tmp_path) / "meta/service.yml"
    variables = declared(zlinux_roles=["stunnel"], zlinux_apache_sites=None)

    def run(sites, name="site", *words):
        return playbook(
            tmp_path, {host.name: {**variables, "zlinux_stunnel_sites": sites}}, f"zlinux.crypto.{name}", *words
        )

    return description, run


def unit_state(host):
    return host.sh("for state in active enabled; do systemctl is-$state stunnel@zlinux || true; done").split()


@pytest.mark.slow
def test_outside_service_ends_with_its_last_site_and_a_rollback_brings_it_back(start_host, tmp_path):
    host = start_host("ending", "debian13-stack")
    description, run = stunnel_on(host, tmp_path)
    assert run(SHOP).status == 0
    text = description.read_text()
    description.write_text(text.replace("stunnel@zlinux", "stunnel@prod"))
    assert "has set up stunnel@zlinux.service" in run({}).failure
    description.write_text(text)

    predicted, removed = run({}, "site", "--check"), run({})
    assert (removed.status, removed.host()["changes"]) == (0, predicted.host()["drift"])
    assert (unit_state(host), host.sh("ls /etc/stunnel")) == (["inactive", "disabled"], "README")
    assert run(SHOP, "rollback").status == 0
    assert (unit_state(host), "200 OK" in headers(host)) == (["active", "enabled"], True)
    assert "nothing is left to roll back" in run(SHOP, "rollback").output
    assert (run({}).status, run({}, "rollback", "-e", "zlinux_rollback_to=first").status) == (0, 0)
    assert unit_state(host) == ["inactive", "disabled"]


@pytest.mark.slow
def test_outside_role_replaces_only_a_packages_own_file_and_gives_it_back(start_host, tmp_path):
    host, config = start_host("taking", "debian13-stack"), "/etc/stunnel/README"
    description, run = stunnel_on(host, tmp_path)
    description.write_text(description.read_text().replace("/etc/stunnel/zlinux.conf", config))
    host.sh(f"apt-get update -q; apt-get install -qy stunnel4; ln -s {config} /etc/stunnel/zlinux.conf")
    packaged = host.sh(f"cp {config} /root/packaged; sha256sum {config}; echo edited >>{config}")
    assert f"would replace all of {config}" in run(SHOP).failure
    assert host.sh(f"tail -n 1 {config}; cp /root/packaged {config}") == "edited"
    assert [run(SHOP).host()["outcome"] for _run in range(2)] == ["changed", "unchanged"]
    assert (run({}).status, host.sh(f"sha256sum {config}")) == (0, packaged)


def test_roles_and_modules_work_under_mitogen(host, tmp_path):
    """Its Python outlives each task, so the second play also shows that no state is left in it."""
    needed = [
        f"zlinux.crypto.{name}" for name in ("opencryptoki", "pkcs11_token", "pkcs11_certificate", "apache", "verify")
    ]
    own = {"zlinux.crypto.service_config": {"unit": "apache2", "files": [{"path": HSTS, "content": HEADERS}]}}
    tasks = [
        own,
        {"zlinux.crypto.crypto_facts": None},
        {"zlinux.crypto.apache_info": None},
        {"zlinux.crypto.lease": None},
    ]
    each = {"hosts": "all", "gather_facts": False, "become": True, "roles": needed, "tasks": tasks}
    unchanged = {"ansible.builtin.assert": {"that": "zlinux_apache_result is not changed"}}
    (tmp_path / "own.yml").write_text(json.dumps([each, {**each, "post_tasks": [unchanged]}]))
    plugins = Path(find_spec("ansible_mitogen").origin).with_name("plugins") / "strategy"
    settings = {"ANSIBLE_STRATEGY": "mitogen_linear", "ANSIBLE_STRATEGY_PLUGINS": str(plugins)}
    settings["ANSIBLE_HOST_KEY_CHECKING"] = "false"  # the lab's ssh_config says so too, but Mitogen overrides that
    done = playbook(tmp_path, {host.name: declared()}, "own.yml", "-vvv", **settings)
    assert (done.status, "SSH: EXEC" in done.output) == (0, False)  # as Ansible's own connection would say
    assert json.loads(next(done.report_folder.glob("hosts/*.json")).read_text())["endpoints"][0]["verdict"] == "token"
    assert (USER_PIN in done.output, "Automatic recovery" in done.output) == (False, False)


@pytest.mark.parametrize("name", ["site", "rollback"])
def test_list_tags_shows_the_tags_that_work(tmp_path, name):
    listed = playbook(tmp_path, {"nowhere": {}}, f"zlinux.crypto.{name}", "--list-tags").output
    tags = {tag for line in re.findall(r"TAGS: \[(.+)\]", listed) for tag in line.split(", ")}
    roles = {role.name for role in (CHECKOUT / "roles").iterdir()} - {"benchmark"}
    assert tags == {"zlinux", *(roles if name == "site" else [])}


@pytest.mark.parametrize("in_play", [False, True])
def test_tag_of_an_outside_role_runs_all_plays_wherever_the_role_is_named(tmp_path, in_play):
    outside_role.write(tmp_path)
    named = {"zlinux_roles": ["stunnel"]}
    (tmp_path / "own.yml").write_text(
        json.dumps([{"import_playbook": "zlinux.crypto.site", "vars": named if in_play else {}}])
    )
    hosts = {"nowhere": {"zlinux_stunnel_sites": {}, **({} if in_play else named)}}
    tagged = playbook(tmp_path, hosts, "own.yml", "--tags=stunnel", "-v")
    assert (tagged.status, tagged.host()["outcome"]) == (2, "unreachable")
    assert re.search(r"parts:\s+- stunnel\s+- verify\n", tagged.output)
    other = playbook(tmp_path, hosts, "own.yml", "--tags=theirs")
    assert (other.status, "Run the steps" in other.output) == (0, False)
