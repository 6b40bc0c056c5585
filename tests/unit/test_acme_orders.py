"""Which ACME orders a run places, and which it takes up again after a kill."""

import pytest
from cryptography import x509

from ansible_collections.zlinux.crypto.plugins.plugin_utils._issuance import connection
from lab.acme_ca import DAY, Killed, Problem, raising
from lab.issuance_role import SHOP

ISSUE = "have the CA issue the certificate 'www'"


def names_in(certificate):
    return {each.value for each in certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value}


def test_first_run_installs_a_certificate_and_the_second_orders_and_changes_nothing(issuance, ca, host):
    assert issuance.run() == ""
    assert [issuance.installed()] == ca.issued
    assert [result["changed"] for result in issuance.results.values()] == [True, True, False]
    assert issuance.results["collect"]["actions"] == [ISSUE]
    before = host.files("/etc")
    assert issuance.run() == ""
    assert (len(ca.orders), host.files("/etc")) == (1, before)
    assert issuance.results == {}


def test_sites_that_waited_for_a_first_certificate_are_configured_once_it_is_there(issuance, ca):
    issuance.variables["zlinux_nginx_sites"] = {"shop": {"certificate": "www"}}
    issuance.run()
    assert issuance.results["collect"]["work"]["parts"] == ["renewal", "pkcs11_certificate", "nginx"]
    ca.now += 70 * DAY
    issuance.run()
    assert (issuance.installed(), issuance.results["collect"]["work"]["parts"]) == (ca.issued[1], ["renewal"])


def test_check_mode_names_the_order_and_neither_asks_nor_writes(issuance, ca, controller, host):
    controller.check_mode = True
    assert issuance.run() == ""
    assert (issuance.results["order"]["changed"], issuance.results["order"]["actions"]) == (True, [ISSUE])
    assert (ca.requests, host.files(), [each.name for each in controller.project.iterdir()]) == ([], {}, ["tasks.yml"])


def test_check_mode_makes_no_new_key_for_a_renewal(issuance, ca, controller, host):
    issuance.run()
    ca.now += 70 * DAY
    before, controller.check_mode, issuance.variables["zlinux_renew_new_key"] = host.files(), True, True
    issuance.run()
    assert (issuance.results["order"]["actions"], len(ca.orders), host.files()) == ([ISSUE], 1, before)


@pytest.mark.parametrize("new_key", [False, True])
def test_renewal_changes_the_key_only_when_asked(issuance, ca, new_key):
    issuance.run()
    ca.now += 70 * DAY
    issuance.variables["zlinux_renew_new_key"] = new_key
    assert issuance.run(renewal=True) == ""
    first, second = ca.issued
    assert (issuance.installed(), second.public_key() != first.public_key()) == (second, new_key)


def test_only_the_certificate_that_is_due_gets_a_new_key(issuance, ca, host):
    issuance.run()
    ca.now += 40 * DAY
    issuance.declare("api", "api.example.com")
    issuance.run()
    ca.now += 30 * DAY
    others = {path: each for path, each in host.files("/etc").items() if "/api" in path}
    issuance.variables["zlinux_renew_new_key"] = True
    issuance.run(renewal=True)
    assert (issuance.installed("www"), len(ca.issued)) == (ca.issued[2], 3)
    assert {path: each for path, each in host.files("/etc").items() if "/api" in path} == others


def test_further_name_is_ordered_for_the_key_in_use_even_if_renewals_get_new_keys(issuance, ca):
    issuance.run()
    issuance.declare("www", SHOP, "api.example.com")
    issuance.variables["zlinux_renew_new_key"] = True
    assert issuance.run() == ""
    assert names_in(issuance.installed()) == {SHOP, "api.example.com"}
    assert issuance.installed().public_key() == ca.issued[0].public_key()


@pytest.mark.parametrize("request_kind", ["authorization", "challenge", "finalize", "certificate"])
def test_run_that_is_killed_at_any_request_goes_on_with_the_same_order(issuance, ca, request_kind):
    ca.instead[request_kind] = raising(Killed())
    assert issuance.run() == "killed"
    ca.instead.clear()
    assert issuance.run() == ""
    assert (len(ca.orders), [issuance.installed()]) == (1, ca.issued)


def test_orders_of_two_certificates_are_both_taken_up_again(issuance, ca):
    issuance.declare("api", "api.example.com")
    issuance.run(killed_after="order")
    assert issuance.run() == ""
    assert (len(ca.orders), {issuance.installed("www"), issuance.installed("api")}) == (2, set(ca.issued))


def test_new_key_of_a_killed_renewal_is_kept_and_gets_the_certificate_that_was_issued_for_it(issuance, ca):
    issuance.run()
    ca.now += 70 * DAY
    issuance.variables["zlinux_renew_new_key"] = True
    issuance.run(renewal=True, killed_after="collect")
    assert issuance.installed() == ca.issued[0]
    assert issuance.run(renewal=True) == ""
    assert (len(ca.orders), issuance.installed()) == (2, ca.issued[1])


@pytest.mark.parametrize("killed_after", ["order", "collect"])
def test_rebuilt_host_does_not_get_the_order_of_its_earlier_key(issuance, ca, host, killed_after):
    issuance.run(killed_after=killed_after)
    for path in host.files():
        host.path(path).unlink()
    assert issuance.run() == ""
    assert issuance.installed() == ca.issued[-1]


def test_order_for_other_names_is_left(issuance, ca):
    issuance.run(killed_after="order")
    issuance.declare("www", "api.example.com")
    assert issuance.run() == ""
    assert names_in(issuance.installed()) == {"api.example.com"}


def test_order_at_another_ca_is_left(issuance, ca):
    issuance.run(killed_after="collect")
    issuance.variables["zlinux_acme_directory"] = "https://production.test/directory"
    assert issuance.run() == ""
    assert issuance.installed() == ca.issued[1]


def test_certificate_that_expired_before_it_was_installed_is_ordered_again(issuance, ca):
    issuance.run(killed_after="collect")
    ca.now += 91 * DAY
    assert issuance.run() == ""
    assert issuance.installed() == ca.issued[1]


GONE = {
    "unknown": raising(Problem("malformed", "No such thing", 404)),
    "forbidden": raising(Problem("unauthorized", "It was revoked", 403)),
    "bare 404": lambda: (404, "Not found", {"Content-Type": "text/plain"}),
}


@pytest.mark.parametrize(("what", "how"), [("order", "unknown"), ("order", "bare 404"), ("certificate", "forbidden")])
def test_what_the_ca_no_longer_hands_out_is_ordered_again(issuance, ca, what, how):
    def once():
        ca.instead.clear()
        return GONE[how]()

    issuance.run(killed_after="collect")
    ca.instead[what] = once
    assert issuance.run() == ""
    assert issuance.installed() == ca.issued[1]


@pytest.mark.parametrize(
    "reply", [raising(Problem("serverInternal", "Try later", 500)), lambda: (502, "Bad gateway", {})]
)
def test_ca_in_trouble_gets_no_second_order_for_what_it_has_issued(issuance, ca, reply):
    issuance.run(killed_after="collect")
    ca.instead["order"] = reply
    assert issuance.run().startswith("www: ")
    ca.instead.clear()
    assert issuance.run() == ""
    assert (len(ca.orders), [issuance.installed()]) == (1, ca.issued)


def test_name_that_the_ca_has_validated_needs_no_challenge(issuance, ca):
    issuance.declare("www", SHOP, "api.example.com")
    ca.validated = {SHOP}
    assert issuance.run() == ""
    assert [each["name"] for each in issuance.results["order"]["answers"]] == ["api.example.com"]


def test_challenge_that_the_ca_is_still_checking_is_not_answered_twice(issuance, ca):
    ca.is_deciding = False
    issuance.run()
    issuance.run()
    assert (len(ca.orders), ca.count("challenge")) == (1, 1)


def test_controller_without_the_library_is_told_what_to_install(issuance, monkeypatch):
    monkeypatch.setattr(connection, "MISSING", "is not installed")
    with pytest.raises(Exception, match=r"is not installed.*pip install"):
        issuance.run()
