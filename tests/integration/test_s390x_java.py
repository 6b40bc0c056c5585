"""The JSSE paper's case on emulated s390x: Debian's OpenJDK, the ICA token, and a simulated card."""

import pytest

from lab import stand_ins
from lab.busy import NO_HURRY
from lab.examples import web_host

pytestmark = pytest.mark.slow

PATIENT = {"user": "app", "start_seconds": 900, "expect": "hardware"}


def test_key_in_the_token_and_an_accelerated_one_sign_on_the_card_until_it_is_offline(start_host, tmp_path):
    host = start_host("z", "forky-s390x-java+accelerator")
    in_token = "PKCS11 NONE /etc/zlinux-crypto/java/payments/pin www"
    stand_ins.install(host, f"jsse payments 8443 {in_token}", "jsse legacy 8444 PKCS12 /srv/app.p12 - default")
    declared = {**web_host("ica"), "zlinux_apache_sites": None, "zlinux_verify_seconds": NO_HURRY}
    declared["zlinux_java_services"] = {
        "payments": {"unit": "payments", "port": 8443, "certificate": "www", **PATIENT},
        "legacy": {"unit": "legacy", "port": 8444, "accelerate": "main", **PATIENT},
    }
    done = host.site(tmp_path, declared)
    assert (done.status, [each["verdict"] for each in done.host()["endpoints"]]) == (0, ["hardware", "hardware"])
    host.sh("echo 0 >/sys/devices/ap/card00/online")
    offline = host.verify(tmp_path, declared)
    assert (offline.status, [each["verdict"] for each in offline.host()["endpoints"]]) == (2, ["software", "software"])
