import pytest

from lab.examples import failure_flags, signature_count
from lab.remote import Host
from lab.scenario import merged_report

CURL = "curl --silent --insecure --resolve {0}:443:127.0.0.1 https://{0}/"
testinfra_hosts = ["nginx-bare"]


def test_report_proves_the_token_on_both_hosts():
    report = merged_report()
    found = {(host["name"], each["name"]): each for host in report["hosts"] for each in host["endpoints"]}
    assert {key: (each["verdict"], each["path"][1]["name"]) for key, each in found.items() if key[1] == "shop"} == {
        ("nginx-bare", "shop"): ("token", "PKCS#11 engine"),
        ("nginx-busy", "shop"): ("token", "PKCS#11 provider"),
    }
    assert found["nginx-busy", "plain"]["verdict"] == "unproven"
    assert found["nginx-bare", "shop"]["protocols"] == ["TLSv1.3", "TLSv1.2"]
    assert found["nginx-bare", "shop"]["resumption"] is True


@pytest.mark.parametrize("name", ["nginx-bare", "nginx-busy"])
def test_every_handshake_is_signed_by_the_token_across_reloads(name):
    host = Host(name)
    master = host.main_pid("nginx")
    for _reload in range(3):
        host.sh("systemctl reload nginx")
        before = signature_count(host)
        assert host.failed_handshakes(40, name="shop.example.com") == 0
        assert signature_count(host) - before == 40
    assert host.main_pid("nginx") == master
    assert "Bad file descriptor" not in host.sh("cat /var/log/nginx/error.log")
    assert failure_flags(host) == set()


def test_site_that_was_there_first_stays_the_default_and_ours_reaches_its_application():
    host = Host("nginx-busy")
    assert host.sh(CURL.format("other.example.com")) == "theirs"
    assert host.sh(CURL.format("shop.example.com")) == "shop.example.com https"


def test_only_root_reads_the_pin_and_the_check_leaves_no_file(host):
    pin = host.file("/etc/zlinux-crypto/nginx/pin.cnf")
    assert (pin.user, pin.mode) == ("root", 0o600)
    assert host.check_output("find /etc/nginx -name '*zlinux*'") == "/etc/nginx/sites-enabled/zlinux-crypto.conf"
    assert host.service("nginx").is_enabled
