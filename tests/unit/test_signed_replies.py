"""When the reply that an earlier run's signing tasks left is used, and when the CA is asked again."""

from pathlib import Path

import pytest

from lab.acme_ca import DAY
from lab.authority import pem
from lab.issuance_role import SHOP, Failed


@pytest.fixture
def signing(issuance):
    issuance.declare("www", issuer="ca")
    return issuance


def test_tasks_get_the_request_and_their_reply_is_installed(signing, ca, controller):
    controller.name = "dmz/web1"
    assert (signing.run(), [signing.installed()], ca.requests) == ("", ca.issued, [])
    (request,), stem = signing.results["order"]["to_sign"], f"{controller.project}/zlinux-requests/dmz%2Fweb1-www"
    files = {"file": f"{stem}.csr", "reply_file": f"{stem}.reply"}
    assert request == {"name": "www", "names": [SHOP], "pem": Path(f"{stem}.csr").read_text(), **files}
    assert signing.results["order"]["sign_request"] == str(controller.project / "tasks.yml")


def test_each_certificate_has_its_own_request_and_reply(signing, ca):
    signing.declare("api", "api.example.com", issuer="ca")
    assert (signing.run(), [signing.installed("www"), signing.installed("api")]) == ("", ca.issued)


def test_reply_of_a_killed_run_is_not_asked_for_again(signing, ca):
    signing.run(killed_after="order")
    assert (signing.run(), [signing.installed()]) == ("", ca.issued)


@pytest.mark.parametrize("new_key", [False, True])
@pytest.mark.parametrize("days_between", [0, 70])
def test_reply_of_a_killed_renewal_is_not_asked_for_again(signing, ca, new_key, days_between):
    signing.run()
    ca.now += days_between * DAY
    signing.variables.update(zlinux_renew_new_key=new_key, zlinux_renew_within_days=1000)
    signing.run(renewal=True, killed_after="order")
    assert (signing.run(renewal=True), len(ca.issued), signing.installed()) == ("", 2, ca.issued[1])


@pytest.mark.parametrize("new_key", [False, True])
def test_reply_that_is_installed_does_not_answer_its_own_renewal(signing, ca, new_key):
    signing.run()
    ca.now += 70 * DAY
    signing.variables["zlinux_renew_new_key"] = new_key
    assert (signing.run(renewal=True), signing.installed()) == ("", ca.issued[1])


def test_reply_for_another_key_is_not_used(signing, ca, host):
    signing.run(killed_after="order")
    for path in host.files():
        host.path(path).unlink()
    assert (signing.run(), signing.installed()) == ("", ca.issued[1])


def test_reply_that_lacks_a_name_is_not_used(signing, ca):
    signing.run(killed_after="order")
    signing.declare("www", SHOP, "api.example.com", issuer="ca")
    assert (signing.run(), signing.installed()) == ("", ca.issued[1])


def test_reply_that_is_older_than_the_installed_certificate_is_not_used(signing, ca):
    signing.variables["zlinux_renew_within_days"] = 1000
    signing.run()
    ca.now += DAY
    signing.run(renewal=True)
    Path(signing.results["order"]["to_sign"][0]["reply_file"]).write_text(pem(ca.issued[0]))
    assert (signing.run(renewal=True), signing.installed()) == ("", ca.issued[2])


@pytest.mark.parametrize("installed_since", ["self-signed", "for fewer names"])
def test_older_reply_is_used_where_the_installed_certificate_will_not_do(signing, ca, installed_since):
    names = (SHOP, "api.example.com")
    signing.declare("www", *names, issuer="ca")
    signing.run(killed_after="order")
    reply_file = Path(signing.results["order"]["to_sign"][0]["reply_file"])
    ca.now += DAY
    if installed_since == "self-signed":
        signing.declare("www", *names, issuer="self")
    else:
        signing.declare("www", SHOP, issuer="ca")
    reply_file.unlink()
    signing.run()
    reply_file.write_text(pem(ca.issued[0]))
    signing.declare("www", *names, issuer="ca")
    assert (signing.run(), signing.installed()) == ("", ca.issued[0])


@pytest.mark.parametrize("left", ["expired", "cut short"])
def test_useless_reply_is_not_taken_for_the_answer_of_tasks_that_wrote_none(signing, ca, left):
    signing.run(killed_after="order")
    if left == "expired":
        ca.now += 91 * DAY
    else:
        Path(signing.results["order"]["to_sign"][0]["reply_file"]).write_text(pem(ca.issued[0])[:200])
    signing.sign_request = lambda _request: None
    assert ("zlinux_sign_request wrote no" in signing.run(), signing.installed()) == (True, None)


def test_reply_that_is_no_certificate_is_named(signing):
    signing.sign_request = lambda request: Path(request["reply_file"]).write_text("Access denied")
    with pytest.raises(Failed, match=r"web1-www\.reply"):
        signing.run()
