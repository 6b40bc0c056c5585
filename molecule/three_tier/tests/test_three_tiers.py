import json

from lab.remote import Host
from lab.scenario import result_of

testinfra_hosts = ["tier-db"]


def test_web_and_application_tiers_sign_in_their_tokens():
    verdicts = {
        each["name"]: each["verdict"] for name in ("tier-web", "tier-app") for each in result_of(name)["endpoints"]
    }
    assert verdicts == {"www": "token", "trade": "token", "vse1": "unproven"}


def test_database_has_the_papers_values_in_force(host):
    state = json.loads(host.file("/home/db2inst1/sqllib/state.json").content_string)
    assert [state["memory"]["db"][name] for name in ("LOGPRIMARY", "LOGSECOND", "LOGFILSIZ")] == ["6", "0", "262144"]
    assert state["memory"]["db"]["LOGBUFSZ"] == "2151"  # AUTOCONFIGURE's
    assert state["pools"]["IBMDEFAULTBP"] == [1048576, 4096]
    assert state["registry"] == {"DB2COMM": "TCPIP", "DB2_PINNED_BP": "YES", "DB2_USE_ALTERNATE_PAGE_CLEANING": "ON"}
    assert host.sysctl("kernel.msgmnb") == 65536


def test_aliases_are_online_and_no_volume_is_without(host):
    assert host.check_output("cat /sys/bus/ccw/devices/0.0.71f?/alias").split() == ["1"] * 4
    assert "dasd-without-aliases" not in [each["id"] for each in result_of("tier-db")["findings"]]
    assert "dasd-without-aliases" in [each["id"] for each in result_of("tier-web")["findings"]]


def test_hipersockets_changed_at_once_and_the_connections_interface_waits(host):
    assert host.check_output("cat /sys/bus/ccwgroup/drivers/qeth/*/buffer_count").split() == ["64", "128"]
    (pending,) = (each for each in result_of("tier-db")["findings"] if each["id"] == "change-pending")
    assert "carries Ansible's connection" in pending["seen"]


def test_deck_and_proposals_are_written():
    assert "SET WINDOW=65535" in Host("tier-app").sh("cat /etc/zlinux-crypto/vse/vse1.deck")
    assert "esp_proposals = aes256gcm16-" in Host("tier-app").sh("cat /etc/swanctl/conf.d/00-zlinux-crypto.conf")
