"""The JSSE paper's case, and a card's outage, on emulated s390x: OpenJDK, httpd, the ICA token and a simulated card."""

import pytest

from lab import stand_ins
from lab.examples import web_host

pytestmark = pytest.mark.slow

PATIENT = {"user": "app", "start_seconds": 900, "expect": "hardware"}
CARD = "/sys/devices/ap/card00/online"


def verdicts(done):
    return done.status, [each["verdict"] for each in done.host()["endpoints"]]


def test_servers_sign_on_the_card_leave_it_in_an_outage_and_are_brought_back_by_one_run(start_host, tmp_path):
    host = start_host("z", "forky-s390x-java+accelerator")
    in_token = "PKCS11 NONE /etc/zlinux-crypto/java/payments/pin www"
    stand_ins.install(host, f"jsse payments 8443 {in_token}", "jsse legacy 8444 PKCS12 /srv/app.p12 - default")
    declared = {**web_host("ica"), "zlinux_apache_sites": {"shop": {"certificate": "www", "expect": "hardware"}}}
    declared["zlinux_java_services"] = {
        "payments": {"unit": "payments", "port": 8443, "certificate": "www", **PATIENT},
        "legacy": {"unit": "legacy", "port": 8444, "accelerate": "main", **PATIENT},
    }
    assert verdicts(host.site(tmp_path, declared)) == (0, ["hardware"] * 3)

    host.sh(f"echo 0 >{CARD}")
    assert host.failed_handshakes(40, 10) == 0  # so that each worker of httpd meets the outage
    assert verdicts(host.verify(tmp_path, declared)) == (2, ["software"] * 3)
    host.sh(f"echo 1 >{CARD}")
    left = host.verify(tmp_path, declared)
    units = sorted(each["subject"] for each in left.host()["findings"] if each["id"] == "service-left-cards")
    assert units == ["apache2.service", "legacy.service", "payments.service"]

    httpd, done = host.main_pid(), host.site(tmp_path, declared)
    assert (verdicts(done), host.main_pid()) == ((0, ["hardware"] * 3), httpd)
    changes = [each.partition(":")[0] for each in done.host()["changes"]]
    assert changes == ["reload apache2.service", "restart legacy.service", "restart payments.service"]
