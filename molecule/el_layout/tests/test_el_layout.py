"""In order: the converged host, its rollback, and then the same host as one that serves already."""

import pytest

from lab import layouts
from lab.examples import failure_flags
from lab.layouts import page, signature_count, subject, verdicts
from lab.remote import Host
from lab.scenario import merged_report

MACHINE = "el.example.com"
HOST, VARIABLES = Host(MACHINE), layouts.declared("el_layout")
BY_PROVIDER = ("token", "PKCS#11 provider")
THROW_AWAY = f"CN={MACHINE},O=Throw-away"
testinfra_hosts = [HOST.name]


def with_site(**site):
    return {**VARIABLES, "zlinux_apache_sites": {"shop": {"certificate": "www", "expect": "token", **site}}}


def test_dnf_installed_the_stack_and_the_token_is_proved(host):
    (endpoint,) = merged_report()["hosts"][0]["endpoints"]
    assert (endpoint["verdict"], endpoint["path"][1]["name"]) == BY_PROVIDER
    installed = set(host.check_output("rpm --query --all --queryformat '%{NAME} '").split())
    tokens = {"opencryptoki", "opencryptoki-libs", "opencryptoki-swtok"}
    assert installed == {"system", "httpd", "mod_ssl", "pkcs11-provider", *tokens}
    assert {each.user for each in host.process.filter(comm="httpd")} == {"root", "apache"}
    assert "mpm_event_module" in host.check_output("httpd -M")
    assert (host.service("httpd").is_enabled, host.service("pkcsslotd").is_enabled) == (True, True)


def test_site_named_after_the_machine_also_gets_clients_without_a_name():
    HOST.write("/var/www/html/index.html", "page")
    assert subject(HOST, MACHINE) == subject(HOST) == f"CN={MACHINE}"
    assert page(HOST, MACHINE) == page(HOST, MACHINE, with_sni=False) == "page 200"
    assert HOST.sh("rpm --verify mod_ssl") == ""


@pytest.mark.parametrize("verb", ["reload", "restart"])
def test_token_signs_every_handshake_after_the_unit_is_told_to(verb):
    HOST.sh(f"systemctl {verb} httpd")
    before = signature_count(HOST)
    assert (HOST.failed_handshakes(20), signature_count(HOST) - before, failure_flags(HOST)) == (0, 20, set())


@pytest.mark.slow
def test_resumption_can_be_switched_off_although_the_stock_file_has_a_cache(tmp_path):
    assert HOST.verify(tmp_path, VARIABLES).host()["endpoints"][0]["resumption"] is True
    run = HOST.site(tmp_path, {**VARIABLES, "zlinux_apache_session_cache": False})
    assert (run.status, run.host()["endpoints"][0]["resumption"]) == (0, False)


@pytest.mark.slow
def test_nginx_serves_from_the_token_under_a_forking_unit(tmp_path):
    run = HOST.site(tmp_path, {**VARIABLES, "zlinux_nginx_sites": {"app": {"certificate": "www", "port": 8443}}})
    assert (run.status, verdicts(run)) == (0, {"shop": BY_PROVIDER, "app": BY_PROVIDER})
    HOST.sh("systemctl reload nginx")
    assert HOST.failed_handshakes(20, port=8443) == 0


def test_rollback_leaves_the_packages_as_they_were_installed(tmp_path):
    assert layouts.roll_back(HOST, tmp_path, VARIABLES).status == 0
    assert HOST.sh("rpm --verify --nomtime httpd mod_ssl; ls /etc/httpd/conf.d") == "ssl.conf"
    assert HOST.run("systemctl is-active httpd; systemctl is-enabled httpd").stdout.split() == [
        b"inactive",
        b"disabled",
    ]


@pytest.fixture(scope="module")
def serving():
    """Someone uses the stock host, and has added another."""
    layouts.own_site(HOST, "blog.example.com", "/etc/httpd/conf.d/www.conf")
    HOST.sh("systemctl enable --now httpd")
    assert (subject(HOST), page(HOST, MACHINE)) == (THROW_AWAY, "page 200")
    return HOST.sh("cat /etc/httpd/conf.d/*")


def test_stock_host_in_use_is_not_pushed_aside_and_the_advice_to_adopt_it_holds(serving, tmp_path):
    assert "ssl.conf:6 has no ServerName" in HOST.site(tmp_path, VARIABLES).failure
    assert subject(HOST) == THROW_AWAY
    run = HOST.site(tmp_path, with_site(adopt=True))
    assert (run.status, verdicts(run), subject(HOST)) == (0, {"shop": BY_PROVIDER}, f"CN={MACHINE}")
    assert subject(HOST, "blog.example.com") == "CN=blog.example.com"
    assert HOST.site(tmp_path, {**VARIABLES, "zlinux_apache_sites": {}}).status == 0
    assert (HOST.sh("cat /etc/httpd/conf.d/*"), subject(HOST)) == (serving, THROW_AWAY)


@pytest.mark.slow
def test_site_of_another_name_goes_after_a_stock_host_in_use(serving, tmp_path):
    names = {"other": {"token": "main", "key": "ec-p256", "names": ["shop.example.com"]}}
    run = HOST.site(tmp_path, {**with_site(certificate="other"), "zlinux_certificates": names})
    assert (run.status, "clients that send no name" in " ".join(run.output.split())) == (0, True)
    assert (subject(HOST), subject(HOST, "shop.example.com")) == (THROW_AWAY, "CN=shop.example.com")
    assert layouts.roll_back(HOST, tmp_path, VARIABLES).status == 0


@pytest.mark.slow
def test_discovered_hosts_move_to_the_token_with_their_certificates_and_back(serving, tmp_path):
    run = layouts.adopt_as_proposed(HOST, tmp_path, VARIABLES)
    assert (run.status, list(verdicts(run).values())) == (0, [BY_PROVIDER] * 2)
    assert (subject(HOST), subject(HOST, "blog.example.com")) == (THROW_AWAY, "CN=blog.example.com")
    assert layouts.roll_back(HOST, tmp_path, {"zlinux_tokens": VARIABLES["zlinux_tokens"]}).status == 0
    assert (HOST.sh("cat /etc/httpd/conf.d/*"), page(HOST, MACHINE)) == (serving, "page 200")
