"""What users and contributors add to the roles: tasks, templates, their own files, and a whole service."""

import json
import re
import shutil

import pytest

from lab import CHECKOUT, caches, releases, snapshots
from lab.examples import OTHER_PIN, failure_flags, managed_files, signature_count, web_host
from lab.remote import playbook
from lab.runs import by_modules

HSTS = "/etc/apache2/conf-enabled/hsts.conf"
HEADERS = "LoadModule headers_module /usr/lib/apache2/modules/mod_headers.so\n"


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


@pytest.fixture
def fork(tmp_path):
    """A copy of the collection to edit, and the variables for a run that uses it."""
    copy = tmp_path / "fork" / releases.COLLECTION
    for part in ("meta", "playbooks", "plugins", "roles"):
        shutil.copytree(CHECKOUT / part, copy / part, ignore=shutil.ignore_patterns("__pycache__"))
    return copy, {"ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "fork"), **caches.controller_environment()}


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
    assert (under_site.host()["outcome"], "included:" in under_site.output) == ("unchanged", False)
    assert (
        '+Header set X-Site "shop shut"' in host.site(tmp_path, {**mine, "motto": "shut"}, "--check", "--diff").output
    )

    host.converge("service_config", unit="apache2", owner="other", files=[{"path": "/tmp/lab/other", "content": ""}])
    by_modules(host, tmp_path, "site", declared())
    assert own()["changed"]
    assert (managed_files(host), host.sh("ls /tmp/lab/other")) == (converged, "/tmp/lab/other")


def test_task_added_to_a_role_runs_on_a_converged_host(serving, fork, tmp_path):
    host, (copy, environment) = serving, fork
    added = {
        "opencryptoki": "ansible.builtin.command: touch /tmp/lab/added",
        "pkcs11_token": "zlinux.crypto.opencryptoki: {members: [admin]}",
    }
    for role, task in added.items():
        tasks = copy / "roles" / role / "tasks/main.yml"
        original = tasks.read_text()
        tasks.write_text(f"{original}\n- name: Added\n  {task}\n")
        run = playbook(tmp_path, {host.name: declared()}, "zlinux.crypto.site", "--skip-tags=verify", **environment)
        assert re.findall(r"included: zlinux.crypto.(\w+)", run.output)[0] == role
        tasks.write_text(original)
    assert host.sh("ls /tmp/lab/added; getent group pkcs11").endswith("admin")


@pytest.mark.slow
def test_survey_meets_what_only_a_real_run_would(host, tmp_path):
    variables = {"zlinux_opencryptoki_members": ["leaver"]}
    host.sh("useradd leaver")
    assert host.site(tmp_path, variables, "--skip-tags=verify").status == 0
    example = {"zlinux.crypto.survey": None, "register": "found"}
    play(
        host, tmp_path, variables, example, {"ansible.builtin.assert": {"that": "found.converged == ['opencryptoki']"}}
    )
    host.sh("sed -i /^leaver:/d /etc/passwd /etc/shadow")
    assert "There is no user leaver" in host.site(tmp_path, variables, "--skip-tags=verify").failure


def test_service_added_as_the_architecture_page_says_is_verified_and_lives(host, fork, tmp_path):
    copy, environment = fork
    section = (CHECKOUT / "docs/architecture.md").read_text().partition("## Adding a service")[2].partition("\n## ")[0]
    files = re.findall(r"(?s)`(roles/\S+)`[^`]*?:\n\n```\w*\n(.*?)```", section)
    assert len(files) == 5
    for path, text in files:
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        (copy / path).write_text(text)
    variables = declared()
    variables["zlinux_stunnel_sites"] = {
        "shop": {**variables.pop("zlinux_apache_sites")["shop"], "proxy": "http://localhost:80"}
    }

    def run(name, *words, **more):
        done = playbook(tmp_path, {host.name: {**variables, **more}}, f"zlinux.crypto.{name}", *words, **environment)
        assert done.status == 0
        return done

    (endpoint,) = run("site").host()["endpoints"]
    assert (endpoint["verdict"], endpoint["path"][0]["name"]) == ("token", "stunnel@zlinux.service")
    before = signature_count(host)
    assert "200 OK" in headers(host)
    assert signature_count(host) == before + 1
    assert "included:" not in run("site", "--tags=stunnel", "--skip-tags=verify").output

    variables["zlinux_tokens"]["main"]["user_pin"] = OTHER_PIN
    run("rotate_pin", "--skip-tags=verify")
    assert (host.failed_handshakes(4, 2), failure_flags(host)) == (0, set())
    run("rollback", zlinux_rollback_to="first")
    assert host.run("systemctl is-active stunnel@zlinux || test -e /etc/stunnel/zlinux.conf").returncode == 1


@pytest.mark.parametrize("name", ["site", "rollback"])
def test_list_tags_shows_the_tags_that_work(tmp_path, name):
    listed = playbook(tmp_path, {"nowhere": {}}, f"zlinux.crypto.{name}", "--list-tags").output
    tags = {tag for line in re.findall(r"TAGS: \[(.+)\]", listed) for tag in line.split(", ")}
    roles = {role.name for role in (CHECKOUT / "roles").iterdir()} - {"benchmark"}
    assert tags == {"zlinux", *(roles if name == "site" else [])}
