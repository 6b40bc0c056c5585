"""ACME as Boulder and step-ca do it, against a stand-in that keeps their rules."""

import email.utils
import ipaddress

import pytest
from cryptography import x509

from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from lab.acme_ca import DAY, Problem, raising
from lab.authority import key_pem, new_key
from lab.issuance_role import SHOP, Failed


@pytest.fixture
def boulder(ca):
    ca.is_boulder, ca.profiles = True, ["classic", "shortlived"]
    return ca


def errors(results):
    return [each["seen"] for result in results.values() for each in result["findings"] if each["severity"] == "error"]


def open_windows(ca):
    ca.now += 61 * DAY
    ca.windows.update({each.serial_number: (ca.now - DAY, ca.now - 1) for each in ca.issued})


def share_keys(issuance, *names):
    for name, spec in names:
        (issuance.controller.project / f"{name}.key").write_text(key_pem(new_key(spec)))
        issuance.variables["zlinux_certificates"][name] = {
            "issuer": "acme",
            "names": [SHOP],
            "import_key": f"{name}.key",
        }


def test_pair_and_hosts_that_get_one_order_each_get_a_certificate_for_their_own_key(fleet, issuance, boulder):
    issuance.declare("second", SHOP)
    fleet.grow(2)
    assert errors(fleet.play("site")) == []
    assert {*fleet.installed("www"), *fleet.installed("second")} == set(boulder.issued)
    assert len(boulder.issued) == 4


@pytest.mark.parametrize("batch", [1, 4, 10])
def test_six_hosts_with_a_shared_pair_of_keys_need_two_orders_and_two_more_to_renew(fleet, issuance, boulder, batch):
    share_keys(issuance, ("www", "rsa-2048"), ("second", "ec-p256"))
    fleet.grow(6)
    for book, count in (("site", 2), ("renew_certificate", 4)):
        assert (errors(fleet.play(book, batch=batch)), len(boulder.issued)) == ([], count)
        assert {*fleet.installed("www"), *fleet.installed("second")} == set(boulder.issued[-2:])
        open_windows(boulder)


@pytest.mark.parametrize("check_mode", [False, True])
def test_six_hosts_with_keys_of_their_own_are_told_before_anything_is_made(
    fleet, boulder, host, controller, check_mode
):
    fleet.grow(6)
    controller.check_mode = check_mode
    with pytest.raises(Failed, match=rf"6 certificates for {SHOP}.*5 a week.*`import_key`"):
        fleet.play("site")
    assert (boulder.orders, [host.files("/etc") for _name in fleet.each()]) == ([], [{}] * 6)


def test_other_cas_have_no_such_limit(fleet, ca):
    fleet.grow(6)
    assert (errors(fleet.play("site")), len(ca.issued)) == ([], 6)


def test_fleet_that_grew_week_by_week_renews_at_once_since_each_order_replaces_its_own(fleet, boulder):
    fleet.grow(8)
    fleet.play("site", limit=list(fleet.variables)[:5])
    boulder.now += 8 * DAY
    assert errors(fleet.play("site")) == []
    first = fleet.installed()
    open_windows(boulder)
    assert errors(fleet.play("renew_certificate", batch=4)) == []
    assert [next(it.replaces for it in boulder.orders if it.certificate == each) for each in fleet.installed()] == first


def test_rate_limit_says_when_and_how_to_go_on(fleet, boulder):
    fleet.grow(6)
    fleet.play("site", limit=list(fleet.variables)[:5])
    (said,) = errors(fleet.play("site"))
    assert [each in said for each in ("too many certificates", "wait until 20", "share one key")] == [True] * 3


@pytest.mark.parametrize("why", ["another account", "replaced already"])
def test_order_goes_without_replaces_where_the_ca_refuses_that(issuance, boulder, controller, why):
    issuance.run()
    open_windows(boulder)
    if why == "another account":
        (controller.project / "zlinux-acme-account.pem").unlink()
    else:
        boulder.orders[0].replaces = boulder.issued[0]
    assert (issuance.run(), issuance.installed(), boulder.orders[-1].replaces) == ("", boulder.issued[1], None)


def test_address_is_ordered_as_one_and_is_no_common_name(issuance, boulder):
    issuance.declare("www", "192.0.2.7")
    assert "zlinux_acme_profile: classic, shortlived" in issuance.run()
    issuance.variables["zlinux_acme_profile"] = "shortlived"
    assert (issuance.run(), boulder.orders[0].profile, list(issuance.installed().subject)) == ("", "shortlived", [])
    names = issuance.installed().extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    assert list(names) == [x509.IPAddress(ipaddress.ip_address("192.0.2.7"))]


def test_unknown_profile_is_named_with_those_that_the_ca_has(issuance, boulder):
    issuance.variables["zlinux_acme_profile"] = "short"
    assert ("offers classic, shortlived" in issuance.run(), boulder.orders) == (True, [])


def test_common_name_that_is_not_among_the_names_is_refused(issuance, ca):
    issuance.variables["zlinux_certificates"]["www"]["subject"] = {"CN": "Example Shop"}
    with pytest.raises((Failed, InputError), match="CN must be one of the host names"):
        issuance.run()


def test_challenge_that_stays_pending_gives_its_error_at_once_and_is_tried_again_by_the_next_run(issuance, ca):
    began, ca.is_step_ca, issuance.publishes = ca.now, True, False
    assert (issuance.run(), ca.now) == (f"www: {SHOP}: No response was found (unauthorized).", began)
    issuance.publishes = True
    assert (issuance.run(), len(ca.orders), [issuance.installed()]) == ("", 1, ca.issued)


def test_error_of_a_challenge_that_the_ca_is_still_trying_is_given_when_time_is_up(issuance, ca):
    ca.is_deciding = False
    issuance.run()
    ca.orders[0].errors[f"{SHOP} http-01"] = Problem("connection", "Refused").body
    assert "Refused (connection). The CA did not decide within 5 seconds" in issuance.run()


def test_ca_is_asked_no_more_often_than_it_says(issuance, ca):
    began, ca.is_deciding, ca.retry_after = ca.now, False, "60"
    issuance.variables["zlinux_acme_seconds"] = 150
    issuance.run()
    # Twice before the challenge is answered, and then at 0, 60, 120 and 150 seconds.
    assert (ca.count("order"), ca.now - began) == (6, 150)


@pytest.mark.parametrize("request_kind", ["directory", "newNonce", "newAccount", "newOrder", "challenge", "finalize"])
@pytest.mark.parametrize("wait", ["", "3", "date"])
def test_passing_503_is_waited_out(issuance, ca, request_kind, wait):
    def busy():
        ca.instead.clear()
        return (
            503,
            "<html>",
            {"Retry-After": email.utils.formatdate(ca.now + 3, usegmt=True) if wait == "date" else wait},
        )

    began, ca.instead[request_kind] = ca.now, busy
    assert (issuance.run(), len(ca.orders), ca.now - began) == ("", 1, 3 if wait else 1)


@pytest.mark.parametrize(("wait", "waited"), [("", 5), ("3600", 0)])
def test_lasting_503_is_said_within_the_time_limit(issuance, ca, wait, waited):
    began, ca.instead["newOrder"] = ca.now, raising(Problem("serverInternal", "Down", 503, wait))
    assert ("Down (serverInternal)" in issuance.run(), ca.now - began) == (True, waited)


def test_order_that_another_controller_finalizes_first_is_placed_again(issuance, boulder):
    def first():
        boulder.instead.clear()
        boulder.orders[0].ended, boulder.orders[0].certificate = "valid", boulder.issuer.issue(new_key().public_key())
        raise Problem("orderNotReady", "It is valid", 403)

    boulder.instead["finalize"] = first
    assert (issuance.run(), [issuance.installed()]) == ("", boulder.issued)
