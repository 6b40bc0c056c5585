"""In order, on a host of their own."""

import pytest

from ansible_collections.zlinux.crypto.plugins.plugin_utils._declared.roles import SERVICES
from ansible_collections.zlinux.crypto.plugins.plugin_utils._services.service import for_host
from lab import layouts

BROKEN = "/etc/yum.repos.d/broken.repo"
testinfra_hosts = ["el.example.com"]


@pytest.fixture(scope="module")
def bare():
    with layouts.bare("el-layout") as started:
        yield started


def test_check_mode_foresees_the_provider(bare, tmp_path):
    bare.sh("dnf makecache")
    run = bare.site(tmp_path, layouts.declared("el_layout"), "--check", "--diff")
    assert ("+pkcs11-provider" in run.output, "+pkcs11-module-cache-keys = false" in run.output) == (True, True)
    assert bare.sh("rpm --query --all --queryformat %{NAME}") == "system"


def test_missing_package_is_named_and_no_other_is_installed(bare):
    assert "Unable to find a match: softhsm" in bare.refusal("packages", components=["softhsm", "opencryptoki"])
    assert bare.sh("rpm --query --all --queryformat %{NAME}") == "system"


def test_repository_that_does_not_answer_is_no_reason_to_choose_the_provider_but_troubles_no_host_that_has_it(bare):
    bare.write(BROKEN, "[broken]\nname=broken\nbaseurl=file:///missing\n")
    refusal = bare.refusal("packages", components=["pkcs11_interface"])
    assert "repoquery openssl-pkcs11` failed" in refusal
    assert "repo 'broken'" in refusal
    bare.sh("dnf --assumeyes --disablerepo=broken install pkcs11-provider")
    assert not bare.converge("packages", components=["pkcs11_interface"])["changed"]
    bare.sh(f"rm {BROKEN}")


def test_held_lock_is_waited_for(bare):
    layouts.hold_lock(bare, "/var/lib/dnf/rpmdb_lock.pid", 'grep -q "already locked" /var/log/dnf.log')
    assert bare.converge("packages", components=["opencryptoki"])["changed"]
    bare.sh("test -e /run/released; rpm --query opencryptoki")


def test_mod_ssl_that_was_installed_and_never_started_gets_its_certificate(bare):
    bare.sh("dnf --assumeyes install mod_ssl")
    assert b"localhost.crt" in bare.run("httpd -t").stderr
    assert bare.converge("apache_info")["httpd"]["installed"]
    httpd = {"components": [], "description": for_host(SERVICES["apache"])}
    assert bare.converge("packages", **httpd)["actions"] == ["start httpd-init.service"]
    assert not bare.converge("packages", **httpd)["changed"]
    found = bare.converge("apache_info")["httpd"]
    assert (found["interfaces"], found["version"] in bare.sh("httpd -v")) == (["engine", "provider"], True)


def test_stock_host_counts_as_used_after_one_request_also_once_its_log_is_rotated(bare):
    def our_file():
        return bare.converge("apache_info")["httpd"]["config"].rpartition("/")[2]

    bare.sh("systemctl start httpd")
    assert (layouts.subject(bare).endswith("O=Throw-away"), our_file()) == (True, "ssl-zlinux-crypto.conf")
    layouts.page(bare, bare.name)
    bare.sh("systemctl stop httpd; cd /var/log/httpd; mv ssl_access_log ssl_access_log-1; touch ssl_access_log")
    assert our_file() == "zlinux-crypto.conf"
