"""IBM's real ICA token and libica, on emulated s390x without a card."""

import pytest

from lab.examples import web_host

pytestmark = pytest.mark.slow


def test_site_serves_from_the_ica_token_and_says_that_no_card_did_the_work(start_host, tmp_path):
    host = start_host("z", "debian12-s390x")
    declared = web_host("ica")
    del declared["zlinux_apache_sites"]["shop"]["expect"]
    run = host.site(tmp_path, declared)
    assert run.status == 0
    assert run.host()["hardware"] == {"architecture": "s390x", "ibm_z": True, "cards": []}
    assert [(token["type"], token["slot"], token["condition"]) for token in run.host()["tokens"]] == [
        ("ica", 1, "ready")
    ]
    (endpoint,) = run.host()["endpoints"]
    assert (endpoint["verdict"], endpoint["handshakes"]) == ("software", 20)
    assert "signing-in-software" in run.findings()

    assert host.site(tmp_path, declared).host()["changes"] == []
    assert "libica.so" in host.sh("cat /proc/$(systemctl show -P MainPID apache2)/maps")
