"""Real httpd and nginx that others configured: they can always start again, and clients see only what was asked for."""

import itertools
import re

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from ansible_collections.zlinux.crypto.plugins.module_utils._base.x509.keys import PublicKey
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from lab import releases, snapshots
from lab.examples import (
    OTHER_PIN,
    USER_PIN,
    certificate,
    failure_flags,
    key_removal,
    rollback_options,
    served,
    token,
    wait_for_resumption,
)
from lab.owner import KEYS, PASSWORD, Owner
from lab.remote import playbook
from lab.steps import change_of

ROTATION = {"tokens": [token(user_pin=OTHER_PIN, previous_user_pin=USER_PIN)]}
RENEWAL = {"certificates": [certificate(issuer="self")], "within_days": 400, "new_key": True}
UNASKED = "differences that the inventory does not ask for"
slow = pytest.mark.slow


@pytest.fixture(scope="module")
def shared_host(start_host):
    return start_host("host", "debian13-web")


@pytest.fixture(params=["apache", "nginx"])
def owner(shared_host, request):
    return Owner(shared_host, request.param)


@pytest.fixture
def httpd(shared_host):
    return Owner(shared_host, "apache")


@pytest.fixture
def nginx(shared_host):
    return Owner(shared_host, "nginx")


@pytest.fixture(scope="module")
def adopted_on(shared_host):
    """Gives the owner of a server with shop and blog, of which shop is adopted."""
    kept = {}

    def adopted(role):
        if role not in kept:
            owner = Owner(shared_host, role)
            owner.serve_shop_and_blog()
            owner.adopt()
            kept[role] = owner, snapshots.take(shared_host)
        owner, snapshot = kept[role]
        snapshots.restore(shared_host, snapshot, owner.unit)
        return owner

    return adopted


@pytest.fixture(params=["apache", "nginx"])
def adopted(adopted_on, request):
    return adopted_on(request.param)


def refused(owner, module, **options):
    return owner.refusal_that_changes_nothing(lambda: owner.host.refusal(module, **options))


def giving_back(owner):
    return change_of(owner.host, owner.role, {**owner.adopting(), f"zlinux_{owner.role}_sites": {}})


def test_no_path_stops_a_server_that_would_not_come_back(adopted):
    owner = adopted
    owner.host.converge("pkcs11_token_backup", tokens=[token()])
    owner.host.converge("pkcs11_certificate", certificates=[certificate(name="spare")])
    restore = {"tokens": [token()], "backups": {"main": on_request(owner.host)}, "discard_newer": True}
    steps = {"pkcs11_pin": ROTATION, "certificate_renewal": RENEWAL, "pkcs11_token_restore": restore}
    steps["rollback"] = {**rollback_options(), "to": "first"}
    owner.host.sh(f"cp {owner.file} {KEYS}/good; echo 'Nonsense on;' >>{owner.file}")
    for module, options in steps.items():
        assert re.search(r"neither reloaded nor stopped.*Nonsense", refused(owner, module, **options)), module

    owner.host.sh(f"cp {KEYS}/good {owner.file}; cp {KEYS}/shop.key {KEYS}/blog.key")
    for module, options in steps.items():
        said = refused(owner, module, **options)
        assert f"the key {KEYS}/blog.key does not match the certificate {KEYS}/blog.crt" in said, module
    assert (failure_flags(owner.host), owner.host.sh("ls /var/lib/zlinux-crypto/owed 2>&1 | grep json || true")) == (
        set(),
        "",
    )


@slow
def test_no_restart_with_a_lost_token_key_or_an_encrypted_key_of_another_certificate(httpd):
    httpd.issue("shop")
    httpd.issue("blog", encrypted=True)
    httpd.host.write(f"{KEYS}/tell", f"#!/bin/sh\necho {PASSWORD}\n")
    httpd.host.sh(f"chmod +x {KEYS}/tell")
    httpd.serve(f"SSLPassPhraseDialog exec:{KEYS}/tell\n" + httpd.site("shop") + httpd.site("blog"))
    httpd.adopt()
    httpd.host.sh(f"cp {KEYS}/blog.crt {KEYS}/good; cp {KEYS}/shop.crt {KEYS}/blog.crt")
    assert f"the key {KEYS}/blog.key does not match" in refused(httpd, "pkcs11_pin", **ROTATION)
    httpd.host.sh(f"cp {KEYS}/good {KEYS}/blog.crt; {key_removal('soft')}")
    assert "which shop.example.com (" in refused(httpd, "pkcs11_pin", **ROTATION)


@slow
def test_an_owners_unloaded_listener_on_a_port_that_is_taken_stops_no_server(adopted):
    owner = adopted
    owner.host.sh(f"echo '{'Listen 22' if owner.role == 'apache' else 'server { listen 22; }'}' >>{owner.file}")
    for module, options in (("pkcs11_pin", ROTATION), ("rollback", rollback_options())):
        assert "port 22, which another program has" in refused(owner, module, **options)


@slow
def test_earlier_files_that_a_killed_rollback_was_trying_do_not_stay(adopted_on):
    httpd = adopted_on("apache")
    httpd.issue("shop", encrypted=True)
    working = httpd.host.sh(f"cat {httpd.file}")
    for step in itertools.count(1):
        assert httpd.host.module("rollback", kill_at=step, **rollback_options()) == {"killed": True}
        if httpd.host.sh(f"cat {httpd.file}") != working:
            break
        httpd.host.sh("systemctl stop 'zlinux-crypto-resume-*'; rm -f /var/lib/zlinux-crypto/owed/*")
    wait_for_resumption(httpd.host)
    assert httpd.host.sh(f"cat {httpd.file}") == working
    assert "type the password" in httpd.host.refusal("rollback", **rollback_options())


@slow
def test_units_that_stop_with_a_server_run_again_and_its_own_unit_behaves_as_before(owner):
    owner.serve_shop_and_blog()
    host, unit = owner.host, f"{owner.unit}.service"
    for name, tie in (("backend", f"Requires={unit}"), ("shipper", "PartOf=lab-backend.service")):
        host.write(f"/run/systemd/system/lab-{name}.service", f"[Unit]\n{tie}\n[Service]\nExecStart=/bin/sleep 1h\n")
    asking = "[Service]\nExecStartPost=/usr/bin/curl -sko /dev/null https://127.0.0.1/\n"
    host.write(f"/etc/systemd/system/{unit}.d/theirs.conf", asking)
    host.sh(f"systemctl disable -q {unit}; systemctl daemon-reload; systemctl start lab-backend lab-shipper")
    options = owner.prepare(owner.adopting())
    assert "lab-backend.service and lab-shipper" in str(
        host.converge("service_config", check=True, **options)["warnings"]
    )
    steps = {"service_config": options, "pkcs11_pin": ROTATION}
    steps["rollback"] = {**rollback_options(user_pin=OTHER_PIN), "to": "first"}
    for module, given in steps.items():
        host.converge(module, **given)
        states = host.sh(f"systemctl is-active lab-backend lab-shipper; systemctl is-enabled {unit} || true").split()
        assert states == ["active", "active", "disabled"], module


@slow
def test_start_of_nginx_with_a_token_fails_if_it_cannot_open_its_port(adopted_on):
    nginx = adopted_on("nginx")
    nginx.host.sh(f"echo 'server {{ listen 22; }}' >>{nginx.file}")
    assert nginx.host.run("systemctl restart nginx").returncode == 1


@slow
def test_damage_that_site_has_repaired_does_not_hold_up_a_rollback(httpd):
    httpd.serve_shop_and_blog()
    first = httpd.state()[1:]
    httpd.adopt()
    httpd.host.sh(": >/etc/zlinux-crypto/apache/by-certificate/www.crt")
    httpd.adopt()
    undone = httpd.host.converge("rollback", **rollback_options(), to="first")
    assert (undone["obstacles"], httpd.state()[1:]) == ([], first)


def on_request(host):
    return next(each["name"] for each in host.converge("journal_info")["backups"] if each["on_request"])


def test_a_neighbours_typed_password_is_refused_before_any_change_and_in_check_mode(owner):
    owner.serve_shop_and_blog()
    owner.issue("blog", encrypted=True)
    options = owner.prepare(owner.adopting())
    for check in (True, False):
        said = refused(owner, "service_config", check=check, **options)
        assert f"type the password of {KEYS}/blog.key, for blog.example.com" in said

    owner.host.write(f"{KEYS}/tell", f"#!/bin/sh\necho {PASSWORD}\n")
    owner.host.sh(f"chmod +x {KEYS}/tell; {KEYS}/tell >{KEYS}/password")
    telling = {"apache": f"SSLPassPhraseDialog exec:{KEYS}/tell\n", "nginx": f"ssl_password_file {KEYS}/password;\n"}
    owner.serve(telling[owner.role] + owner.site("shop") + owner.site("blog"))
    assert owner.adopt()["changed"]


@slow
@pytest.mark.parametrize(
    ("damage", "said"),
    [({"days": -1}, f"would serve {KEYS}/shop.crt, which expired"), ({"encrypted": True}, "type the password of")],
    ids=["expired", "encrypted"],
)
def test_a_site_is_not_given_back_to_files_that_are_no_longer_fit(adopted, damage, said):
    owner = adopted
    owner.issue("shop", **damage)
    assert re.search(said, refused(owner, "rollback", **rollback_options()))
    assert re.search(f"{said}|is not valid", refused(owner, "service_config", **giving_back(owner)))

    owner.issue("shop")
    (change,) = owner.host.converge("service_config", **giving_back(owner))["client_changes"]
    assert change.startswith("port 443, shop.example.com:443: the certificate is CN=shop.example.com")


def test_a_site_does_not_go_back_to_a_stolen_key(adopted):
    owner = adopted
    stolen = PublicKey(served(owner.host).public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo))
    replacing = certificate(issuer="self", stolen_keys=[stolen.fingerprint])
    owner.host.converge("certificate_renewal", certificates=[replacing])
    owner.host.converge("certificate_confirmation", certificates=[replacing])
    new = served(owner.host)
    assert f"{KEYS}/shop.crt, whose key was stolen" in refused(owner, "service_config", **giving_back(owner))
    undone = owner.host.converge("rollback", **rollback_options(), to="first")
    assert (f"in {KEYS}/shop.key, was stolen" in " ".join(undone["obstacles"]), served(owner.host)) == (True, new)

    owner.issue("shop")
    owner.host.converge("service_config", **giving_back(owner))
    assert served(owner.host).issuer == owner.issuing.certificate.subject


def test_lines_by_hand_that_name_the_certificates_own_file_get_through_a_new_key(adopted_on):
    httpd = adopted_on("apache")
    held = httpd.host.converge(
        "pkcs11_certificate_info", certificates=[{"name": "www", "token": {"name": "main", "type": "soft"}}]
    )
    held, first = held["certificates"]["www"], served(httpd.host)
    by_hand = httpd.site("shop").replace(f"{KEYS}/shop.crt", held["path"])
    httpd.serve(by_hand.replace(f"{KEYS}/shop.key", f'"{held["key"]["location"]}"') + httpd.site("blog"))
    httpd.host.converge("certificate_renewal", **RENEWAL)
    assert served(httpd.host).public_key() != first.public_key()
    httpd.host.sh("systemctl restart apache2")
    assert httpd.host.failed_handshakes() == 0


def test_an_owners_valid_edit_is_announced_activated_and_kept(owner):
    owner.serve_shop_and_blog()
    first = owner.seen("blog")
    owner.issue("blog", "rsa-2048")
    options = owner.prepare(owner.adopting())
    notice = f"{KEYS}/blog.crt, {KEYS}/blog.key changed after {owner.unit}.service last read its configuration"
    assert notice in str(owner.host.converge("service_config", check=True, **options)["warnings"])
    done = owner.host.converge("service_config", **options)
    assert (notice in str(done["warnings"]), "client_changes" in done, "roll back" in str(done["actions"])) == (
        True,
        False,
        False,
    )
    assert owner.seen("blog") != first
    assert "warnings" not in owner.host.converge("pkcs11_pin", **ROTATION)


@slow
def test_a_difference_that_any_restart_would_bring_is_said_and_is_no_failure(httpd):
    httpd.issue("shop")
    httpd.issue("blog")
    httpd.serve(httpd.site("shop") + httpd.site("blog", "<IfDefine STRICT>\nSSLVerifyClient require\n</IfDefine>"))
    httpd.host.write(
        "/etc/systemd/system/apache2.service.d/theirs.conf", "[Service]\nEnvironment=APACHE_ARGUMENTS=-DSTRICT\n"
    )
    done = httpd.adopt()
    assert "not ours. blog.example.com:443: a client certificate is required" in str(done["warnings"])
    assert "Include /etc/zlinux-crypto/" in httpd.host.sh(f"cat {httpd.file}")


@slow
def test_an_unmanaged_stream_behind_the_proxy_protocol_is_compared_too(nginx):
    nginx.serve_shop_and_blog()
    stream = f"stream {{ server {{ listen 6443 ssl proxy_protocol; return hello; include {KEYS}/stream.conf; }} }}"
    keys = "ssl_certificate {0}.crt;\nssl_certificate_key {0}.key;\n"
    nginx.host.write(f"{KEYS}/stream.conf", keys.format(f"{KEYS}/blog"))
    nginx.host.sh(f"echo '{stream}' >>/etc/nginx/nginx.conf; systemctl restart nginx")
    options = nginx.prepare(nginx.adopting())
    options["files"].append({"path": f"{KEYS}/stream.conf", "content": keys.format(f"{KEYS}/shop"), "shared": True})
    assert f"{UNASKED}. port 6443: the certificate is CN=shop" in nginx.host.refusal("service_config", **options)


def test_a_snippet_that_the_http_block_includes_too_is_not_edited(nginx):
    with pytest.raises(InputError, match=r"keys.conf:1 cannot be edited, because its file is also included outside"):
        nginx.prepare(nginx.share_a_snippet())


def test_a_snippet_that_httpds_main_server_includes_too_is_not_edited(httpd):
    httpd.issue("shop")
    httpd.host.write(
        f"{KEYS}/keys.conf", f"SSLCertificateFile {KEYS}/shop.crt\nSSLCertificateKeyFile {KEYS}/shop.key\n"
    )
    host = "<VirtualHost *:443>\nServerName {}.example.com\nSSLEngine on\n{}\n</VirtualHost>\n"
    including = f"Include {KEYS}/keys.conf\n"
    httpd.serve(including + host.format("blog", "") + host.format("shop", including))
    with pytest.raises(InputError, match=r"keys.conf:1 cannot be edited, because its file is also included outside"):
        httpd.prepare(httpd.adopting())


def harm_without_its_fix(owner, work, declared, path, code):
    """What `site` says when the comparison is all that is left. It has to restore the host."""
    before = owner.state()[1:], owner.seen("shop", "-tls1_2 -cipher kRSA"), owner.seen("shop", "-tls1_2 -cipher DHE")
    broken = releases.with_override(work / "broken", path, code)
    run = playbook(work, {owner.host.name: declared}, "zlinux.crypto.site", **broken)
    after = owner.state()[1:], owner.seen("shop", "-tls1_2 -cipher kRSA"), owner.seen("shop", "-tls1_2 -cipher DHE")
    assert (run.status, after, "it runs as before" in run.failure) == (2, before, True)
    return run.failure.partition(f"{UNASKED}. ")[2]


@slow
def test_the_comparison_alone_catches_rsa_key_exchange_that_fails(nginx, tmp_path):
    nginx.serve_shop_and_blog("rsa-2048")
    without = "plugin_utils/_services/rsa_key_exchange.py", "offered = lambda *_given: (False, False)"
    said = harm_without_its_fix(nginx, tmp_path, nginx.adopting(), *without)
    assert re.match(r"port 443, shop.example.com:443: handshakes with RSA key exchange.* are offered, and fail", said)


@slow
def test_the_comparison_alone_catches_a_shared_snippet(nginx, tmp_path):
    without = "module_utils/_stack/virtual_hosts.py", "fix_shared_lines = lambda *_given: None"
    said = harm_without_its_fix(nginx, tmp_path, nginx.share_a_snippet(), *without)
    assert said.startswith("port 443, blog.example.com:443: the certificate is CN=shop.example.com")


@slow
def test_the_comparison_alone_catches_lost_dh_parameters(httpd, tmp_path):
    httpd.serve_shop_and_blog("rsa-2048")
    httpd.host.sh(f"openssl genpkey -genparam -algorithm DH -pkeyopt group:ffdhe4096 >>{KEYS}/shop.crt")
    httpd.serve(httpd.site("shop") + httpd.site("blog"))
    without = "plugin_utils/_services/kept_files.py", "apply = lambda *_given: {}"
    said = harm_without_its_fix(httpd, tmp_path, httpd.adopting(), *without)
    assert said.startswith("port 443, shop.example.com:443: DH has 2048 bits, and had 4096.")


@slow
def test_the_comparison_alone_catches_an_expired_certificate(adopted_on, tmp_path):
    httpd = adopted_on("apache")
    httpd.issue("shop", days=-1)
    without = "module_utils/_engine/startup.py", "newly_expired = lambda *_given: []"
    said = harm_without_its_fix(
        httpd, tmp_path, {"zlinux_tokens": httpd.adopting()["zlinux_tokens"], "zlinux_apache_sites": {}}, *without
    )
    assert said.startswith("port 443, shop.example.com:443: clients refuse the certificate CN=shop.example.com")


@slow
def test_the_report_lists_the_differences_that_were_asked_for(nginx, tmp_path):
    nginx.issue("shop")
    nginx.serve(nginx.site("shop", "ssl_ciphers ECDHE;"))
    declared = {"zlinux_nginx_sites": {"shop": {"adopt": True, "adopt_ciphers": True}}}
    run = nginx.host.site(tmp_path, declared)
    assert "port 443, shop.example.com:443: suites no longer accepted: AES-CBC" in run.host()["client_changes"]
    assert "client_changes" not in nginx.host.site(tmp_path, declared).host()
