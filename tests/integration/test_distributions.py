"""What RHEL and SLES have and Debian hosts do not, as far as Debian's own programs can play the part."""

import json
import os

import pytest

from lab import toolboxes
from lab.examples import web_host
from lab.remote import playbook
from lab.steps import inventory_for

pytestmark = pytest.mark.slow

# Like SUSE's, it passes its arguments on without quotes.
START_APACHE2 = "#!/bin/sh\n. /etc/apache2/envvars\nexec /usr/sbin/apache2 $@\n"
IMAGES = os.environ.get("LAB_IMAGES", "").split()


def local_settings(host):
    return set(host.sh("semanage export | grep -E '^(port|fcontext|boolean) -[am] '").splitlines())


def test_selinux_policy_gets_what_httpd_needs_and_gives_it_back(start_host, tmp_path):
    """The real semanage on Debian's policy. The kernel enforces nothing."""
    host = start_host("selinux")
    host.sh("apt-get update && apt-get install -y --no-install-recommends selinux-policy-default 2>&1")
    declared = web_host("softhsm", "ec-p256")
    declared["zlinux_apache_sites"] = {
        "shop": {"certificate": "www", "port": 8444, "proxy": "http://127.0.0.1:9080/"},
        "taken": {"certificate": "www", "port": 5432},  # the policy ships it as PostgreSQL's
        "usual": {"certificate": "www"},
    }
    predicted = host.site(tmp_path, declared, "--check", "--diff")
    assert (predicted.status, host.run("test -e /etc/zlinux-crypto").returncode) == (0, 1)

    assert host.site(tmp_path, declared).status == 0
    made = local_settings(host)
    assert {line.split()[-1] for line in made} == {
        *("8444", "5432", "httpd_can_network_connect"),
        *("'/etc/zlinux-crypto/apache(/.*)?'", "'/etc/zlinux-crypto/certificates(/.*)?'"),
    }
    assert ":httpd_config_t:" in host.sh("matchpathcon /etc/zlinux-crypto/apache/pin.cnf")
    assert "changed=0 " in host.site(tmp_path, declared).output

    endpoint = {"name": "new", "port": 8445}
    assert "not valid" in host.refusal("service_config", unit="apache2", endpoints=[endpoint], validate=["false"])
    assert local_settings(host) == made

    challenge = {"readers": inventory_for(declared).readers(), "requester": host.name, "port": 8402}
    host.converge("http_challenge", **challenge, answers=[{"name": "shop.example.com", "token": "a", "text": "a.b"}])
    host.converge("http_challenge", **challenge)
    assert [line.split()[-1] for line in local_settings(host) - made] == ["8402"]

    assert playbook(tmp_path, {host.name: declared}, "zlinux.crypto.rollback", "-ezlinux_rollback_to=first").status == 0
    assert local_settings(host) <= {"boolean -m -0 httpd_can_network_connect"}


def test_directives_reach_httpd_through_a_starter_that_splits_its_arguments(host):
    host.sh("install /dev/stdin /usr/local/sbin/start_apache2", START_APACHE2.encode())
    host.write("/tmp/lab/os-release", "ID=sles\n")
    host.write("/etc/apache2/vhosts.d/zlinux-crypto.conf", "NoSuchDirective here\n")
    host.sh("mkdir -p /usr/lib64; ln -sfn /usr/lib/apache2/modules /usr/lib64/apache2-event")
    host.sh("ln -sf /tmp/lab/os-release /etc/os-release")
    httpd = host.converge("apache_info")["httpd"]
    assert (httpd["family"], httpd["listens"][0]["port"]) == ("suse", 80)
    checked = host.run(
        "python3 -c 'import json, os, sys; w = json.load(sys.stdin); os.execvp(w[0], w)'",
        json.dumps(httpd["validate"]).encode(),
    )
    assert b"Invalid command 'NoSuchDirective'" in checked.stderr


@pytest.mark.skipif(not IMAGES, reason="LAB_IMAGES names no image of another distribution. They need a registry.")
@pytest.mark.parametrize("image", IMAGES or ["none"])
def test_site_converges_and_verifies_on_another_distribution(start_host, tmp_path, image):
    host = start_host(image.replace(".", "-"), image)
    # Only ansible-core 2.16 reaches the Python 3.6 of RHEL 8 and SLES 15.
    controller = toolboxes.environment("oldest-core") if host.sh("python3 -V").startswith("Python 3.6") else {}
    declared = {host.name: web_host()}
    assert playbook(tmp_path, declared, **controller).status == 0
    again = playbook(tmp_path, declared, **controller)
    assert "changed=0 " in again.output
    assert again.host()["endpoints"][0]["verdict"] == "token"
    assert playbook(tmp_path, declared, "zlinux.crypto.check_assumptions", **controller).status == 0
