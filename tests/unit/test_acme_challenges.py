"""Which challenges a run publishes and where, and that a killed run's are removed by the next."""

import json

import pytest
from ansible.errors import AnsibleError

from lab.issuance_role import SHOP, Failed


def test_wildcard_and_its_base_name_each_get_a_record(issuance, ca, controller):
    issuance.use_dns()
    issuance.declare("www", "example.com", "*.example.com")
    assert (issuance.run(), ca.published) == ("", set())
    order = issuance.results["order"]
    assert [(each["domain"], each["name"]) for each in order["records"]] == [
        ("example.com", "_acme-challenge.example.com")
    ] * 2
    assert {order["acme_dns_add"], order["acme_dns_remove"]} == {str(controller.project / "tasks.yml")}


def test_answers_go_to_the_hosts_that_share_a_name_and_to_no_other(issuance, controller):
    def having(**certificate):
        return {"zlinux_certificates": {"unset": None, "theirs": certificate}}

    class Undefined(dict):
        def get(self, name):
            raise AnsibleError(f"{name} cannot be templated.")

    controller.others = {
        "undefined": Undefined(),
        "broken": {"zlinux_certificates": ["www"]},
        "broken names": having(issuer="acme", names=443),
        "twin": having(issuer="acme", names=["other.example.com", SHOP.upper()]),
        "other name": having(issuer="acme", names=["other.example.com"]),
        "other issuer": having(issuer="self", names=[SHOP]),
        "nameless": having(issuer="acme"),
        "bare": {},
    }
    issuance.run()
    assert issuance.results["order"]["web_hosts"] == ["web1", "twin"]


@pytest.mark.parametrize("by_dns", [False, True])
def test_challenges_of_killed_runs_are_removed_once_even_if_their_orders_are_not_taken_up(issuance, ca, by_dns):
    if by_dns:
        issuance.use_dns()
    for name in ("one.example.com", "two.example.com"):
        issuance.declare("www", name)
        issuance.run(killed_after="order")
    assert len(ca.published) == 2
    issuance.declare("www", SHOP)
    ca.validated = {SHOP}
    assert (issuance.run(), ca.published) == ("", set())
    issuance.run()
    assert issuance.results == {}


def test_challenge_that_is_taken_up_again_is_removed_only_once(issuance):
    issuance.use_dns()
    issuance.run(killed_after="order")
    issuance.run()
    assert len(issuance.results["order"]["leftovers"]["records"]) == 1


def test_check_mode_neither_removes_nor_forgets_what_a_killed_run_left(issuance, ca, controller):
    issuance.use_dns()
    issuance.run(killed_after="order")
    controller.check_mode = True
    issuance.run()
    assert len(ca.published) == 1
    controller.check_mode, ca.validated = False, {"api.example.com"}
    issuance.declare("www", "api.example.com")
    assert (issuance.run(), ca.published) == ("", set())


@pytest.mark.parametrize("text", ["{", "[]", "{}"])
def test_damaged_record_of_orders_is_named_before_any_order(issuance, ca, controller, text):
    issuance.variables["zlinux_request_dir"] = "."
    (controller.project / "web1.orders.json").write_text(text)
    with pytest.raises(Failed, match=r"web1\.orders\.json is damaged"):
        issuance.run()
    assert ca.requests == []


def test_what_1_1_0_recorded_of_a_killed_run_is_still_removed(issuance, controller):
    left = {"records": [{"domain": SHOP, "name": f"_acme-challenge.{SHOP}", "value": "v"}], "web_hosts": ["web2"]}
    (controller.project / "zlinux-requests").mkdir()
    stored = json.dumps({"format": 1, "orders": {}, "unfinished": left})
    (controller.project / "zlinux-requests/web1.orders.json").write_text(stored)
    issuance.run()
    assert issuance.results["order"]["leftovers"] == {**left, "web_hosts": ["web1", "web2"]}
