"""In order: the converged host, its rollback, and then the same host as one that serves already."""

import pytest

from lab import layouts
from lab.examples import failure_flags
from lab.layouts import page, signature_count, subject, verdicts
from lab.remote import Host
from lab.scenario import merged_report

MACHINE = "suse.example.com"
HOST, VARIABLES = Host(MACHINE), layouts.declared("suse_layout")
BY_ENGINE, BY_PROVIDER = ("token", "PKCS#11 engine"), ("token", "PKCS#11 provider")
testinfra_hosts = [HOST.name]


def sysconfig(name, value):
    HOST.sh(f"sed -i 's#^APACHE_{name}=.*#APACHE_{name}=\"{value}\"#' /etc/sysconfig/apache2")


def test_zypper_installed_the_stack_and_the_token_is_proved(host):
    (endpoint,) = merged_report()["hosts"][0]["endpoints"]
    assert (endpoint["verdict"], endpoint["path"][1]["name"]) == BY_ENGINE
    installed = set(host.check_output("rpm --query --all --queryformat '%{NAME} '").split())
    assert installed == {"system", "apache2", "openssl-engine-libp11", "openCryptoki", "openCryptoki-64bit"}
    assert {each.user for each in host.process.filter(comm="httpd-prefork")} == {"root", "wwwrun"}
    assert (host.service("apache2").is_enabled, host.service("pkcsslotd").is_enabled) == (True, True)


def test_site_named_after_the_machine_also_gets_clients_without_a_name():
    HOST.write("/srv/www/htdocs/index.html", "page")
    assert subject(HOST, MACHINE) == subject(HOST) == f"CN={MACHINE}"
    assert page(HOST, MACHINE) == page(HOST, MACHINE, with_sni=False) == "page 200"


@pytest.mark.parametrize(("flags", "verb"), [("", "reload"), ("SSL", "restart"), ("", "restart")])
def test_token_signs_every_handshake_whether_or_not_someone_sets_the_flag_for_ssl(flags, verb):
    sysconfig("SERVER_FLAGS", flags)
    HOST.sh(f"systemctl {verb} apache2")
    before = signature_count(HOST)
    assert (HOST.failed_handshakes(20), signature_count(HOST) - before, failure_flags(HOST)) == (0, 20, set())


def test_new_file_is_checked_through_start_apache2_before_it_replaces_ours(tmp_path):
    sites = {"shop": {"certificate": "www", "directives": "NoSuchDirective on"}}
    failure = HOST.site(tmp_path, {**VARIABLES, "zlinux_apache_sites": sites}).failure
    assert "is not valid, so nothing was changed" in failure
    assert "NoSuchDirective" in failure


def test_provider_serves_under_prefork_and_under_a_threaded_mpm(tmp_path):
    variables = {**VARIABLES, "zlinux_apache_interface": "provider"}
    sysconfig("MPM", "event")
    assert verdicts(HOST.site(tmp_path, variables)) == {"shop": ("token", "PKCS#11 provider")}
    sysconfig("MPM", "")
    HOST.sh("systemctl restart apache2")
    assert verdicts(HOST.site(tmp_path, variables)) == {"shop": ("token", "PKCS#11 provider")}


def test_nginx_serves_from_the_token_under_a_unit_that_has_daemon_off_already(tmp_path):
    run = HOST.site(tmp_path, {**VARIABLES, "zlinux_nginx_sites": {"app": {"certificate": "www", "port": 8443}}})
    assert (run.status, verdicts(run)) == (0, {"shop": BY_ENGINE, "app": BY_ENGINE})
    assert HOST.sh("systemctl reload nginx; ls /etc/nginx/vhosts.d") == "zlinux-crypto.conf"
    assert HOST.failed_handshakes(20, port=8443) == 0


def test_rollback_leaves_the_packages_as_they_were_installed(tmp_path):
    assert layouts.roll_back(HOST, tmp_path, VARIABLES).status == 0
    assert HOST.sh("rpm --verify --nomtime apache2 nginx; find /etc/{apache2,nginx}/vhosts.d -type f") == ""
    assert HOST.run("systemctl is-active apache2 nginx").stdout.split() == [b"inactive", b"inactive"]


@pytest.fixture(scope="module")
def serving():
    """Someone's site, in a file that sysconfig includes after all others."""
    layouts.own_site(HOST, "blog.example.com", "/etc/apache2/httpd.conf.local")
    sysconfig("SERVER_FLAGS", "SSL")
    sysconfig("CONF_INCLUDE_FILES", "/etc/apache2/httpd.conf.local")
    HOST.sh("systemctl enable --now apache2")
    return HOST.sh("cat /etc/apache2/httpd.conf*")


def test_site_does_not_take_the_default_from_a_host_that_is_read_later(serving, tmp_path):
    assert "httpd.conf.local:1 would no longer be the default of port 443" in HOST.site(tmp_path, VARIABLES).failure
    assert subject(HOST) == "CN=blog.example.com"


def test_discovered_host_moves_to_the_token_with_its_certificate_and_back(serving, tmp_path):
    run = layouts.adopt_as_proposed(HOST, tmp_path, VARIABLES)
    # Its stock suites include RSA key exchange, which the engine cannot serve.
    assert (run.status, verdicts(run), subject(HOST)) == (0, {"blog.example.com": BY_PROVIDER}, "CN=blog.example.com")
    assert layouts.roll_back(HOST, tmp_path, {"zlinux_tokens": VARIABLES["zlinux_tokens"]}).status == 0
    assert (HOST.sh("cat /etc/apache2/httpd.conf*"), page(HOST, "blog.example.com")) == (serving, "page 200")


def test_site_joins_a_host_in_vhosts_d_which_stays_the_default(serving, tmp_path):
    sysconfig("CONF_INCLUDE_FILES", "")
    HOST.sh("mv /etc/apache2/httpd.conf.local /etc/apache2/vhosts.d/blog.conf")
    assert verdicts(HOST.site(tmp_path, VARIABLES)) == {"shop": BY_ENGINE}
    assert (subject(HOST), subject(HOST, MACHINE)) == ("CN=blog.example.com", f"CN={MACHINE}")
