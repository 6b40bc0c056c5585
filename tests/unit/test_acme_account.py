"""The ACME account's key and the binding's secret: where they are kept, and where they never go."""

import base64
import fcntl
import hashlib
import json
import stat

import pytest

from ansible_collections.zlinux.crypto.plugins.plugin_utils import _this_run
from lab.acme_ca import DAY, Killed, raising
from lab.authority import key_pem, new_key
from lab.examples import USER_PIN
from lab.issuance_role import Failed

KEY_FILE, BINDING = "zlinux-acme-account.pem", b"the secret of the binding"
EAB = {"zlinux_acme_eab_kid": "shop", "zlinux_acme_eab_key": base64.b64encode(BINDING).decode()}


def test_key_is_made_once_for_its_owner_alone_and_serves_every_later_run(issuance, ca, controller):
    issuance.run()
    made = (controller.project / KEY_FILE).read_text()
    ca.now += 70 * DAY
    assert issuance.run() == ""
    assert stat.S_IMODE((controller.project / KEY_FILE).stat().st_mode) == 0o600
    assert ((controller.project / KEY_FILE).read_text(), len(ca.accounts), len(ca.issued)) == (made, 1, 2)


def test_key_is_on_disk_before_the_ca_hears_of_it(issuance, ca, controller):
    issuance.variables["zlinux_acme_account_key"], ca.instead["newAccount"] = "~/acme/key.pem", raising(Killed())
    issuance.run()
    assert "PRIVATE KEY" in (controller.project.parent / "home/acme/key.pem").read_text()


@pytest.mark.parametrize("spec", ["rsa-2048", "ec-p256", "ec-p384", "ec-p521"])
def test_users_own_key_is_used_and_left_as_it_is(issuance, controller, spec):
    own = key_pem(new_key(spec))
    (controller.project / KEY_FILE).write_text(own)
    assert (issuance.run(), (controller.project / KEY_FILE).read_text()) == ("", own)


@pytest.mark.parametrize("text", ["", key_pem(new_key())[:-40], "$ANSIBLE_VAULT;1.1;AES256\n3030\n"])
def test_key_that_cannot_be_read_is_named_and_never_replaced(issuance, ca, controller, text):
    (controller.project / KEY_FILE).write_text(text)
    with pytest.raises(Failed, match=f"zlinux_acme_account_key: {KEY_FILE}"):
        issuance.run()
    assert ((controller.project / KEY_FILE).read_text(), ca.requests) == (text, [])


def test_other_hosts_of_the_run_wait_while_one_makes_the_account_and_no_longer(issuance, ca):
    def look():
        for lock in _this_run.folder().glob(hashlib.sha256(b"acme-account").hexdigest() + ".lock"):
            with lock.open() as stream:
                try:
                    fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
                    waits.append(False)
                except BlockingIOError:
                    waits.append(True)
        raise Killed

    waits = []
    for request_kind in ("newAccount", "newOrder"):
        ca.instead = {request_kind: look}
        issuance.run()
    assert waits == [True, False]


@pytest.mark.parametrize(("given", "sent"), [(None, None), (["pki@example.com"], ["mailto:pki@example.com"])])
def test_account_has_the_contact_that_the_user_gave(issuance, ca, given, sent):
    issuance.variables["zlinux_acme_contact"] = given
    issuance.run()
    assert [each["contact"] for each in ca.accounts.values()] == [sent]


def test_no_account_is_made_until_the_user_accepts_the_terms(issuance, ca):
    del issuance.variables["zlinux_acme_accept_terms"]
    with pytest.raises(Failed, match="zlinux_acme_accept_terms"):
        issuance.run()
    assert ca.requests == []


def test_secrets_reach_neither_the_ca_nor_the_host_nor_a_result_nor_another_file(issuance, ca, controller, host):
    ca.bindings["shop"] = BINDING
    assert "externalAccountRequired" in issuance.run()
    issuance.variables.update(EAB)
    assert issuance.run() == ""
    others = [each.read_text() for each in controller.project.rglob("*") if each.is_file() and each.name != KEY_FILE]
    seen = json.dumps([ca.requests, host.calls, issuance.results, controller.warnings, others])
    key_lines = (controller.project / KEY_FILE).read_text().splitlines()[1:-1]
    assert [each for each in (*key_lines, EAB["zlinux_acme_eab_key"].rstrip("="), '"d"') if each in seen] == []


def test_asking_what_a_host_holds_sends_it_no_pin(issuance, controller, host):
    issuance.variables["zlinux_tokens"] = {"main": {"type": "soft", "user_pin": USER_PIN}}
    issuance.variables["zlinux_certificates"]["www"]["token"], controller.check_mode = "main", True
    host.module = lambda name, options, _check_mode: host.calls.append((name, options)) or {"failed": True}
    controller.task("issuance", {"phase": "order"})
    assert (len(host.calls), USER_PIN in json.dumps(host.calls)) == (1, False)
