"""httpd and its token under an enforcing SELinux: Debian's kernel and policy, with lab/vm/opencryptoki.cil."""

import os
import platform
import re

import pytest

from lab import vm
from lab.examples import served, web_host
from lab.remote import Host, playbook
from lab.vm.machines import SELINUX

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        (platform.machine(), os.geteuid()) != ("x86_64", 0), reason="Labelling the disk takes root on x86-64."
    ),
]

PORT = 8444
DECLARED = web_host(
    key="ec-p256",
    zlinux_opencryptoki_slots=[{"number": 5, "type": "soft", "tokname": "shop"}],
    zlinux_apache_sites={"shop": {"certificate": "www", "port": PORT, "expect": "token"}},
)
DECLARED["zlinux_tokens"]["main"]["slot"] = 5
FOLDER = "/var/lib/opencryptoki/shop"
SEGMENTS = "/dev/shm/var.lib.opencryptoki"
AUDIT_LOG = "/var/log/audit/audit.log"
# Debian's policy also denies systemd's helpers and semanage a few things, on a host that we have never touched.
OURS = re.compile(r"httpd_|pkcs|opencryptoki|zlinux|initrc_t|setfiles_t|unconfined_t")
# The stock TPM slot's library looks into root's home, and semanage relabels its store, where a module is called pkcs.
NOT_OURS = re.compile(r'[/"]\.trousers|comm="semanage" .*:semanage_store_t:')


@pytest.fixture(scope="module")
def machine():
    try:
        vm.start("selinux-vm", machine=SELINUX)
        vm.add_caches(Host("selinux-vm"))
        yield Host("selinux-vm")
    finally:
        vm.stop("selinux-vm")


@pytest.fixture(scope="module")
def first_run(machine, tmp_path_factory):
    assert machine.sh("getsebool httpd_use_opencryptoki").endswith("off")
    run = machine.site(tmp_path_factory.mktemp("site"), DECLARED)
    assert run.status == 0, denials(machine)
    return run


@pytest.fixture
def host(machine, first_run):
    yield machine
    machine.sh(f": >{AUDIT_LOG}; systemctl reset-failed")


def denials(host):
    lines = host.sh(f"cat {AUDIT_LOG}").splitlines()
    return [line for line in lines if "denied" in line and OURS.search(line) and not NOT_OURS.search(line)]


def types(host, paths):
    return {line.split(":")[2] for line in host.sh(f"stat -c %C {paths}").splitlines()}


def assert_serves_confined(host):
    assert (host.run("systemctl is-active apache2").returncode, denials(host)) == (0, [])
    assert host.failed_handshakes(count=12, clients=4, port=PORT) == 0
    assert set(host.sh("ps -C apache2 -o label=").split()) == {"system_u:system_r:httpd_t:s0"}
    assert (host.sh("getenforce"), denials(host)) == ("Enforcing", [])


def lose_the_segments(host):
    """pkcsslotd's unit removes those of the tokens. Only a boot removes the counters."""
    host.sh("systemctl stop apache2; systemctl restart pkcsslotd")
    assert host.run(f"test -e {SEGMENTS}.shop").returncode == 1


def test_site_lets_a_confined_httpd_serve_from_a_named_token_on_its_own_port(host, first_run):
    assert first_run.host()["endpoints"][0]["verdict"] == "token"
    assert_serves_confined(host)
    assert types(host, "/etc/zlinux-crypto/apache{,/*}") == {"httpd_config_t"}
    assert types(host, "/etc/zlinux-crypto/certificates{,/*}") == {"cert_t"}


def test_it_serves_after_a_reboot_and_nothing_has_drifted(host, tmp_path):
    vm.reboot(host)
    assert_serves_confined(host)
    again = host.site(tmp_path, DECLARED)
    assert (again.status, again.host()["changes"], again.host()["endpoints"][0]["verdict"]) == (0, [], "token")
    assert denials(host) == []


def test_it_serves_after_a_restart_of_pkcsslotd(host):
    lose_the_segments(host)
    host.run("systemctl start apache2")
    assert_serves_confined(host)


def test_it_serves_across_a_restart_of_pkcsslotd_and_a_reload(host):
    host.sh("systemctl start apache2; systemctl restart pkcsslotd")
    assert_serves_confined(host)
    host.sh("systemctl reload apache2")
    assert_serves_confined(host)


def test_it_does_not_start_if_the_guard_cannot_label(host):
    """So this policy does show the fault that the other tests rule out."""
    lose_the_segments(host)
    host.sh("install /bin/true /usr/local/sbin/restorecon")
    started = host.run("systemctl start apache2; status=$?; rm /usr/local/sbin/restorecon; exit $status")
    assert started.returncode != 0
    assert any("var.lib.opencryptoki.shop" in line and ":httpd_t:" in line for line in denials(host))
    reported = host.converge("crypto_facts", gather_subset=["selinux"])["ansible_facts"]["zlinux_crypto"]["selinux"]
    assert {"program": "apache2", "context": "system_u:system_r:httpd_t:s0", "target": "tmpfs_t"} in reported["denials"]


def test_guard_labels_what_another_program_made(host):
    lose_the_segments(host)
    host.sh("pkcsconf -t")
    assert types(host, f"{SEGMENTS}.shop") == {"user_tmpfs_t"}
    host.run("systemctl start apache2")
    assert_serves_confined(host)


@pytest.mark.parametrize("under", ["", "systemd-run --quiet --pipe --wait"], ids=["login", "systemd"])
def test_module_that_loads_the_library_first_labels_what_it_made(host, under):
    lose_the_segments(host)
    host.sh(f"rm -f {SEGMENTS}_stats_*")
    host.converge("opencryptoki_info", under=under)
    assert types(host, f"{SEGMENTS}{{.shop,.swtok,_stats_0}}") == {"pkcs_slotd_tmpfs_t"}


def test_token_that_comes_back_from_an_archive_has_its_labels(host, tmp_path):
    host.sh("systemctl start apache2")
    before = served(host, PORT)
    assert playbook(tmp_path, {host.name: DECLARED}, "zlinux.crypto.backup_token").status == 0
    (archive,) = (tmp_path / "zlinux-backups").iterdir()
    restoring = {**DECLARED, "zlinux_restore_backups": {"main": str(archive)}}
    restored = playbook(tmp_path, {host.name: restoring}, "zlinux.crypto.restore_token")
    assert (restored.status, types(host, f"$(find {FOLDER})")) == (0, {"pkcs_slotd_var_lib_t"})
    assert_serves_confined(host)
    assert served(host, PORT) == before
