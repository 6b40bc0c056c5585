"""What the roles persist, after a reboot of Debian's real s390x kernel under QEMU."""

import pytest

from lab import card, vm
from lab.examples import SO_PIN, USER_PIN
from lab.remote import Host

pytestmark = pytest.mark.slow

DECLARED = {
    "zlinux_zcrypt_cards": {"0a": "offline", "00.002f": "offline"},
    "zlinux_zcrypt_domain": 47,
    "zlinux_zcrypt_rescan_seconds": 60,
    "zlinux_zcrypt_apmask": "-0x10",
    "zlinux_zcrypt_device_group": "zcrypt",
    "zlinux_tokens": {"main": {"type": "ica", "user_pin": USER_PIN, "so_pin": SO_PIN}},
    "zlinux_ibmca_system_wide": True,
    # Not RSA: the real driver behind /dev/z90crypt has no card.
    "zlinux_ibmca_algorithms": ["DH"],
    "zlinux_ibmca_confirm_seconds": 600,
}
SHOW = "cd /sys/bus/ap; grep -H . ap_domain config_time apmask devices/*/online; stat -c '%G %a' /dev/z90crypt"


@pytest.fixture(scope="module")
def host():
    try:
        vm.start("vm", "mixed")
        vm.add_caches(Host("vm"))
        yield Host("vm")
    finally:
        vm.stop("vm")


def test_settings_are_in_force_after_a_reboot(host, tmp_path):
    run = host.site(tmp_path, DECLARED)
    assert run.status == 0
    assert [run.host()["machine"][key] for key in ("generation", "hypervisor")] == ["z15", "kvm"]
    assert "load the kernel module zcrypt" in run.host()["changes"]
    wanted = host.sh(SHOW)
    card.power_on(host.name, **card.LAYOUTS["mixed"])
    assert host.sh(SHOW) != wanted

    vm.reboot(host)
    assert host.sh(SHOW) == wanted
    assert host.run("test -d /sys/module/zcrypt").returncode == 0
    ended = host.sh("systemctl show -P ExecMainExitTimestampMonotonic zlinux-crypto-zcrypt")
    assert 0 < int(ended) < int(host.sh("systemctl show -P InactiveExitTimestampMonotonic pkcsslotd"))
    assert "ibmca" in host.sh("openssl engine")
    assert host.site(tmp_path, DECLARED).host()["changes"] == []


def test_hardened_unit_can_open_the_device_and_no_other(host):
    """A container cannot show this, since it lacks the privileges for a sandbox."""
    script = (
        "for node in z90crypt vda; do true </dev/$$node && echo $$node; done >/run/a; mv /run/a /run/opened; sleep 1d"
    )
    unit = f"[Service]\nPrivateDevices=yes\nExecStart=bash -c '{script}'\n"
    host.write("/etc/systemd/system/walled.service", unit)
    opened = "until [ -e /run/opened ]; do sleep 1; done; cat /run/opened; rm /run/opened"
    assert host.sh(f"modprobe zcrypt; systemctl start walled; {opened}") == ""
    host.converge("service_config", unit="walled", libica=True, files=[{"path": "/tmp/walled", "content": ""}])
    assert host.sh(opened) == "z90crypt"


ESP = {
    "0x101": "aead 'rfc4106(gcm(aes))' 0x" + "5a" * 36 + " 128",
    "0x102": "enc 'cbc(aes)' 0x" + "5a" * 32 + " auth-trunc 'hmac(sha512)' 0x" + "5a" * 64 + " 256",
}


def test_ipsec_names_the_driver_of_real_associations_and_no_key(host):
    assert "sha512_s390" in host.converge("ipsec", check=True)["modules"]
    assert host.converge("ipsec")["modules"] == ["aes_s390", "sha512_s390"]  # the first finds no AES in the emulator
    for spi, algorithms in ESP.items():
        host.sh(f"ip xfrm state add src 10.0.0.1 dst 10.0.0.2 proto esp spi {spi} {algorithms}")
    found = host.converge("ipsec_info")["ipsec"]["associations"]
    assert {int(each["spi"], 16): each["cpacf"] for each in found} == {0x101: "none", 0x102: "partial"}
    assert "hmac(sha512-s390)" in str(found)
    assert "5a5a" not in str(found)
    assert [host.converge("ipsec", check=check)["changed"] for check in (True, False)] == [False, False]


def test_qeth_rule_is_written_by_real_chzdev(start_host):
    host = start_host("channels", "bookworm-s390x+channels")
    host.sh("chzdev -p -y --no-root-update -e qeth 0.0.8000:0.0.8001:0.0.8002 buffer_count=16")
    rule, wish = "cat /etc/udev/rules.d/41-qeth-0.0.8000.rules", [{"name": "0.0.8000", "buffer_count": 128}]
    before = host.sh(rule)
    assert 'buffer_count}="128"' in host.converge("qeth", check=True, devices=wish)["diff"][0]["after"]
    assert host.sh(rule) == before
    host.converge("qeth", devices=wish)
    assert host.sh(rule) == before.replace('"16"', '"128"')
    assert host.converge("qeth", devices=wish)["changed"] is False
