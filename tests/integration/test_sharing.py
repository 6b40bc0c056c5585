"""Real httpd and nginx beside their owners: the stable line, edits by hand, and nginx's own commands."""

import pytest

from lab import releases, runs
from lab.examples import OTHER_PIN, USER_PIN, failure_flags, managed_files
from lab.owner import KEYS, Owner
from lab.remote import playbook
from lab.runs import by_modules

SYSTEM = "/etc/ssl/openssl.cnf"
NEW_KEY = {"zlinux_renew_new_key": True, "zlinux_renew_within_days": 1000}
OWN_KEY = {"key": "ec-p256", "names": ["shop.example.com"]}


@pytest.fixture(scope="module")
def shared_host(start_host):
    return start_host("host", "debian13-web")


@pytest.fixture(params=["apache", "nginx"])
def owner(request, shared_host):
    made = Owner(shared_host, request.param)
    made.serve_shop_and_blog()
    return made


@pytest.fixture
def nginx(shared_host):
    made = Owner(shared_host, "nginx")
    made.serve_shop_and_blog()
    return made


def line_of(owner):
    file = f"/etc/zlinux-crypto/{owner.role}/sites/shop.conf"
    return f"include {file};" if owner.role == "nginx" else f"Include {file}"


def with_line(owner):
    """The owner's two sites, as a template with the line renders them."""
    shop = [each for each in owner.site("shop", line_of(owner)).splitlines(True) if KEYS not in each]
    return "".join(shop) + owner.site("blog")


def plainly(host, command):
    """As a timer runs it."""
    return host.run(f"systemd-run --wait --pipe --quiet {command} </dev/null")


def test_owners_file_is_edited_once_whatever_changes_behind_the_line(owner, tmp_path):
    host, declared = owner.host, owner.adopting(**OWN_KEY)
    by_modules(host, tmp_path, "site", declared)
    written, served = host.sh(f"stat -c %i,%y {owner.file}; cat {owner.file}"), owner.seen("shop")
    assert (written.count(line_of(owner)), "pkcs11" in written) == (1, False)
    by_modules(host, tmp_path, "renew_certificate", {**declared, **NEW_KEY})
    by_modules(host, tmp_path, "site", {**declared, f"zlinux_{owner.role}_interface": "provider"})
    host.sh(f"rm -r /etc/zlinux-crypto/{owner.role}/sites")
    assert by_modules(host, tmp_path, "site", declared, check=True)["outcome"] == "drifted"
    assert host.run(f"ls /etc/zlinux-crypto/{owner.role}/sites").returncode == 2
    assert by_modules(host, tmp_path, "site", declared)["endpoints"][0]["verdict"] == "token"
    assert (host.sh(f"stat -c %i,%y {owner.file}; cat {owner.file}"), owner.seen("shop") != served) == (written, True)


def test_rollback_brings_back_the_lines_of_an_operator_that_site_overwrote(owner, tmp_path):
    host, declared = owner.host, owner.adopting()
    by_modules(host, tmp_path, "site", declared)
    ours = owner.seen("shop")
    owner.issue("shop")
    host.sh(f"cd {KEYS}; mv shop.key urgent.key; mv shop.crt urgent.crt")
    by_hand = owner.site("shop").replace("/shop.", "/urgent.") + owner.site("blog")
    owner.serve(by_hand)
    operators, declared = owner.seen("shop"), owner.adopting(names=["shop.example.com"])
    by_modules(host, tmp_path, "site", declared)
    assert owner.seen("shop") == ours != operators
    by_modules(host, tmp_path, "rollback", declared)
    assert (owner.seen("shop"), host.sh(f"cat {owner.file}")) == (operators, by_hand.strip())


def test_users_line_is_awaited_then_served_and_keeps_its_file_from_going(owner, tmp_path):
    host, declared, before = owner.host, owner.adopting(**OWN_KEY), owner.state()[1:]
    declared[f"zlinux_{owner.role}_sites"] = {"shop": {"include_only": True, "certificate": "www"}}
    waiting = host.site(tmp_path, declared)
    assert (waiting.status, owner.state()[1:]) == (0, before)
    assert line_of(owner) in waiting.findings()["include-awaited"]["seen"]
    by_modules(host, tmp_path, "renew_certificate", {**declared, **NEW_KEY})
    host.write(owner.file, with_line(owner))
    assert "wrong-certificate" in host.verify(tmp_path, declared).findings()
    host.sh(f"systemctl reload {owner.unit}")
    again = by_modules(host, tmp_path, "site", declared)
    assert (again["outcome"], again["endpoints"][0]["verdict"]) == ("unchanged", "token")

    serving = owner.state()
    assert "by hand" in runs.failure(host, tmp_path, "site", {**declared, f"zlinux_{owner.role}_sites": {}})
    assert owner.state() == serving
    host.sh(f"systemctl stop {owner.unit}")
    held = playbook(tmp_path, {host.name: {**declared, "zlinux_rollback_to": "first"}}, "zlinux.crypto.rollback")
    assert f"{owner.file} includes " in str(held.host()["findings"])
    host.sh(f"systemctl start {owner.unit}")
    assert owner.state()[1:] == serving[1:]
    owner.serve(before[0] + "\n")
    assert "wrong-certificate" in host.verify(tmp_path, declared).findings()
    by_modules(host, tmp_path, "rollback", {**declared, "zlinux_rollback_to": "first"})
    assert owner.state()[1:] == before


def test_running_site_that_is_to_get_the_users_line_waits_with_its_key_imported(nginx, tmp_path):
    declared, before = nginx.adopting(), nginx.state()[1:]
    declared["zlinux_nginx_sites"]["shop"].update(include_only=True, expect="token")
    waiting = nginx.host.site(tmp_path, declared)
    assert (waiting.status, "include-awaited" in waiting.findings(), nginx.state()[1:]) == (0, True, before)


@pytest.mark.slow
def test_users_line_may_be_written_before_the_first_run(owner, tmp_path):
    host, declared, served = owner.host, owner.adopting(), owner.seen("shop")
    declared[f"zlinux_{owner.role}_sites"]["shop"]["include_only"] = True
    host.write(owner.file, with_line(owner))
    assert by_modules(host, tmp_path, "site", declared)["endpoints"][0]["verdict"] == "token"
    assert (owner.seen("shop"), host.sh(f"cat {owner.file}")) == (served, with_line(owner).strip())


@pytest.mark.slow
def test_site_that_1_1_0_adopted_moves_to_the_line_with_one_reload(owner, tmp_path):
    host, declared, first = owner.host, owner.adopting(), owner.state()[1:]
    earlier = releases.unpack("1.1.0", tmp_path / "release")
    assert playbook(tmp_path, {host.name: declared}, "zlinux.crypto.site", **earlier).status == 0
    running = host.main_pid(owner.unit)
    changes = by_modules(host, tmp_path, "site", declared)["changes"]
    assert [each.split()[0] for each in changes if owner.unit in each] == ["reload"]
    assert (host.main_pid(owner.unit), line_of(owner) in owner.state()[1]) == (running, True)
    assert plainly(host, "nginx -t" if owner.role == "nginx" else "apachectl -t").returncode == 0
    assert by_modules(host, tmp_path, "site", declared)["outcome"] == "unchanged"
    by_modules(host, tmp_path, "site", {**declared, f"zlinux_{owner.role}_sites": {}})
    assert owner.state()[1:] == first


@pytest.mark.parametrize("interface", ["engine", "provider"])
def test_nginxs_commands_work_under_the_systems_policy_and_no_other_program_sees_the_token(nginx, tmp_path, interface):
    host, declared = nginx.host, nginx.adopting() | {"zlinux_nginx_interface": interface}
    policy = "[openssl_init]\nssl_conf = lab_ssl\n[lab_ssl]\nsystem_default = lab_policy\n[lab_policy]\n"
    host.sh(f"cat >>{SYSTEM}", f"{policy}MinProtocol = TLSv1.2\n".encode())
    others = "openssl list -providers; openssl engine; openssl ciphers -s -tls1_3"
    before = managed_files(host), host.sh(others)
    by_modules(host, tmp_path, "site", declared)
    assert (host.sh(others), USER_PIN in host.sh(f"cat {SYSTEM}")) == (before[1], False)
    by_modules(host, tmp_path, "rotate_pin", with_pin(declared, OTHER_PIN))
    for words in ("-t", "-s reopen", "-s reload"):
        assert plainly(host, f"nginx {words}").returncode == 0
    assert (host.failed_handshakes(name="shop.example.com"), failure_flags(host)) == (0, set())

    own = f"events {{}} pid /tmp/own.pid; error_log stderr; http {{ access_log off; {nginx.site('blog')} }}"
    host.write(f"{KEYS}/own.conf", own.replace("443", "8443"))
    host.sh(f"chmod -R a+rX {KEYS}; setpriv --reuid=nobody --clear-groups nginx -t -e stderr -c {KEYS}/own.conf")

    host.sh(f"echo 'Ciphersuites = TLS_AES_128_GCM_SHA256' >>{SYSTEM}")
    host.sh(f"rm /tmp/own.pid; systemd-run --unit=lab-own --collect nginx -g 'daemon off;' -c {KEYS}/own.conf")
    asking = "curl -skv --retry 9 --retry-connrefused https://localhost:8443/ 2>&1 | grep 'SSL connection'"
    assert "TLS_AES_128_GCM_SHA256" in host.sh(f"OPENSSL_CONF=/dev/null {asking}; systemctl stop lab-own")
    host.sh(f"sed -i '$d' {SYSTEM}")
    by_modules(host, tmp_path, "rollback", {**with_pin(declared, OTHER_PIN), "zlinux_rollback_to": "first"})
    assert [each for each in managed_files(host) if each not in before[0]] == []


def with_pin(declared, pin):
    return {**declared, "zlinux_tokens": {"main": {**declared["zlinux_tokens"]["main"], "user_pin": pin}}}


@pytest.mark.slow
def test_older_nginx_waits_for_consent_and_names_the_tools_that_would_break(start_host, tmp_path):
    host = start_host("older", "debian12")
    host.sh("apt-get update -q && DEBIAN_FRONTEND=noninteractive apt-get install -qy nginx openssl </dev/null")
    owner = Owner(host, "nginx", is_fresh=True)
    owner.serve_shop_and_blog()
    host.write("/etc/logrotate.d/own", "/var/log/own.log {\n postrotate\n  /usr/sbin/nginx -s reopen\n endscript\n}\n")
    proposing = playbook(tmp_path, {host.name: {}}, "zlinux.crypto.discover")
    assert "break_nginx_commands" in (proposing.report_folder / f"host_vars/{host.name}.yml").read_text()
    declared = owner.adopting()
    declared["zlinux_tokens"]["main"]["type"] = "softhsm"  # this soft token has no EC
    before, system = owner.state(), host.sh(f"cat {SYSTEM}")
    waiting = host.site(tmp_path, declared)
    assert (waiting.status, owner.state(), plainly(host, "nginx -t").returncode) == (0, before, 0)
    assert "logrotate (/etc/logrotate.d/own)" in waiting.findings()["change-pending"]["seen"]
    allowing = {**declared, "zlinux_allow": ["restart_services", "break_nginx_commands"]}
    assert (host.site(tmp_path, allowing).status, line_of(owner) in owner.state()[1]) == (0, True)
    assert (plainly(host, "nginx -t").returncode, host.sh(f"cat {SYSTEM}")) == (1, system)
    host.sh("OPENSSL_CONF=/etc/zlinux-crypto/nginx/openssl.cnf nginx -t")
    assert host.site(tmp_path, declared).host()["outcome"] == "unchanged"


def test_httpd_does_not_get_back_a_chain_file_that_its_owner_has_dropped(shared_host, tmp_path):
    owner = Owner(shared_host, "apache")
    owner.issue("shop")
    owner.host.sh(f"cd {KEYS}; sed '1,/END CERT/d' shop.crt >chain.pem")
    owner.serve(owner.site("shop", f"SSLCertificateChainFile {KEYS}/chain.pem"))
    by_modules(owner.host, tmp_path, "site", owner.adopting())
    owner.serve(owner.site("shop"))
    by_modules(owner.host, tmp_path, "site", owner.adopting())
    assert "chain" not in owner.host.sh(f"cat {owner.file} /etc/zlinux-crypto/apache/sites/shop.conf").lower()
    by_modules(owner.host, tmp_path, "site", {**owner.adopting(), "zlinux_apache_sites": {}})
    assert owner.host.sh(f"cat {owner.file}") == owner.site("shop").strip()


@pytest.mark.slow
def test_users_line_is_found_in_a_macro(shared_host, tmp_path):
    owner = Owner(shared_host, "apache")
    owner.serve_shop_and_blog()
    declared = owner.adopting(**OWN_KEY)
    declared["zlinux_apache_sites"]["shop"]["include_only"] = True
    by_modules(owner.host, tmp_path, "site", declared)
    owner.host.sh("a2enmod -q macro")
    shop, end, blog = with_line(owner).partition("</VirtualHost>\n")
    owner.serve(f"<Macro Site $name>\n{shop.replace('shop', '$name')}{end}</Macro>\nUse Site shop\n{blog}")
    again = owner.host.site(tmp_path, declared)
    assert (again.host()["outcome"], "is served once" in again.output) == ("unchanged", False)
    declared["zlinux_certificates"]["www"]["names"] = ["shop.example.com", "www.shop.example.com"]
    assert by_modules(owner.host, tmp_path, "site", declared)["endpoints"][0]["verdict"] == "token"


def test_site_that_its_owner_has_disabled_goes_only_with_its_file_and_is_not_waited_for(owner, tmp_path):
    host, declared, own = owner.host, owner.adopting(), f"{KEYS}/shop.conf"
    opening, including = ("", f"include {own};") if owner.role == "nginx" else ("Listen 8443\n", f"Include {own}")
    host.write(own, opening + owner.site("shop").replace("443", "8443"))
    owner.serve(f"{owner.site('blog')}{including}\n")
    declared[f"zlinux_{owner.role}_sites"]["shop"]["port"] = 8443
    by_modules(host, tmp_path, "site", declared)
    owner.serve(owner.site("blog"))
    without = {**declared, f"zlinux_{owner.role}_sites": {}}
    assert f"{own} includes" in runs.failure(host, tmp_path, "site", without)
    host.sh(f"rm {own}")
    assert by_modules(host, tmp_path, "site", without)["outcome"] == "changed"
    assert by_modules(host, tmp_path, "rollback", declared)["outcome"] == "changed"


def test_copy_of_the_line_beside_another_key_is_warned_of(nginx, tmp_path):
    by_modules(nginx.host, tmp_path, "site", nginx.adopting())
    nginx.serve(
        with_line(nginx).replace("server_name blog.example.com;", f"server_name blog.example.com; {line_of(nginx)}")
    )
    assert "beside a key of its own" in " ".join(nginx.host.site(tmp_path, nginx.adopting()).output.split())
