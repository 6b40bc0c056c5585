"""Putting http-01 answers on a host's web server and taking them off again: with consent, and proved first."""

import re

import pytest
from ansible.errors import AnsibleConnectionFailure

from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import journal
from ansible_collections.zlinux.crypto.plugins.module_utils._system.listeners import Socket
from lab.folder_servers import WebServers

SHOP, FOLDER = "shop.example.com", "/.well-known/acme-challenge/"
ANSWER = {"name": SHOP, "token": "t0k-en_1", "text": "t0k-en_1.thumb"}
SECOND = {"name": SHOP, "token": "second", "text": "second.thumb"}
PATH, LEASE = FOLDER + ANSWER["token"], "/run/zlinux-crypto/lease.json"
# No handshake compares what clients see, since the stand-ins answer only challenges.
UNPROBED = {"zlinux_discover_exclude_ports": [80, 443, 8080, 8443]}


@pytest.fixture
def servers(host, controller, monkeypatch):
    controller.variables.update(UNPROBED)
    controller.others["web2"] = dict(UNPROBED)
    return WebServers(host, monkeypatch)


def publish(controller, *answers, on=None):
    return controller.task("http_challenge", {"answers": list(answers)} if answers else {}, delegate_to=on)


@pytest.mark.parametrize("kind", ["nginx", "httpd"])
def test_answer_is_served_and_its_removal_leaves_every_file_as_it_was(servers, controller, host, kind):
    server = getattr(servers, kind)(80)
    before = host.files("/etc")
    result = publish(controller, ANSWER)
    assert (result["changed"], result["answering"], server.answers) == (True, True, {PATH: ANSWER["text"]})
    assert servers.asked == [f"http://{SHOP}:80{PATH}"]
    assert not publish(controller, ANSWER)["changed"]
    assert publish(controller)["changed"]
    assert (host.files("/etc"), server.answers, server.reloads) == (before, {}, 2)
    assert not any(b"thumb" in text for path, (_mode, text) in host.files().items() if "/journal/" not in path)


def test_answers_are_no_change_for_rollback_to_undo(servers, controller):
    servers.nginx(80)
    publish(controller, ANSWER)
    publish(controller)
    assert not [entry for run in journal.runs() for entry in run["entries"] if not entry.get("temporary")]


def test_diff_shows_nothing_else_of_the_owners_file(servers, controller, host):
    servers.nginx(80)
    with host.path("/etc/nginx/nginx.conf").open("a") as stream:
        stream.write("env TOKEN=hunter2;\n")
    shown = str(publish(controller, ANSWER)["diff"])
    assert ("acme-answers.conf;" in shown, "hunter2" in shown) == (True, False)


def test_check_mode_writes_nothing(servers, controller, host):
    server, controller.check_mode = servers.nginx(80), True
    before = host.files()
    assert (publish(controller, ANSWER)["changed"], host.files(), server.reloads) == (True, before, 0)


def test_each_host_behind_a_name_removes_only_its_own_answers(servers, controller):
    server = servers.nginx(80)
    for controller.name, answer in (("web1", ANSWER), ("web3", SECOND)):
        publish(controller, answer, on="web2")
    assert set(server.answers) == {PATH, FOLDER + "second"}
    publish(controller, on="web2")
    assert set(server.answers) == {PATH}


def test_server_is_not_reloaded_without_consent(servers, controller, host):
    server, controller.variables["zlinux_allow"] = servers.nginx(80), []
    before = host.files("/etc")
    assert "restart_services" in publish(controller, ANSWER)["pending"][0]["waits_for"]
    assert (server.reloads, host.files("/etc")) == (0, before)


def test_another_host_is_asked_only_with_its_own_consent(servers, controller, host):
    server = servers.nginx(80)
    controller.others["web2"]["zlinux_allow"] = ["destroy_keys"]
    assert (publish(controller, ANSWER, on="web2"), host.calls) == ({"changed": False}, [])
    assert "web2 does not have restart_services" in controller.warnings[0]
    controller.others["web2"]["zlinux_allow"], controller.variables["zlinux_allow"] = ["restart_services"], []
    assert (publish(controller, ANSWER, on="web2")["changed"], server.reloads) == (True, 1)


def test_only_another_host_may_be_unreachable(servers, controller):
    controller.is_reachable = False
    assert publish(controller, ANSWER, on="web2") == {"changed": False}
    assert "web2 cannot be reached" in controller.warnings[0]
    with pytest.raises(AnsibleConnectionFailure):
        publish(controller, ANSWER)


def test_bad_variable_of_another_host_names_that_host(servers, controller):
    controller.others["web2"]["zlinux_acme_http_port"] = "eighty"
    assert re.match(r"web2 is to answer.*zlinux_acme_http_port", publish(controller, ANSWER, on="web2")["msg"])


@pytest.mark.parametrize(("on", "is_being_changed"), [(None, False), (None, True), ("web2", True)])
def test_lease_goes_with_the_answers_unless_the_run_is_changing_that_host(
    servers, controller, host, on, is_being_changed
):
    servers.nginx(80)
    if is_being_changed:
        controller.task("pkcs11_certificate", {"certificates": [{"name": "a", "key": "ec-p256", "names": [SHOP]}]})
    publish(controller, ANSWER, on=on)
    assert host.path(LEASE).exists()
    publish(controller, on=on)
    assert host.path(LEASE).exists() == (is_being_changed and not on)


def test_server_that_has_the_port_answers_and_the_other_is_left_alone(servers, controller):
    httpd, nginx = servers.httpd(80), servers.nginx(8080)
    controller.variables["zlinux_acme_http_port"] = 8080
    assert not publish(controller, ANSWER).get("failed")
    assert (httpd.reloads, list(nginx.answers), servers.asked) == (0, [PATH], [f"http://{SHOP}:8080{PATH}"])


def test_failure_quotes_what_the_server_logged_meanwhile(servers, controller, host):
    def reload():
        with log.open("a") as stream:
            stream.write("2030/01/01 00:00:00 [emerg] 1#1: no room for it\n")

    log, servers.nginx(80).reload = host.write("/var/log/nginx/error.log", ""), reload
    assert "no room for it" in publish(controller, ANSWER)["msg"]


def test_port_that_nothing_listens_on_is_opened(servers, controller, host):
    servers.httpd(443)
    assert not publish(controller, ANSWER).get("failed")
    assert "\nListen 80\n" in host.path("/etc/apache2/sites-enabled/zlinux-crypto-acme.conf").read_text()


@pytest.mark.parametrize("why", ["stopped", "port taken", "unreadable"])
def test_host_that_cannot_answer_fails_only_its_own_order_and_changes_nothing(servers, controller, host, why):
    servers.nginx(443)
    if why == "stopped":
        host.systemd(["stop", "nginx.service"])
    elif why == "port taken":
        servers.other_sockets.append(Socket("::", 80, 0, "haproxy"))
    else:
        host.path("/etc/nginx/nginx.conf").unlink()
    before = host.files("/etc"), host.files("/var"), dict(host.systemd.active)
    said = publish(controller, ANSWER)["msg"]
    assert ("none listens on port 80" in said, "no configuration file" in said) == (True, why == "unreadable")
    assert publish(controller, ANSWER, on="web2")["answering"] is False
    assert not publish(controller).get("failed")
    assert (host.files("/etc"), host.files("/var"), host.systemd.active) == before


def test_server_that_was_stopped_meanwhile_loses_its_answers_and_is_not_started(servers, controller, host):
    servers.nginx(80)
    before = host.files("/etc")
    publish(controller, ANSWER)
    host.systemd(["stop", "nginx.service"])
    publish(controller)
    assert (host.files("/etc"), host.systemd.active) == (before, {})


@pytest.mark.parametrize(
    "odd",
    [{"token": "../etc"}, {"token": "tök"}, {"text": 'a.b"; }'}, {"text": "a.b\n"}, {"text": ""}, {"name": "a b"}],
)
def test_challenge_that_is_not_plain_text_never_reaches_a_file(servers, controller, host, odd):
    server = servers.nginx(80)
    before = host.files("/etc")
    said = publish(controller, {**ANSWER, **odd})["msg"]
    assert (odd.get("name", "not made of letters") in said, host.files("/etc"), server.reloads) == (True, before, 0)


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ((403, None), "gives status 403"),
        ((200, "/a/front/page"), "gives status 200"),
        ((302, None), "gives status 302"),
        ((400, "http://cdn.example.com"), "gives status 400"),
        ((302, f"http://{SHOP}"), "gives status 302"),
        ((301, f"https://{SHOP}"), f"https://{SHOP}{PATH} does not answer on this host"),
    ],
)
def test_answer_that_the_ca_would_not_get_is_taken_back(servers, controller, host, rule, said):
    server, servers.rules["http:"] = servers.nginx(80), rule
    before = host.files("/etc")
    assert said in publish(controller, ANSWER)["msg"]
    assert (host.files("/etc"), server.answers) == (before, {})


@pytest.mark.parametrize(
    ("location", "then"),
    [
        (f"https://{SHOP}", [f"https://{SHOP}:443{PATH} for {SHOP}"]),
        (f"https://{SHOP}:8443", [f"https://{SHOP}:8443{PATH} for {SHOP}"]),
        ("/moved", [f"http://{SHOP}:80/moved{PATH}"]),
        ("http://cdn.example.com", []),
    ],
)
def test_redirect_is_followed_on_this_host_and_left_to_the_ca_elsewhere(servers, controller, location, then):
    servers.nginx(80, 443, 8443)
    servers.rules[f"http://{SHOP}:80{PATH}"] = (301, location)
    assert not publish(controller, ANSWER).get("failed")
    assert servers.asked[1:] == then


@pytest.mark.parametrize(("address", "in_url"), [("192.0.2.7", "192.0.2.7"), ("2001:db8::7", "[2001:db8::7]")])
def test_address_is_asked_for_where_the_server_listens_and_is_no_tls_name(servers, controller, address, in_url):
    servers.nginx(80, 443).address = address
    servers.other_sockets.append(Socket("127.0.0.1", 25, 0, "postfix"))
    servers.rules["http:"] = (301, f"https://{in_url}")
    assert not publish(controller, {**ANSWER, "name": address}).get("failed")
    assert servers.asked == [f"http://{in_url}:80{PATH}", f"https://{in_url}:443{PATH} for None"]
