"""The zcrypt module against the simulated bus, which refuses and ignores writes as the kernel does."""

import pytest

from lab import card
from lab.remote import playbook

A, C = {"type": "CEX8A", "domains": [5, 47]}, {"type": "CEX8C"}
SETTINGS = {
    **{"cards": {"0a": "offline", "00.002f": "offline"}, "domain": 47, "poll_thread": True, "poll_timeout": 500000},
    **{"rescan_seconds": 60, "apmask": "-0x10", "aqmask": "-7-9", "device_group": "zcrypt"},
}
SHOW = "cd /sys/bus/ap; grep -H . ap_domain poll_* config_time a?mask devices/*/online; stat -c '%G %a' /dev/z90crypt"
SCRIPT = "sh /etc/zlinux-crypto/zcrypt/apply.sh"


@pytest.fixture(scope="module")
def machine(start_host):
    return start_host("cards", "debian13-stack+accelerator")


@pytest.fixture
def host(machine):
    machine.sh("rm -rf /var/lib/zlinux-crypto /etc/zlinux-crypto /run/zlinux-crypto /etc/udev/rules.d/*zlinux*")
    power_on(machine)
    return machine


def power_on(host, **changes):
    card.power_on(host.name, **{"cards": {"00": A, "0a": C, "10": C}, "interrupts": False, **changes})


def online(host):
    queues = [(each["id"], queue) for each in host.converge("lszcrypt_info")["cards"] for queue in each["queues"]]
    return [f"{name}.{queue['domain']}" for name, queue in queues if queue["status"] == "online"]


def test_settings_are_predicted_applied_once_and_back_after_a_boot(host):
    fresh = host.sh(SHOW)
    predicted = host.converge("zcrypt", check=True, **SETTINGS)["actions"]
    assert (host.sh(SHOW), host.run("test -e /etc/zlinux-crypto").returncode) == (fresh, 1)
    assert host.converge("zcrypt", **SETTINGS)["actions"] == predicted

    bus = host.converge("lszcrypt_info")["bus"]
    assert [bus[key] for key in ("domain", "poll_thread", "poll_timeout", "rescan_seconds")] == [47, True, 500000, 60]
    assert (online(host), bus["aqmask"][:7]) == (["00.5"], "0xfe3ff")
    assert not host.converge("zcrypt", **SETTINGS)["changed"]
    assert not host.converge("zcrypt")["changed"], "what is not given is left alone"

    wanted = host.sh(SHOW)
    assert wanted.endswith("zcrypt 660")
    power_on(host)
    host.sh("systemctl start zlinux-crypto-zcrypt")
    assert host.sh(SHOW).splitlines()[:-1] == wanted.splitlines()[:-1]


def test_rollback_puts_the_bus_the_device_and_the_boot_files_back(host):
    host.sh("systemctl disable zlinux-crypto-zcrypt || true; rm -f /etc/systemd/system/zlinux-crypto-*")
    fresh = host.sh(SHOW)
    host.converge("zcrypt", **SETTINGS)
    host.sh("echo 90 >/sys/bus/ap/config_time")
    result = host.converge("rollback", tokens=[], certificates=[])
    assert host.sh(SHOW) == fresh.replace("config_time:30", "config_time:90")
    assert [each.partition(",")[0] for each in result["obstacles"]] == ["/sys/bus/ap/config_time was not restored"]
    assert host.sh("find /etc -name '*zlinux*'") == ""


def test_failed_run_leaves_online_the_card_that_it_brought_online(host):
    host.sh("echo 0 >/sys/devices/ap/card00/online")
    run = {"id": "20300101T000000Z-abcdef"}
    host.converge("zcrypt", cards={"00": "online"}, run=run)
    host.converge("rollback", tokens=[], certificates=[], to="current", run=run)
    assert host.sh("cat /sys/devices/ap/card00/online") == "1"


def test_rediscovered_card_goes_offline_again_and_no_mask_is_touched(host):
    host.converge("zcrypt", cards={"0a": "offline"}, apmask="+0x10")
    host.sh("echo -16 >/sys/bus/ap/apmask")
    card.rediscover(host.name, "0a")
    assert "0a.5" in online(host)
    assert f'RUN+="/bin/{SCRIPT}"' in host.sh("cat /etc/udev/rules.d/*zlinux*")
    host.sh(SCRIPT)
    assert online(host) == ["00.5", "00.47"]


def test_poll_thread_converges_where_interrupts_make_it_moot(host):
    power_on(host, interrupts=True)
    host.converge("zcrypt", poll_thread=True)
    again = host.converge("zcrypt", poll_thread=True)
    assert (again["changed"], "never polls" in str(again["warnings"])) == (False, True)


def test_refusals_change_nothing(host):
    power_on(host, apmask=[0x10], guests={"guest1": ["10.0005"]})
    fresh, both = host.sh(SHOW), {"00": "offline", "0a": "offline"}
    assert "last usable card" in host.refusal("zcrypt", rescan_seconds=60, cards=both)
    assert "guest1" in host.refusal("zcrypt", rescan_seconds=60, apmask="+16")
    assert "not assigned" in host.refusal("zcrypt", rescan_seconds=60, domain=6)
    assert (host.sh(SHOW), host.run("test -e /var/lib/zlinux-crypto").returncode) == (fresh, 1)

    host.converge("zcrypt", cards=both, allow_last_card_offline=True)
    assert online(host) == []


def test_write_that_the_kernel_refuses_puts_the_others_back(host):
    fresh = host.sh(SHOW)
    refusing = "strace -f -o /dev/null -P /sys/devices/ap/card0a/online -e trace=write -e inject=write:error=EIO"
    failed = host.module("zcrypt", under=refusing, rescan_seconds=60, apmask="-16", cards={"0a": "offline"})
    assert "changes made so far were rolled back" in failed["msg"]
    assert (host.sh(SHOW), host.run("test -e /etc/zlinux-crypto").returncode) == (fresh, 1)


def test_deconfigured_card_waits_for_the_hmc(host):
    power_on(host, cards={"00": A, "0a": {**C, "config": False, "online": False}})
    assert "HMC" in host.converge("zcrypt", cards={"0a": "online"})["pending"][0]["waits_for"]
    power_on(host, cards={"00": A, "0a": {**C, "online": False}})
    assert host.converge("zcrypt", cards={"0a": "online"})["pending"] == []
    assert "0a.5" in online(host)


def test_first_card_restarts_libicas_users_with_consent(host):
    power_on(host, cards={"00": {**A, "online": False}})
    host.write("/etc/systemd/system/signer.service", "[Service]\nExecStart=sleep infinity\n")
    host.converge("service_config", unit="signer", libica=True, files=[{"path": "/tmp/signer", "content": ""}])
    before = host.sh("systemctl show -P MainPID signer")

    assert "restart_services" in host.converge("zcrypt", cards={"00": "online"}, allow=[])["pending"][0]["waits_for"]
    assert host.converge("zcrypt_info")["zcrypt"]["started_before_card"] == ["signer.service"]
    assert host.converge("zcrypt")["actions"] == ["restart signer.service: make it detect the cards"]
    assert host.sh("systemctl show -P MainPID signer") != before
    assert not host.converge("zcrypt")["changed"]


def test_service_user_joins_the_devices_group_and_a_sandbox_lets_the_device_through(host):
    host.write("/etc/systemd/system/walled.service", "[Service]\nPrivateDevices=yes\nExecStart=sleep infinity\n")
    host.converge("zcrypt", device_group="zcrypt")
    options = {"unit": "walled", "user": "admin", "libica": True, "files": [{"path": "/tmp/walled", "content": ""}]}
    host.converge("service_config", **options)
    assert "DeviceAllow=/dev/z90crypt rw" in host.sh("systemctl cat walled")
    assert not host.converge("service_config", **options)["changed"]

    def may_open():
        facts = host.converge("crypto_facts", gather_subset=["services"])["ansible_facts"]["zlinux_crypto"]
        return facts["services"]["services"][0]["may_open_device"]

    assert may_open()
    host.sh("gpasswd --delete admin zcrypt")
    assert not may_open()


def test_away_from_ibm_z_readers_say_so_and_roles_refuse(start_host, tmp_path):
    plain = start_host("plain", "debian13")
    facts = plain.converge("crypto_facts")["ansible_facts"]["zlinux_crypto"]
    answers = [facts[name] for name in ("zcrypt", "cpacf", "libica", "ibmca")]
    answers += [plain.converge(name) for name in ("lszcrypt_info", "icastats_info")]
    assert [(each["available"], "not IBM Z" in each["reason"]) for each in answers] == [(False, True)] * 6
    assert facts["machine"]["generation"] is None
    assert "only on IBM Z" in playbook(tmp_path, {plain.name: {"zlinux_zcrypt_domain": 5}}).failure
