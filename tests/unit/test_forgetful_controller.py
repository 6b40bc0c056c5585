"""Under AWX or ansible-runner, where the job's folder is thrown away."""

import json
import shutil

import pytest

from ansible_collections.zlinux.crypto.plugins.plugin_utils import _throwaway
from ansible_collections.zlinux.crypto.plugins.plugin_utils._report import artifacts
from lab.authority import key_pem, new_key
from lab.examples import token
from lab.issuance_role import Failed


@pytest.fixture
def job(controller, monkeypatch):
    """Returns what ends a job."""
    monkeypatch.setenv("AWX_ISOLATED_DATA_DIR", str(controller.project.parent / "artifacts/7"))
    return lambda: shutil.rmtree(controller.project / "zlinux-requests", ignore_errors=True)


def test_account_key_that_would_be_lost_is_not_made(issuance, ca, job):
    with pytest.raises(Failed, match=r"thrown away.*zlinux_acme_account_key_pem"):
        issuance.run()
    assert ca.requests == []


@pytest.mark.parametrize("line_end", ["\n", "\r\n", " "])
def test_next_job_goes_on_with_the_order_and_removes_its_challenges(issuance, ca, host, controller, job, line_end):
    key = key_pem(new_key())
    issuance.variables["zlinux_acme_account_key_pem"] = key.replace("\n", line_end)
    issuance.use_dns()
    issuance.run(killed_after="order")
    job()
    assert (issuance.run(), len(ca.accounts), len(ca.orders), ca.published) == ("", 1, 1, set())
    written = [each.read_text() for each in controller.project.rglob("*") if each.is_file()]
    assert key.splitlines()[1] not in json.dumps([host.calls, issuance.results, written])


def test_order_that_1_1_0_kept_on_the_controller_moves_to_its_host(issuance, ca, host, controller):
    issuance.run(killed_after="order")
    earlier = controller.project / "zlinux-requests/web1.orders.json"
    earlier.parent.mkdir(exist_ok=True)
    host.path("/var/lib/zlinux-crypto/orders.json").rename(earlier)
    assert (issuance.run(), len(ca.orders), earlier.exists()) == ("", 1, False)


def test_request_is_in_the_output_and_the_artifacts_of_every_job_and_is_a_change_only_once(fleet, controller, job):
    fleet.variables["web1"]["zlinux_certificates"]["www"]["issuer"] = "ca"
    fleet.play("site")
    job()
    controller.shown.clear()
    result = fleet.play("site")["web1"]
    report = {"hosts": [result], "generated": "", "summary": {}, "outcomes": {}}
    (request,) = artifacts.of(report, False)["zlinux_artifact_requests"]
    assert (request["host"], request["certificate"], result["outcome"]) == ("web1", "www", "unchanged")
    assert request["pem"].startswith("-----BEGIN CERTIFICATE REQUEST")
    assert request["pem"].strip() in controller.shown[0]


@pytest.mark.parametrize("folder", ["zlinux-backups", "../artifacts/7/backups"])
def test_archive_that_would_be_lost_is_refused_before_the_host_is_asked(controller, host, job, folder):
    assert (
        "would be thrown away" in controller.task("pkcs11_token_backup", {"tokens": [token()], "dest": folder})["msg"]
    )
    assert host.calls == []


def test_folder_outside_the_job_lasts_unless_it_is_in_the_jobs_container(controller, job, tmp_path, monkeypatch):
    assert not _throwaway.holds(tmp_path / "backups")
    monkeypatch.setattr(_throwaway, "IN_CONTAINER", controller.project.parent)
    assert [_throwaway.holds(tmp_path.joinpath(each)) for each in ("/usr/backups", "/proc/backups")] == [True, False]
