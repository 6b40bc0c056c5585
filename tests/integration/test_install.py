"""The collection, installed outside the checkout: from its tarball, from git, and under each end of Ansible's range."""

import os
import re
import subprocess
import tarfile
from functools import partial

import pytest
import yaml

from lab import CHECKOUT, ansible_test, damage, hosts, installed, manual, stand_ins, toolboxes
from lab.examples import OTHER_PIN, SO_PIN, USER_PIN, web_host
from lab.inventories import hosts_of
from lab.remote import Host, playbook

SHIPPED = {
    *("MANIFEST.json", "FILES.json", "README.md", "CHANGELOG.md", "CONTRIBUTING.md", "SECURITY.md", "COPYING"),
    *("changelogs", "docs", "inventories", "meta", "playbooks", "plugins", "roles"),
}
COMPLAINT = re.compile(r"^.*(?:\[(?:DEPRECATION )?WARNING\]|\w+Warning:).*", re.MULTILINE)
# ansible-core 2.16.20 says this of the task that it makes itself to check any role's arguments.
ITS_OWN_COMPLAINT = ("[DEPRECATION WARNING]: Using a mapping for `action`",)


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    return installed.build(tmp_path_factory.mktemp("dist"))


def clean_run(work, inventory, name, variables, *words, expected=()):
    run = playbook(work, inventory, f"zlinux.crypto.{name}", *words, **variables)
    excused = (*expected, *(ITS_OWN_COMPLAINT if "oldest-core" in variables.get("PATH", "") else ()))
    assert (run.status, [line for line in COMPLAINT.findall(run.output) if not line.startswith(excused)]) == (0, [])
    return run


def verdicts(run):
    return {endpoint["verdict"] for host in run.report["hosts"] for endpoint in host["endpoints"]}


def test_tarball_holds_the_whole_collection_and_nothing_of_the_lab(tarball):
    with tarfile.open(tarball) as archive:
        names = archive.getnames()
    assert {name.partition("/")[0] for name in names} == SHIPPED
    assert [name for name in names if re.search(r"__pycache__|\.pyc$|(^|/)\.|inventories/demo", name)] == []
    sources = [path for part in ("playbooks", "plugins", "roles") for path in (CHECKOUT / part).rglob("[!.]*.*")]
    assert {str(path.relative_to(CHECKOUT)) for path in sources if "__pycache__" not in path.parts} <= set(names)


def test_site_runs_from_the_tarball(tarball, host, tmp_path):
    variables = installed.install(tarball, tmp_path)
    run = clean_run(tmp_path, {host.name: web_host(key="ec-p256")}, "site", variables, "-vv")
    assert verdicts(run) == {"token"}
    assert f"task path: {tmp_path}/collections/" in run.output
    assert f"task path: {CHECKOUT}" not in run.output


@pytest.mark.slow
def test_readme_inventory_runs_from_a_git_url_on_a_bare_host(start_host, tmp_path):
    """As the README says to write it away from IBM Z."""
    host = start_host("readme", "debian13")
    repository = ansible_test.copy_collection(tmp_path / "source")
    author = ["-c", "user.name=lab", "-c", "user.email=lab@localhost"]
    for words in (["init"], ["add", "."], [*author, "commit", "--message=Release"]):
        subprocess.run(["git", *words], cwd=repository, check=True, stdout=subprocess.DEVNULL)
    variables = installed.install(f"git+file://{repository}", tmp_path)

    written = next(text for text in manual.blocks(CHECKOUT / "README.md", "yaml") if "hosts:" in text)
    inventory = written.replace("type: ica", "type: soft").replace("expect: hardware", "expect: token")
    inventory, renamed = re.subn(r"(?m)^( +)[\w-]+\.example\.com:", rf"\1{host.name}:", inventory)
    assert renamed == 1
    (tmp_path / "pins.yml").write_text(yaml.safe_dump({"vault_user_pin": USER_PIN, "vault_so_pin": SO_PIN}))
    clean_run(tmp_path, inventory, "site", variables, "-e@pins.yml", "--check", "--diff")
    for name in ("site", "verify"):
        assert verdicts(clean_run(tmp_path, inventory, name, variables, "-e@pins.yml")) == {"token"}


@pytest.mark.slow
def test_galaxy_importer_accepts_the_tarball(tarball, tmp_path):
    variables = {**os.environ, **toolboxes.environment("galaxy-importer"), "ANSIBLE_HOME": str(tmp_path)}
    del variables["ANSIBLE_COLLECTIONS_PATH"]
    command = ["python", "-m", "galaxy_importer.main", tarball]
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True, check=False)
    output = done.stdout + done.stderr
    assert (done.returncode, re.findall(r"(?m)^(?:WARNING|ERROR).*", output)) == (0, [])
    assert "Importer processing completed successfully" in output


def python_for(core):
    """How to start a host, and its interpreter: the oldest controller meets the oldest hosts."""
    if core == "oldest-core":
        # That Python brings its own OpenSSL, so only full hashes of a PIN agree with those of the guard's Python.
        settings = {"options": [f"--volume={toolboxes.ensure('python3.6')}:/opt/python:ro"], "slow_logins": True}
        return settings, "/opt/python/bin/python3.6"
    return {}, "/usr/bin/python3"


@pytest.mark.slow
@pytest.mark.parametrize(("core", "image"), [("oldest-core", "debian13"), ("newest-core", "debian12")])
def test_playbooks_run_without_a_warning(tarball, start_host, tmp_path, core, image):
    """On a bare host, as a user with sudo. conda's Python 3.6 brings a libitm that crashes Debian 12's openCryptoki."""
    variables = installed.install(tarball, tmp_path, toolboxes.environment(core))
    start, interpreter = python_for(core)
    host = start_host(core, image, **start)
    declared = web_host(ansible_python_interpreter=interpreter)
    declared["zlinux_tokens"]["spare"] = {"type": "softhsm", "user_pin": OTHER_PIN, "so_pin": SO_PIN}
    declared["zlinux_certificates"]["spare"] = {"token": "spare", "key": "ec-p256", "names": ["a.example.com"]}
    declared["zlinux_cipher_policy"] = "intermediate"

    def run(name, *words):
        return clean_run(tmp_path, {host.name: declared}, name, variables, *words)

    run("site", "--check", "--diff")
    first = run("site", "-vvv", "--extra-vars=ansible_pipelining=false")
    assert f"[core {toolboxes.TOOLBOXES[core].pip[0].partition('==')[2]}]" in first.output
    assert "sudo -H" in first.output
    assert host.sh(f"{interpreter} -I {damage.GUARD} apache2.service 2>&1") == ""
    assert "changed=0 " in run("site").output
    assert verdicts(run("verify")) == {"token"}
    run("check_assumptions")
    run("backup_token")
    run("renew_certificate", "--extra-vars=zlinux_renew_within_days=400")
    declared["zlinux_tokens"]["main"].update(user_pin=OTHER_PIN, previous_user_pin=USER_PIN)
    assert verdicts(run("rotate_pin")) == {"token"}
    run("rollback")


@pytest.mark.slow
@pytest.mark.parametrize("core", ["oldest-core", "newest-core"])
def test_no_secret_shows_even_where_a_vaulted_pin_is_part_of_a_word(tarball, host, tmp_path, core):
    variables = installed.install(tarball, tmp_path, toolboxes.environment(core))
    (tmp_path / "password").write_text("vault-password")
    encrypt = ["ansible-vault", "encrypt_string", "--vault-password-file=password", "--name=vault_pin", "2048"]
    vaulted = subprocess.run(
        encrypt, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True
    )
    (tmp_path / "pins.yml").write_text(vaulted.stdout)
    declared = {host.name: web_host(user_pin="{{ vault_pin }}")}
    words = ["-vvvv", "--diff", "--extra-vars=@pins.yml", "--vault-password-file=password"]
    done = playbook(tmp_path, declared, "zlinux.crypto.site", *words, **variables)
    table = done.output.partition("\nHOST ")[2].partition("\nReport: ")[0]
    assert (done.status, "pin-guessable" in table, "REDACTED" in table) == (0, True, False)
    assert (SO_PIN in done.output, SO_PIN in host.sh("journalctl --no-pager")) == (False, False)
    assert done.host()["endpoints"][0]["certificate"]["key"] == "rsa-2048"


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["java", "three_tier"])
@pytest.mark.parametrize("core", ["oldest-core", "newest-core"])
def test_middleware_roles_run_without_a_warning(tarball, request, tmp_path, core, scenario):
    variables = installed.install(tarball, tmp_path, toolboxes.environment(core))
    start, interpreter = python_for(core)
    source = CHECKOUT / "molecule" / scenario / "hosts.yml"
    # Under names of their own, since the scenario itself may be running.
    inventory = {}
    for name, declared in hosts_of(source).items():
        request.addfinalizer(partial(hosts.remove, f"{name}-again"))
        hosts.start(f"{name}-again", declared["lab_image"], **start)
        stand_ins.install(Host(f"{name}-again"), *declared["lab_products"])
        inventory[name] = {"ansible_host": f"{name}-again", "ansible_python_interpreter": interpreter}
    (tmp_path / "again.yml").write_text(yaml.safe_dump({"all": {"hosts": inventory}}))
    words = [f"--inventory={source}", "--inventory=again.yml"]
    about_the_lab = ["[WARNING]: Pending for qeth-", "[WARNING]: The kernel runs no ESP cipher"]
    run = clean_run(tmp_path, {}, "site", variables, *words, expected=about_the_lab)
    assert "token" in verdicts(run)


@pytest.mark.slow
def test_zcrypt_runs_under_python_3_6(tarball, start_host, tmp_path):
    variables = installed.install(tarball, tmp_path, toolboxes.environment("oldest-core"))
    start, interpreter = python_for("oldest-core")
    host = start_host("cards", "debian13-stack+mixed", **start)
    settings = {"cards": {"0a": "offline"}, "domain": 47, "device_group": "zcrypt"}
    tasks = [{"zlinux.crypto.zcrypt": settings}, {"zlinux.crypto.zcrypt_info": {}}]
    (tmp_path / "cards.yml").write_text(
        yaml.safe_dump([{"hosts": "all", "become": True, "gather_facts": False, "tasks": tasks}])
    )
    assert (
        playbook(tmp_path, {host.name: {"ansible_python_interpreter": interpreter}}, "cards.yml", **variables).status
        == 0
    )
    assert host.sh("cat /sys/bus/ap/ap_domain /sys/bus/ap/devices/card0a/online").split() == ["47", "0"]


@pytest.mark.slow
@pytest.mark.parametrize(("core", "python"), [("oldest-core", "3.10"), ("oldest-core", "3.6"), ("newest-core", "3.13")])
def test_sanity_passes(tmp_path, core, python):
    variables = {**ansible_test.environment(toolboxes.ensure(core)), **toolboxes.environment(core)}
    # make lint runs pylint. The newest one needs a package from outside the index.
    words = [*ansible_test.SANITY, f"--python={python}", "--skip-test=pylint"]
    if python == "3.6":
        variables["PATH"] += f"{os.pathsep}{toolboxes.ensure('python3.6') / 'bin'}"
        words += ["--test=compile", "--test=import"]
    copy = ansible_test.copy_collection(tmp_path)
    assert subprocess.run(words, cwd=copy, env=variables, stdin=subprocess.DEVNULL, check=False).returncode == 0


@pytest.mark.slow
def test_workflows_pass_actionlint():
    workflows = list(CHECKOUT.glob(".github/workflows/*.yml"))
    assert workflows
    assert subprocess.run([toolboxes.ensure("actionlint") / "bin/actionlint", *workflows], check=False).returncode == 0
