"""In order: discovery, the unedited proposal, a rotation, and rollback. Clients get the same answers throughout."""

import shutil

import pytest
import yaml

from lab import estate
from lab.examples import OTHER_PIN, SO_PIN, USER_PIN, failure_flags
from lab.remote import Host, playbook
from lab.scenario import WORK, result_of

HOST = Host("estate")
PROPOSAL = WORK / "report/host_vars/estate.yml"
MOVED = ["shop.example.com", "partners.example.com", "portal.example.com-4443", "orders", "tomcat10"]
SECRETS = (estate.STORE_PASSWORD, estate.KEY_PASSWORD, "{xor}", "PRIVATE KEY", USER_PIN)
testinfra_hosts = ["estate"]


def run(book, *words, pin=USER_PIN):
    variables = {
        "zlinux_tokens": {"main": {"type": "soft", "user_pin": pin, "so_pin": SO_PIN}},
        "zlinux_allow": ["restart_services", "restart_application_servers"],
    }
    done = playbook(WORK, {"estate": variables}, f"zlinux.crypto.{book}", *words)
    assert done.status == 0
    assert [each for each in SECRETS if each in done.output] == []
    return done.host()


def files():
    folders = f"/etc/apache2 /etc/nginx /etc/tomcat10 /etc/ssl /etc/systemd/system {estate.LIBERTY}"
    own = f"find {folders} ( -name workarea -o -name logs ) -prune -o -type f".replace("(", "\\(").replace(")", "\\)")
    return HOST.sh(f"({own} -printf '%p %u %g %m\\n'; {own} -exec md5sum {{}} +) | sort").splitlines()


@pytest.fixture(scope="module")
def first():
    return estate.answers(HOST), files()


@pytest.fixture(scope="module")
def adopted(first):
    shutil.copytree(PROPOSAL.parent, WORK / "host_vars", dirs_exist_ok=True)
    assert (run("site", "--check", "--diff")["outcome"], files()) == ("drifted", first[1])
    return run("site", "--diff")


def test_servers_tell_clients_with_and_without_certificates_apart(first):
    answers, _files = first
    for name in ("partners", "orders", "billing"):
        assert ("HTTP/1" in answers[f"{name} True"], "HTTP/1" in answers[f"{name} False"]) == (True, False)
    assert "HTTP/1.1 200" in answers["proxy"]


def test_every_key_is_found_and_no_password():
    found = result_of("estate")["discovery"]
    served = {each["chain"][0]["subject"] for each in found["listeners"]}
    assert served == {f"CN={name}.example.com" for name in estate.SERVERS}
    assert [each["key"] for each in found["other_keys"]] == [f"{estate.KEYS}/proxy.pem"]
    jvms = {each["jvm"]["product"]: {**each["jvm"], "key": each["key"]} for each in found["listeners"] if "jvm" in each}
    assert [
        (it["keys"]["unit"], it["keys"]["user"], it["client_auth"], it["key"]) for it in map(jvms.get, sorted(jvms))
    ] == [
        ("orders.service", "liberty", "required", f"orders in {estate.LIBERTY}/resources/security/orders.jks"),
        ("tomcat10.service", "tomcat", "required", "billing in /var/lib/tomcat10/conf/billing.jceks"),
    ]
    assert all(each["trust_store"].endswith("/trust.jks") for each in jvms.values())
    written = "".join(each.read_text() for each in (WORK / "report").rglob("*") if each.is_file())
    assert [each for each in SECRETS if each in written] == []
    assert len(yaml.safe_load(PROPOSAL.read_text())["zlinux_endpoints"]) == 3


def test_unedited_proposal_moves_each_inbound_key_and_changes_no_answer(first, adopted):
    assert sorted(each["name"] for each in adopted["endpoints"] if each["verdict"] == "token") == sorted(MOVED)
    assert estate.answers(HOST) == first[0]
    assert run("site")["outcome"] == "unchanged"


def test_rotation_reaches_every_server(first, adopted):
    run("rotate_pin", pin=OTHER_PIN)
    assert (estate.answers(HOST), failure_flags(HOST)) == (first[0], set())


def test_rollback_ends_byte_for_byte(first, adopted):
    run("rollback", "--extra-vars=zlinux_rollback_to=first", pin=OTHER_PIN)
    assert (estate.answers(HOST), files()) == first
