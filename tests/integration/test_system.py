"""Db2, qeth and DASD, on a stand-in and simulated devices."""

import json

import pytest

from lab import stand_ins

QETH, DASD = "/sys/bus/ccwgroup/drivers/qeth", "/sys/bus/ccw/devices"
SQLLIB = "/home/db2inst1/sqllib"
RESTART, BOUNCE = ["restart_databases"], ["bounce_interfaces"]


@pytest.fixture(scope="module")
def host(start_host):
    started = start_host("host", "debian13-java+channels")
    stand_ins.install(started, "channels 10.1.0.1")
    return started


@pytest.fixture
def db2(host):
    stand_ins.install(host, "db2")
    host.sh("rm -rf /var/lib/zlinux-crypto")

    def options(config=None, pools=None, autoconfigure=None, **others):
        database = {"config": config, "buffer_pools": pools, "autoconfigure": autoconfigure}
        return {"instance": "db2inst1", "databases": {"tradedb": database}, "kernel_limits": False, **others}

    return options


def stored(host):
    return json.loads(host.sh(f"cat {SQLLIB}/state.json"))


def test_db2_changes_what_differs_in_few_calls_and_restarts_only_with_consent(host, db2):
    config = {"logprimary": 6, "LOGSECOND": "0", "LOCKLIST": "automatic", "SELF_TUNING_MEM": False}
    wish = db2(
        config, {"bp32k": "1GiB"}, dbm={"SVCENAME": "db2c"}, registry={"DB2COMM": "tcpip", "DB2_PINNED_BP": True}
    )
    before = stored(host)
    assert "TRADEDB BP32K = 32768\n" in host.converge("db2", check=True, **wish)["diff"][0]["after"]
    assert stored(host) == before

    host.sh(f": >{SQLLIB}/calls")
    result = host.converge("db2", **wish)
    assert result["changes"]["databases"]["TRADEDB"]["config"] == {
        "LOGPRIMARY": "6",
        "LOGSECOND": "0",
        "SELF_TUNING_MEM": "OFF",
    }
    assert host.sh(f"cat {SQLLIB}/calls").split().count("db2") == 3
    again = host.converge("db2", **wish)
    assert (again["changed"], "DB2_PINNED_BP, LOGPRIMARY, SVCENAME" in again["pending"][0]["change"]) == (False, True)
    assert host.converge("db2", **wish, allow=RESTART)["actions"][0].startswith("restart the Db2 instance")
    assert stored(host)["memory"]["db"]["LOGPRIMARY"] == "6"
    held = host.converge("db2_info", instance="db2inst1", databases=["tradedb"])["db2"]
    assert (held["databases"]["TRADEDB"]["buffer_pools"]["BP32K"], held["deferred"]) == ("32768", [])
    assert host.converge("db2", **wish, allow=RESTART)["changed"] is False


def test_autoconfigure_advises_or_is_applied_once_before_explicit_settings(host, db2):
    advice = host.converge("db2", **db2(autoconfigure={"tpm": 10}))["advice"]["TRADEDB"]
    assert (advice["config"]["LOGPRIMARY"], stored(host)["disk"]["db"]["LOGPRIMARY"]) == ("20", "13")
    wish = db2({"LOGPRIMARY": 13}, autoconfigure={"tpm": 10, "apply": "db_only"})
    host.converge("db2", **wish)
    disk = stored(host)["disk"]
    assert (disk["db"]["LOGBUFSZ"], disk["db"]["LOGPRIMARY"], disk["dbm"]["INTRA_PARALLEL"]) == ("2151", "13", "NO")
    assert host.converge("db2", **wish)["changed"] is False


@pytest.mark.parametrize(
    ("wish", "cause"),
    [
        ({"pools": {"bp32k": "900TiB"}, "registry": {"DB2_PINNED_BP": "yes"}}, "would pin 943718400 MiB"),
        ({"config": {"LOGFILSIZ": 16777152, "LOGPRIMARY": 200}}, "The logs of TRADEDB would take"),
        ({"config": {"LOGPRIMERY": 6}}, "Did you mean LOGPRIMARY?"),
        ({"config": {"LOGPRIMARY": "6; drop database x"}}, "a character that Db2 would treat as syntax"),
        ({"registry": {"DB2_NOPE": 1}}, "no registry variable DB2_NOPE"),
        ({"instance": "nobody"}, "There is no Db2 instance nobody"),
        ({"config": {"LOGPRIMARY": 1}, "dbm": {"SVCENAME": "x"}, "registry": {"DB2COMM": "$(reboot) SSL"}}, "SQL5130N"),
        ({"dbm": {"NUMDB": 0}, "pools": {"ibmdefaultbp": 9}, "allow": RESTART}, "SQL1042C"),
    ],
)
def test_db2_refusal_names_its_cause_and_leaves_the_instance_as_it_was(host, db2, wish, cause):
    before = stored(host)
    assert cause in host.refusal("db2", **db2(**wish))
    assert stored(host) == before
    host.sh("pgrep -x db2sysc")


def test_hardware_check_finds_the_instance_of_another_user(host, db2):
    before = stored(host)
    checks = [each for each in host.converge("assumptions_info")["checks"] if each["name"].startswith("Db2")]
    assert ([each["status"] for each in checks], stored(host)) == (["ok", "ok", "ok", "noted"], before)


def test_kernel_limits_are_raised_and_never_lowered(host, db2):
    host.sh("sysctl -q kernel.msgmax=100000 kernel.msgmnb=16384 kernel.sem='32000 1000 500 32000'")
    host.converge("db2", **db2(kernel_limits=True))
    assert host.sh("sysctl -n kernel.msgmax kernel.msgmnb kernel.sem").split()[:5] == [
        "100000",
        "65536",
        "32000",
        "256000",
        "500",
    ]
    assert "msgmax" not in host.sh("cat /etc/sysctl.d/90-zlinux-crypto-db2.conf")


def test_qeth_persists_always_and_bounces_only_with_consent_and_never_the_connection(host):
    wish = [{"name": "all", "buffer_count": 128}, {"name": "8000", "mtu": 8000, "segmentation_offload": False}]
    state = f"cat {QETH}/*/buffer_count {QETH}/*/bounces /sys/class/net/hsi0/mtu | xargs"
    host.sh("ip route add 10.9.0.0/16 via 10.1.0.254")
    assert len(host.converge("qeth", devices=wish)["pending"]) == 2
    assert host.sh(state) == "64 64 0 0 1500"
    assert "Success: 2" in host.sh("udevadm verify --resolve-names=never /etc/udev/rules.d/40-zlinux*")

    (pending,) = host.converge("qeth", devices=wish, allow=BOUNCE)["pending"]
    assert "carries Ansible's connection" in pending["waits_for"]
    assert host.sh(state) == "64 128 0 1 8000"
    assert "tcp-segmentation-offload: off" in host.sh("ethtool -k hsi0")
    assert "10.9.0.0/16" in host.sh("ip route")
    assert host.converge("qeth", devices=wish, allow=BOUNCE)["changed"] is False
    assert "frame size in the IOCDS allows 8192" in host.refusal("qeth", devices=[{"name": "hsi0", "mtu": 9000}])


def test_papers_udev_rule_is_flagged(host):
    rule = 'ACTION=="add", SUBSYSTEM=="ccwgroup", KERNEL=="0.0.2100", ATTR{buffer_count}="128"\n'
    host.write("/etc/udev/rules.d/51-qeth-0.0.2100.rules", rule)
    assert host.converge("qeth_info")["qeth"]["ineffective_rules"] == ["/etc/udev/rules.d/51-qeth-0.0.2100.rules"]


def test_dasd_frees_aliases_and_never_takes_a_base_offline(host):
    assert "0.0.7111: a base device" in host.refusal("dasd", aliases=["7111"])
    assert "no device 0.0.71fe" in host.refusal("dasd", aliases=["0.0.71fa-0.0.71fe"])
    host.sh("cio_ignore --remove 0.0.71fa")
    assert "0.0.7200 turned out to be a base device" in host.refusal("dasd", aliases=["0.0.71fa", "0.0.7200"])
    assert host.sh(f"cat {DASD}/0.0.{{71fa,7200}}/online").split() == ["0", "1"]
    host.sh(f"echo 0 >{DASD}/0.0.7200/online")

    assert host.converge("dasd", check=True, aliases=["0.0.71FA-71FD"])["changed"]
    base, *_aliases = host.converge("dasd", aliases=["0.0.71FA-71FD"])["devices"]
    assert base["aliases"] == ["0.0.71fa", "0.0.71fb", "0.0.71fc", "0.0.71fd"]
    assert host.converge("dasd_info")["devices"][0] == base
    assert "Success: 1" in host.sh("udevadm verify /etc/udev/rules.d/42-zlinux*")
    assert host.converge("dasd", aliases=["0.0.71fa-0.0.71fd"])["changed"] is False


APT = "apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends"
# It gets the interface that leads nowhere, and no other.
NETWORK_MANAGER = """[main]
no-auto-default=*
dns=none
[keyfile]
unmanaged-devices=*,except:interface-name:hsi0
[device]
match-device=interface-name:hsi0
managed=1
[connectivity]
enabled=false
"""


@pytest.mark.slow
def test_qeth_keeps_its_settings_in_the_profile_of_real_networkmanager(start_host):
    host = start_host("managed", "debian13-java+channels")
    stand_ins.install(host, "channels 10.1.0.1")
    host.write("/etc/NetworkManager/conf.d/lab.conf", NETWORK_MANAGER)
    host.sh(f"{APT} network-manager; systemctl start NetworkManager; nm-online -sq")
    fields = "802-3-ethernet.s390-options,802-3-ethernet.mtu,ethtool.feature-tso"
    profile, rule = f"nmcli -g {fields} connection show hs", "/etc/udev/rules.d/40-zlinux-crypto-qeth-0.0.8000.rules"
    wish = [{"name": "hsi0", "buffer_count": 128, "mtu": 8000, "segmentation_offload": False}]

    # It only mirrors an interface that someone else set up. Changing that profile would hand the interface to it.
    assert "connected (externally)" in host.sh("nmcli device")
    host.converge("qeth", devices=wish)
    assert ('ATTR{mtu}="8000"' in host.sh(f"cat {rule}"), host.sh("ls /etc/NetworkManager/system-connections")) == (
        True,
        "",
    )

    addresses = "ip4 10.1.0.1/24 ipv4.dad-timeout 0 ipv6.method ignore"  # a container cannot probe its neighbours
    host.sh(f"nmcli connection add type ethernet con-name hs ifname hsi0 {addresses}; nmcli -w 20 connection up hs")
    before = host.sh(profile)
    assert "802-3-ethernet.mtu 8000" in str(host.converge("qeth", check=True, devices=wish)["diff"])
    assert host.sh(profile) == before
    host.converge("qeth", devices=wish)
    assert host.sh(profile).split() == ["8000", "off"]
    assert host.sh(f"tail -n +2 {rule}").endswith('KERNEL=="0.0.8000", ATTR{buffer_count}="128"')

    # Only now, since it would not activate a profile with subchannels on this interface.
    grouped = "802-3-ethernet.s390-subchannels 0.0.8000,0.0.8001,0.0.8002 802-3-ethernet.s390-options portno=1"
    host.sh(f"nmcli connection modify hs {grouped}")
    host.converge("qeth", devices=wish)
    assert sorted(host.sh(profile).split()[0].split(",")) == ["buffer_count=128", "portno=1"]
    assert host.run(f"test -e {rule}").returncode == 1
    assert host.converge("qeth", devices=wish)["changed"] is False


@pytest.mark.slow
def test_real_strongswan_and_libreswan_read_the_proposals(start_host):
    """Each only loads a connection. Nothing is negotiated."""
    host = start_host("ipsec", "debian13", ["--cap-add=NET_ADMIN"])
    assert "strongswan is not installed" in host.refusal("ipsec", daemon="strongswan")
    host.write(
        "/etc/strongswan.d/lab.conf",
        "charon-systemd {\n filelog {\n lab {\n path = /run/charon.log\n cfg = 2\n flush_line = yes\n}\n}\n}\n",
    )
    host.write(
        "/etc/swanctl/conf.d/peer.conf", "connections {\n peer {\n children {\n net : zlinux-crypto-esp {\n}\n}\n}\n}\n"
    )
    host.sh(f"{APT} charon-systemd libstrongswan-standard-plugins")
    host.converge("ipsec", daemon="strongswan")
    host.sh("systemctl restart strongswan")
    assert "proposals = ESP:AES_GCM_16_256/ECP_384/ECP_256/MODP_3072" in host.sh("cat /run/charon.log")

    host.sh(f"systemctl stop strongswan; {APT} libreswan")
    host.write("/etc/ipsec.d/peer.conf", "conn peer\n\tleft=127.0.0.1\n\tright=127.0.0.2\n\talso=zlinux-crypto-esp\n")
    proposals = ",".join(host.converge("ipsec", daemon="libreswan")["proposals"])
    assert proposals in host.sh("ipsec readwriteconf --config /etc/ipsec.conf --conn peer")
    assert "AES_GCM_16_256" in host.sh(f"ipsec algparse esp={proposals}")
