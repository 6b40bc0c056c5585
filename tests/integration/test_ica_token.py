"""IBM's real ICA token and libica, on emulated s390x without a card."""

import pytest

from lab.examples import SO_PIN, USER_PIN, web_host

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("image", ["forky-s390x", "debian12-s390x"])
def test_site_serves_from_the_ica_token_and_says_that_no_card_did_the_work(start_host, tmp_path, image):
    host = start_host(image, image)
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
    host.sh("systemctl stop apache2")
    host.sh(f"printf '%s\\n' {SO_PIN} {USER_PIN} {USER_PIN} | pkcsconf -c 1 -u")
