"""What a run says when it gets no certificate, and that the host keeps what it has."""

import pytest
import requests

from lab.acme_ca import DAY, Problem, raising
from lab.authority import pem
from lab.issuance_role import SHOP, Failed


def test_http_01_is_not_ordered_without_consent_to_reload(issuance, ca):
    issuance.variables["zlinux_allow"] = ["destroy_keys"]
    assert "needs restart_services" in issuance.run()
    assert (ca.requests, issuance.results["order"]["answers"], issuance.results["order"]["web_hosts"]) == ([], [], [])


def test_dns_01_needs_no_consent(issuance, ca):
    issuance.use_dns()
    issuance.variables["zlinux_allow"] = []
    assert (issuance.run(), [issuance.installed()], issuance.results["order"]["web_hosts"]) == ("", ca.issued, [])


def test_failed_challenge_gives_the_reason_and_the_next_run_starts_afresh(issuance, ca):
    issuance.publishes = False
    assert issuance.run() == f"www: {SHOP}: No response was found (unauthorized)."
    assert (issuance.installed(), issuance.results["collect"]["changed"]) == (None, False)
    issuance.publishes = True
    assert (issuance.run(), [issuance.installed()]) == ("", ca.issued)


LIMIT = Problem("rateLimited", "Too many.", 429, subproblems=[{"type": "about:blank", "detail": "Wait a week."}])


@pytest.mark.parametrize(
    ("request_kind", "reply", "said"),
    [
        ("newOrder", raising(LIMIT), "Too many. Wait a week (rateLimited)."),
        ("finalize", raising(Problem("badCSR", None)), "The CSR is unacceptable"),
        ("newAccount", raising(Problem("ownKind", "Closed")), "Closed (urn:ietf:params:acme:error:ownKind)."),
        ("directory", lambda: (200, "<html>", {}), "https://ca.test/directory did not answer as an ACME CA does"),
        ("directory", raising(requests.ConnectionError("Connection refused")), "Connection refused"),
    ],
)
def test_refused_renewal_gives_the_reason_and_keeps_key_and_certificate(issuance, ca, request_kind, reply, said):
    issuance.run()
    ca.now += 70 * DAY
    ca.instead[request_kind], issuance.variables["zlinux_renew_new_key"] = reply, True
    assert said in issuance.run(renewal=True)
    assert [issuance.installed()] == ca.issued


def test_order_that_fails_after_its_challenges_gives_the_reason(issuance, ca):
    def fail():
        ca.orders[0].ended, ca.orders[0].error = "invalid", Problem("caa", "CAA forbids it").body
        return 200, {"status": "processing"}, {}

    ca.instead["finalize"] = fail
    assert issuance.run() == "www: CAA forbids it (caa)."


def test_order_that_is_lost_within_a_run_is_said(issuance, ca):
    ca.instead["order"] = raising(Problem("malformed", "No such order", 404))
    assert "has failed or expired" in issuance.run()


def test_ca_that_does_not_decide_is_waited_for_as_long_as_the_user_says(issuance, ca):
    began, ca.is_deciding, issuance.variables["zlinux_acme_seconds"] = ca.now, False, 7
    assert "did not decide within 7 seconds" in issuance.run()
    assert ca.now - began == 7


def test_challenge_type_that_the_ca_does_not_offer_is_named(issuance, ca):
    ca.offered = ["dns-01"]
    assert f"For {SHOP} the CA offers only dns-01." in issuance.run()


def test_refusal_of_one_certificate_does_not_hold_up_another(issuance, ca):
    def once():
        ca.instead.clear()
        raise LIMIT

    issuance.declare("api", "api.example.com")
    ca.instead["newOrder"] = once
    assert issuance.run() == "www: Too many. Wait a week (rateLimited)."
    assert (issuance.installed("www"), [issuance.installed("api")]) == (None, ca.issued)


def test_under_the_collections_playbooks_a_refusal_fails_no_task_and_so_undoes_nothing(issuance, ca):
    issuance.variables["__zlinux_playbook"], ca.instead["newOrder"] = "site", raising(LIMIT)
    issuance.controller.task("rollout", {"phase": "plan"})
    assert issuance.run() == ""


@pytest.mark.parametrize(("rejected", "refusal"), [(12, ""), (1000, "www: Try another nonce (badNonce).")])
def test_rejected_nonces_are_replaced_but_not_for_ever(issuance, ca, rejected, refusal):
    ca.bad_nonces = rejected
    assert issuance.run() == refusal


def test_other_refusals_are_not_repeated(issuance, ca):
    ca.instead["newOrder"] = raising(LIMIT)
    issuance.run()
    assert ca.count("newOrder") == 1


def test_private_ca_is_trusted_only_once_its_root_is_named(issuance, ca, controller):
    ca.private_root = pem(ca.issuer.certificate)
    assert "is not trusted. Name its CA in zlinux_acme_ca_file" in issuance.run()
    (controller.project / "root.pem").write_text(ca.private_root)
    issuance.variables["zlinux_acme_ca_file"] = "root.pem"
    assert issuance.run() == ""


def test_host_that_cannot_make_the_request_fails_before_any_order(issuance, ca, host):
    issuance.run()
    ca.now += 70 * DAY
    issuance.variables["zlinux_certificates"]["www"]["key"] = "rsa-2048"
    with pytest.raises(Failed, match="is ec-p256, not rsa-2048"):
        issuance.run(renewal=True)
    assert len(ca.orders) == 1


def test_host_whose_certificate_cannot_be_read_fails_before_any_order(issuance, ca, controller, host):
    host.write(
        "/etc/zlinux-crypto/certificates/www.crt", "-----BEGIN CERTIFICATE-----\nMAA=\n-----END CERTIFICATE-----"
    )
    result = controller.task("issuance", {"phase": "order"})
    assert (result["failed"], "www.crt" in result["msg"], ca.requests) == (True, True, [])
