"""RHEL 10's route on emulated s390x: no engine, pkcs11-provider, the ICA token and a simulated card."""

import pytest
import yaml

from lab import CHECKOUT, manual
from lab.examples import SO_PIN, USER_PIN

pytestmark = pytest.mark.slow

WITHOUT_ENGINE = """
dpkg --purge libengine-pkcs11-openssl
printf '%s\\n' 'Package: libengine-pkcs11-openssl' 'Pin: version *' 'Pin-Priority: -1' >/etc/apt/preferences.d/lab
"""
# The provider hashes in the token, and the emulated CPACF has SHA-512 alone. So this host's crypto policy asks for it.
SHA512_POLICY = """
sed -i 's/^.openssl_init.$/&\\nssl_conf = lab_ssl/' /etc/ssl/openssl.cnf
printf '%s\\n' '[lab_ssl]' 'system_default = lab_policy' '[lab_policy]' \\
    'SignatureAlgorithms = rsa_pss_rsae_sha512:rsa_pkcs1_sha512' >>/etc/ssl/openssl.cnf
"""


def test_readmes_inventory_ends_in_hardware_under_the_event_mpm_and_so_does_nginx(start_host, tmp_path):
    host = start_host("z", "forky-s390x-provider+accelerator")
    host.sh(WITHOUT_ENGINE + SHA512_POLICY)
    (inventory,) = [each for each in manual.blocks(CHECKOUT / "README.md", "yaml") if "# inventory.yml" in each]
    declared = {**yaml.safe_load(inventory)["web"]["vars"], "vault_user_pin": USER_PIN, "vault_so_pin": SO_PIN}
    done = host.site(tmp_path, declared)
    assert (done.status, [each["verdict"] for each in done.host()["endpoints"]]) == (0, ["hardware"])
    loaded = host.sh(f"cat /proc/{host.main_pid()}/maps")
    assert ("mod_mpm_event" in loaded, "ossl-modules/pkcs11.so" in loaded, "engines-3" in loaded) == (True, True, False)

    host.sh("rm /etc/nginx/sites-enabled/default")  # httpd has its port
    declared["zlinux_nginx_sites"] = {"edge": {"port": 8443, "certificate": "www", "expect": "hardware"}}
    done = host.site(tmp_path, declared)
    assert (done.status, [each["verdict"] for each in done.host()["endpoints"]]) == (0, ["hardware", "hardware"])
