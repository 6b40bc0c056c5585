import os
import re
from pathlib import Path

import pytest
import yaml

from lab.remote import playbook
from lab.scenario import result_of

INVENTORY = Path(os.environ["MOLECULE_SCENARIO_DIRECTORY"], "hosts.yml").read_text()
testinfra_hosts = list(yaml.safe_load(INVENTORY)["all"]["hosts"])


@pytest.fixture
def result(host):
    return result_of(host.check_output("hostname"))


def tools_count(host):
    """Card requests by the real lszcrypt, and signatures on cards by the real icastats."""
    cards = re.findall(r"^\w\w +CEX\w+ +\S+ +\w+ +(\d+)", host.check_output("lszcrypt"), re.MULTILINE)
    return sum(map(int, cards)), int(re.search(r"RSA-CRT \| +(\d+)", host.check_output("icastats --summary"))[1])


def test_verdict_is_hardware_by_cards_and_by_libica(result):
    (endpoint,) = result["endpoints"]
    tracked = {counter["source"] for counter in endpoint["counters"] if counter["outcome"] == "tracked"}
    assert (endpoint["verdict"], endpoint["evidence"]) == ("hardware", "cards")
    assert tracked == {"cards", "icastats", *(["pkcsstats"] if result["tokens"] else [])}
    assert [step["state"] for step in endpoint["path"] if step["layer"] != "Key"] == ["proved"] * 3
    # The emulator's CPACF has no AES.
    assert [each["id"] for each in result["findings"] if each["severity"] != "info"] == ["cpacf-not-enabled"]


@pytest.mark.slow
def test_ibms_tools_agree_with_the_report_and_follow_other_handshakes(host, tmp_path):
    """By `verify`, since a converged `site` makes its service's test handshake after it has read the counters."""
    result = playbook(tmp_path, INVENTORY, "zlinux.crypto.verify").host()
    requests, signatures = tools_count(host)
    counted = [user["functions"].get("RSA-CRT", {"hardware": 0}) for user in result["hardware"]["libica_counters"]]
    assert requests == sum(each["request_count"] for each in result["hardware"]["cards"])
    assert signatures == sum(each["hardware"] for each in counted) >= result["endpoints"][0]["handshakes"]

    client = "OPENSSL_s390xcap=nocex openssl s_client -connect localhost:443 </dev/null"
    assert host.run(f"for each in 1 2 3; do {client} || exit; done").succeeded
    assert tools_count(host)[1] == signatures + 3


def test_system_openssl_configuration_is_untouched(host):
    assert "ibmca" not in host.file("/etc/ssl/openssl.cnf").content_string


@pytest.mark.slow
def test_with_the_cards_offline_it_is_software_and_the_finding_names_the_card(host, result, tmp_path):
    host.check_output("chzcrypt --disable --all")
    run = playbook(tmp_path, INVENTORY, "zlinux.crypto.verify")
    offline = [each["subject"] for each in run.host()["findings"] if each["id"] == "card-offline"]
    assert (run.status, run.host()["endpoints"][0]["verdict"]) == (2, "software")
    assert offline == [f"card {each['id']}" for each in result["hardware"]["cards"]]
    assert "below-expectation" in run.findings()
