"""What is chosen on the distributions that the lab cannot have: packages, and SELinux's settings."""

from functools import partial

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._engine import packages, selinux_policy
from ansible_collections.zlinux.crypto.plugins.module_utils._engine.selinux_policy import Policy
from ansible_collections.zlinux.crypto.plugins.module_utils._hardware import mainframe
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import lease
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger.changes import Change
from ansible_collections.zlinux.crypto.plugins.module_utils._system import (
    commands,
    distributions,
    package_managers,
    selinux,
    systemd,
)
from ansible_collections.zlinux.crypto.plugins.plugin_utils._declared.roles import SERVICES
from ansible_collections.zlinux.crypto.plugins.plugin_utils._services.service import for_host
from lab.distributions import recipe

RHEL, SLES, UBUNTU = 'ID="rhel"\nID_LIKE="fedora"\n', "ID='sles'\r\nID_LIKE=suse # and more\n", "ID=ubuntu\n"
needs = partial(selinux_policy.Needs, for_host(SERVICES["apache"])["selinux"])


def asks(argv):
    return "install" not in argv or "--simulate" in argv


@pytest.fixture
def install(monkeypatch):
    """Runs the packages module against a package manager that only answers. Returns what it was told to install."""

    def run_on(release, components, installed=(), offered=(), confined=False, status=0):
        asked_for = []

        def run(argv, *_words, **_options):
            asked_for.append(argv)
            listed = "".join(f"{name} installed\n" for name in installed)
            asked = installed if argv[0] == "rpm" else offered
            if "repoquery" in argv:
                return commands.Finished(0, "".join(f"{name}-0:1-1.s390x\n" for name in offered).encode(), "")
            return commands.Finished(int(argv[-1] not in asked) if asks(argv) else status, listed.encode(), "")

        monkeypatch.setattr(distributions.disk, "read_text", lambda _path: release)
        monkeypatch.setattr(commands, "run", run)
        monkeypatch.setattr(mainframe, "is_ibm_z", lambda: True)
        monkeypatch.setattr(selinux, "is_in_use", lambda: confined)
        monkeypatch.setattr(systemd, "start", lambda unit: asked_for.append(["install", f"and start {unit}"]))
        change = Change(lease.Run("run"), False, [])
        change.leased, change.journal.record = True, lambda *_kind, **_details: {}
        packages.converge(
            change,
            {
                "components": [each for each in components if each != "httpd"],
                "description": for_host(SERVICES["apache"]) if "httpd" in components else {},
            },
        )
        done = [argv for argv in asked_for if not asks(argv)]
        return " ".join(
            word for argv in done for word in argv if word != "install" and word[0] != "-" and "=" not in word
        )

    return run_on


@pytest.mark.parametrize(
    ("release", "components", "host", "expected"),
    [
        (RHEL, ["opencryptoki", "ica_token"], {}, "dnf libica opencryptoki opencryptoki-icatok opencryptoki-libs"),
        (RHEL, ["pkcs11_interface"], {"offered": ["openssl-pkcs11"]}, "dnf openssl-pkcs11"),
        (RHEL, ["pkcs11_interface"], {}, "dnf pkcs11-provider"),
        (RHEL, ["httpd"], {"installed": ["httpd"]}, "dnf mod_ssl and start httpd-init.service"),
        (SLES, ["httpd"], {"confined": True}, "zypper apache2 policycoreutils-python-utils"),
        (SLES, ["opencryptoki"], {"confined": True}, "zypper openCryptoki openCryptoki-64bit"),
        (SLES, ["ibmca"], {"offered": ["openssl-ibmca-provider"]}, "zypper openssl-ibmca"),
        (SLES, ["ibmca_provider"], {"offered": ["openssl-ibmca-provider"]}, "zypper openssl-ibmca"),
        (SLES, ["ibmca"], {"installed": ["openssl-ibmca-provider"]}, ""),
        (SLES, ["ibmca"], {"offered": ["openssl-ibmca-provider"], "installed": ["openssl-ibmca"]}, ""),
        (UBUNTU, ["db2"], {"offered": ["libaio1"]}, "apt-get libaio1"),
        (UBUNTU, ["db2"], {}, "apt-get libaio1t64"),
    ],
)
def test_packages_are_chosen_by_what_the_host_has(install, release, components, host, expected):
    assert install(release, components, **host) == expected


def test_zypper_has_not_failed_when_it_only_skipped_another_repository(install):
    assert install(SLES, ["softhsm"], status=106) == "zypper softhsm"
    with pytest.raises(HostError, match="softhsm` failed with status 104"):
        install(SLES, ["softhsm"], status=104)


def test_zypper_that_only_updated_itself_is_run_again(monkeypatch):
    statuses = [103, 0]
    monkeypatch.setattr(commands, "run", lambda *_words, **_options: commands.Finished(statuses.pop(0), b"", ""))
    package_managers.Zypper().install(["apache2"])
    assert statuses == []


@pytest.mark.parametrize(("release", "status"), [(RHEL, 200), (SLES, 7)])
def test_lock_is_not_waited_for_without_end(install, monkeypatch, release, status):
    monkeypatch.setattr(package_managers, "LOCK_SECONDS", 0)
    with pytest.raises(HostError, match="was still locked after 0 seconds"):
        install(release, ["softhsm"], status=status)


PORTS = """\
SELinux Port Type              Proto    Port Number

http_cache_port_t              tcp      8080, 10001-10010
http_port_t                    tcp      7000, 80, 443
http_port_t                    udp      8444
pki_ca_port_t                  tcp      829, 9443-9447
unreserved_port_t              tcp      61000-65535, 1024-32767
gatekeeper_port_t              tcp      7000
"""
BOOLEANS = """\
httpd_can_network_connect      (off  ,  off)  Allow httpd to can network connect
httpd_can_network_relay        (off  ,  off)  Allow httpd to can network relay
httpd_use_opencryptoki         (on   ,  off)  Allow httpd to use opencryptoki
"""
EXPORT = """\
port -D
port -m -t http_port_t -r 's0' -p tcp 7000
port -a -t ssh_port_t -r 's0' -p tcp 2222
fcontext -a -f a -t httpd_config_t -r 's0' '/etc/zlinux-crypto/apache(/.*)?'
fcontext -a -f a -t their_own_t -r 's0' '/etc/zlinux-crypto/certificates(/.*)?'
fcontext -a -e /var/www /srv/www
"""


@pytest.mark.parametrize(
    ("wanted", "lines"),
    [
        (needs([443, 8080, 10005, 7000, 2222]), []),
        (needs([8444, 9443, 8444]), ["port -a -t http_port_t -p tcp 8444", "port -a -t http_port_t -p tcp 9443"]),
        (needs([829]), ["port -m -t http_port_t -p tcp 829"]),
        (needs(backend_ports=[8080]), ["boolean -m -1 httpd_can_network_relay"]),
        (needs(backend_ports=[8080, 9080]), ["boolean -m -1 httpd_can_network_connect"]),
        (needs(opencryptoki=True), ["boolean -m -1 httpd_use_opencryptoki"]),
    ],
)
def test_selinux_gets_only_what_it_lacks(wanted, lines):
    policy = Policy(
        selinux_policy.parse_ports(PORTS),
        selinux_policy.parse_booleans(BOOLEANS),
        selinux_policy.parse_export(EXPORT),
    )
    assert [selinux_policy._command(each, policy) for each in selinux_policy.plan(wanted, policy)] == lines


@pytest.mark.parametrize(
    ("config", "in_use"),
    [
        ("SELINUX=enforcing\nSELINUXTYPE=targeted\n", True),
        ('# SELINUX=disabled\r\n SELINUX="Permissive"\r\n', True),
        ("SELINUX=disabled\n", False),
        ("SELINUX=enforcing\nSELINUXTYPE=removed\n", False),
    ],
)
def test_selinux_counts_when_the_next_boot_will_have_it(plug, tmp_path, monkeypatch, config, in_use):
    plug()
    (tmp_path / "targeted/policy").mkdir(parents=True)
    (tmp_path / "config").write_text(config)
    monkeypatch.setattr(selinux, "CONFIG", str(tmp_path / "config"))
    assert selinux.is_in_use() is in_use


def test_lab_starts_from_the_image_that_the_user_names(monkeypatch):
    monkeypatch.setenv("LAB_BASE_EL9", "localhost/own-rhel")
    source, script = recipe("el9", "useradd admin")
    assert (source, script.split()[0], script.split()[-1]) == ("localhost/own-rhel", "dnf", "admin")
