"""The collection under ansible-runner, as AWX runs it: a private folder for each job, and artifacts between them."""

import ast
import json
import re
import shutil
import sys
from pathlib import Path

import ansible_runner
import pytest
import yaml

from lab import CHECKOUT, controller
from lab.examples import web_host

IN_ARTIFACTS = "{{ lookup('ansible.builtin.env', 'AWX_ISOLATED_DATA_DIR') }}/report"
SUMMARY = "zlinux_artifact_summary"


class Job:
    def __init__(self, folder, playbook, inventory, limit=None, **variables):
        (folder / "project").mkdir(parents=True)
        plays = [{"ansible.builtin.import_playbook": f"zlinux.crypto.{playbook}"}]
        (folder / "project" / "main.yml").write_text(yaml.safe_dump(plays))
        controller.write_config(folder / "project" / "ansible.cfg")
        runner = ansible_runner.run(
            private_data_dir=str(folder),
            playbook="main.yml",
            inventory={"all": {"hosts": inventory}},
            limit=limit,
            extravars={"zlinux_report_dir": IN_ARTIFACTS, **variables},
            quiet=True,
        )
        events = list(runner.events)
        print("\n".join(event.get("stdout", "") for event in events)[-6000:])  # pytest shows it if the test fails
        self.status = runner.status
        self.artifacts = next(e for e in events if e["event"] == "playbook_on_stats")["event_data"]["artifact_data"]
        self.events = json.dumps(events)
        self.folder = Path(runner.config.artifact_dir, "report")
        self.hosts = {host["name"]: host for host in json.loads((self.folder / "report.json").read_text())["hosts"]}

    def statuses(self):
        return {name: host["status"] for name, host in self.hosts.items()}


def unreachable():
    """Its connection ends at once, and goes nowhere."""
    return {"ansible_ssh_extra_args": "-o ProxyCommand=false"}


def test_slices_merge_from_their_artifacts_alone(host, tmp_path):
    inventory = {host.name: {}, "gone": unreachable(), "forgotten": {}}
    slices = [
        Job(tmp_path / name, "verify", inventory, limit=name, zlinux_report_artifacts=True)
        for name in (host.name, "gone")
    ]
    assert [(job.status, job.statuses()) for job in slices] == [
        ("successful", {host.name: "warn"}),  # it declares nothing
        ("failed", {"gone": "unreachable"}),
    ]
    assert slices[1].artifacts[SUMMARY]["findings"] == {"host-unreachable": 1}
    for job in slices:
        shutil.rmtree(job.folder)

    passed_on = {**slices[0].artifacts, **slices[1].artifacts}
    merged = Job(tmp_path / "merge", "report", inventory, zlinux_hosts="all", **passed_on)
    assert (merged.status, merged.hosts[host.name]) == ("failed", slices[0].hosts[host.name])
    assert merged.hosts["forgotten"]["findings"][0]["id"] == "result-missing"
    assert list(merged.artifacts) == [SUMMARY]
    assert merged.artifacts[SUMMARY]["summary"] == {"pass": 0, "warn": 1, "fail": 1, "unreachable": 1}


@pytest.mark.slow
def test_site_in_slices_merges_from_their_folders_and_leaves_no_pin_in_an_event(host, start_host, tmp_path):
    inventory = {each.name: web_host() for each in (host, start_host("second"))}
    first = Job(tmp_path / "slice-1", "site", inventory, limit=host.name)
    # As in a workflow, where a job's artifacts are the next one's variables.
    second = Job(tmp_path / "slice-2", "site", inventory, limit=f"!{host.name}", **first.artifacts)
    assert [(job.status, job.artifacts[SUMMARY]["hosts"]) for job in (first, second)] == [("successful", 1)] * 2
    pins = [token[key] for token in web_host()["zlinux_tokens"].values() for key in ("user_pin", "so_pin")]
    assert [pin for pin in pins if pin in first.events] == []

    merged = Job(tmp_path / "merge", "report", {}, zlinux_report_sources=f"{tmp_path}/slice-*/artifacts/*/report")
    assert (merged.status, merged.statuses()) == ("successful", dict.fromkeys(inventory, "pass"))
    assert [each["endpoints"][0]["verdict"] for each in merged.hosts.values()] == ["token", "token"]


def test_execution_environment_lists_what_the_controller_imports():
    files = yaml.safe_load((CHECKOUT / "meta/execution-environment.yml").read_text())["dependencies"]
    listed = set(re.findall(r"(?m)^\w+", (CHECKOUT / files["python"]).read_text().lower()))
    nodes = [node for path in (CHECKOUT / "plugins").rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))]
    imported = [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    imported += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    with_ansible_core = {"ansible", "ansible_collections", "yaml"}
    assert {name.partition(".")[0] for name in imported} - sys.stdlib_module_names - with_ansible_core == listed
    assert "openssh" in (CHECKOUT / files["system"]).read_text()


@pytest.mark.slow
def test_request_and_archive_outlast_their_jobs(host, tmp_path):
    declared = web_host(key="ec-p256")
    declared["zlinux_certificates"]["www"]["issuer"] = "ca"
    (request,) = Job(tmp_path / "site", "site", {host.name: declared}).artifacts["zlinux_artifact_requests"]
    assert request["pem"].strip() == host.sh("cat /etc/zlinux-crypto/certificates/www.csr")

    refused = Job(tmp_path / "lost", "backup_token", {host.name: declared})
    assert (refused.status, "would be thrown away" in refused.events) == ("failed", True)
    kept = Job(tmp_path / "kept", "backup_token", {host.name: declared}, zlinux_backup_dir=str(tmp_path / "archives"))
    assert [Path(each["file"]) for each in kept.artifacts["zlinux_artifact_archives"]] == [
        *(tmp_path / "archives").iterdir()
    ]
