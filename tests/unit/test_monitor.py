"""The monitor's metrics for what the lab's host lacks, its report, and its variables."""

import json
import re

import pytest
import yaml

from ansible_collections.zlinux.crypto.plugins.module_utils._hardware import ap, master_keys
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.monitor import metrics, program
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.monitor.examination import Examined
from ansible_collections.zlinux.crypto.plugins.module_utils._proof.proof import REMOTE
from ansible_collections.zlinux.crypto.plugins.module_utils._rules import host, lives
from ansible_collections.zlinux.crypto.plugins.module_utils._rules.catalogue import finding
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory import monitor
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory.resolver import Inventory
from lab import CHECKOUT
from lab.card.master_keys import pattern
from lab.examples import SO_PIN, USER_PIN, web_host

FILES = CHECKOUT / "roles/monitor/files"
SETTINGS = {"interval": 300, "tokens": [], "cards_kept_offline": [], "master_key_group": "production"}
C = {"type": "CEX8C", "domains": [5]}


def examined(facts=(), findings=(), **settings):
    return Examined({**SETTINGS, **settings}, dict(facts), [], list(findings), {}, {})


def samples(*arguments, **settings):
    lines = metrics.render(examined(*arguments, **settings), 1, 0.5).splitlines()
    return dict(line.removeprefix("zlinux_crypto_").rsplit(" ", 1) for line in lines if not line.startswith("#"))


def test_card_that_is_meant_to_be_offline_is_told_from_one_that_dropped_out(plug):
    plug({"00": {"type": "CEX8A", "chkstop": True}, "01": {"type": "CEX8A"}})
    found = samples({"hardware": {"cards": ap.read_cards()}}, cards_kept_offline=["01"])
    labels = [f'{{card="{card}",type="CEX8A",mode="accelerator"}}' for card in ("00", "01")]
    assert [found[name + each] for each in labels for name in ("card_online", "card_kept_offline")] == list("0011")


@pytest.mark.parametrize(
    ("status", "queue_status", "online"), [("offline", None, "0"), ("online", "offline", "0"), ("online", None, None)]
)
def test_card_is_called_offline_only_on_what_was_read(plug, status, queue_status, online):
    plug({"00": {"type": "CEX8A"}})
    (card,) = ap.read_cards()
    card.update(status=status, masked=True, queues=[{**card["queues"][0], "status": queue_status}])
    found, labels = samples({"hardware": {"cards": [card]}}), '{card="00",type="CEX8A",mode="accelerator"}'
    assert [found.get(f"card_{name}{labels}") for name in ("online", "kept_offline", "requests_total")] == [
        online,
        "1",
        "0",
    ]


def test_declared_certificate_that_nothing_serves_has_its_dates_from_the_key_inventory():
    dates = {"not_before": "1970-01-01T00:01:00Z", "not_after": "1970-01-02T00:00:00Z"}
    chains = [
        {"token": None, "name": "/etc/zlinux-crypto/certificates/web.crt", "fingerprints": ["leaf", "issuer"]},
        {"token": "softhsm-1", "name": "absent.crt", "fingerprints": ["issuer"]},
    ]
    held = {"chains": chains, "certificates": {name: {"fingerprint": name, **dates} for name in ("leaf", "issuer")}}
    installed = lives.installed({"key_inventory": held}, [{"name": "web"}, {"name": "absent"}])
    lines = metrics.render(examined()._replace(certificates=installed), 1, 0.5).splitlines()
    assert [line for line in lines if line.startswith("zlinux_crypto_certificate_")] == [
        'zlinux_crypto_certificate_not_before_timestamp_seconds{certificate="web",endpoint=""} 60',
        'zlinux_crypto_certificate_not_after_timestamp_seconds{certificate="web",endpoint=""} 86400',
    ]


def test_libica_is_summed_over_users():
    users = [{"functions": {"RSA-CRT": {"hardware": number, "software": 1}}} for number in (10, 2**53 + 1)]
    found = samples({"libica": {"users": [*users, {"functions": {}}]}})
    totals = [
        found[f'libica_operations_total{{function="RSA-CRT",place="{each}"}}'] for each in ("hardware", "software")
    ]
    assert totals == [str(2**53 + 11), "2"]


@pytest.mark.parametrize(("second", "agree"), [({}, "1"), ({"master_key": "other"}, "0"), ({"answers": False}, None)])
def test_master_keys_agree_or_not(plug, second, agree):
    plug({"02": C, "03": {**C, **second}})
    token = {"slot": 2, "type": "cca", "in_use": True, "apqns": ["02.0005", "03.0005"], "pinned": {}, "wrapped_by": {}}
    found = samples({"master_keys": {"queues": master_keys.read_queues(), "tokens": [token], "open_changes": []}})
    assert found.get('master_keys_agree{slot="2",type="cca"}') == agree
    assert f'master_key_info{{group="production",key="apka",pattern="{pattern("apka")}"}}' in found
    assert ('master_key_valid{queue="03.0005",key="aes"}' in found) == ("answers" not in second)


@pytest.mark.parametrize(("open_changes", "agree"), [([], "1"), ([{"id": "X"}], None)])
def test_declared_token_has_each_queues_master_key_and_no_verdict_during_a_change(plug, open_changes, agree):
    plug({"02": C, "03": {**C, "master_key": None}})
    token = {"slot": 2, "type": "cca", "in_use": False, "apqns": ["02.0005"], "pinned": {}, "wrapped_by": {}}
    tokens = [token, {**token, "slot": 6, "apqns": ["03.0005"]}]
    facts = {"master_keys": {"queues": master_keys.read_queues(), "tokens": tokens, "open_changes": open_changes}}
    found = samples(facts, tokens=[{"name": "main", "type": "cca", "slot": None}])
    assert [found[f'master_key_valid{{queue="{card}.0005",key="aes"}}'] for card in ("02", "03")] == ["1", "0"]
    assert {found[name] for name in found if name.startswith("master_key_info")} == {"1"}
    assert [found.get(f'master_keys_agree{{slot="{slot}",type="cca"}}') for slot in (2, 6)] == [agree, None]


SOFT = {"name": "main", "type": "soft", "label": None, "slot": None}
OTHER_LIBRARY = {"type": "softhsm", "label": "spare", "slot": 7, "condition": "new"}


@pytest.mark.parametrize(
    ("pkcs11", "ready", "kinds"),
    [
        ({"error": "TypeError"}, None, ["token-unreadable"]),
        ({"tokens": [OTHER_LIBRARY], "problems": ["It did not answer."]}, None, ["token-unreadable"]),
        ({"tokens": [OTHER_LIBRARY], "problems": []}, "0", ["token-missing"]),
        ({"tokens": [{**OTHER_LIBRARY, "type": "ica"}], "problems": ["x"]}, "0", ["token-unreadable", "token-missing"]),
    ],
)
def test_token_that_cannot_be_read_is_not_called_gone_and_is_still_critical(pkcs11, ready, kinds):
    facts = host.readable({"pkcs11": {**pkcs11, "interrupted_change": False}})
    findings = list(host.check(facts, [SOFT]))
    assert samples(facts, tokens=[SOFT]).get('token_ready{name="main"}') == ready
    assert ([each["id"] for each in findings], program.status(examined(findings=findings))) == (kinds, 2)


@pytest.mark.parametrize(("driver", "online"), [("cex4card", []), (None, ["0", "0"])])
def test_card_without_a_status_is_offline_only_if_it_has_no_driver(plug, driver, online):
    plug({"00": {"type": "CEX8A", "domains": [5]}})
    (card,) = ap.read_cards()
    queue = {**card["queues"][0], "pending": 1, "waiting": None}
    found = samples({"hardware": {"cards": [{**card, "status": None, "driver": driver, "queues": [queue]}]}})
    assert [found[name] for name in found if name.startswith(("card_online", "queue_online", "queue_pend"))] == online


SERVED = {"fingerprint": "f", "not_before": "1970-01-01T00:01:00Z", "not_after": "1970-01-02T00:00:00Z"}
ALL_READ = {"pkcs11": {"tokens": [], "problems": []}}


@pytest.mark.parametrize(
    ("facts", "probed", "measured"),
    [
        (ALL_READ, {}, {"failed_handshakes", "below_expectation", "key_in_token"}),
        ({}, {}, {"failed_handshakes", "below_expectation"}),
        ({}, {"refuted": ["token"]}, {"failed_handshakes", "below_expectation", "key_in_token"}),
        (ALL_READ, {"reason": REMOTE}, {"failed_handshakes"}),
        (ALL_READ, {"certificate": None, "verdict": "down", "failed_handshakes": 3}, {"failed_handshakes"}),
        (ALL_READ, {"certificate": None, "stopped_by": {"token": "main"}}, set()),
    ],
)
def test_endpoint_has_samples_only_for_what_was_measured(facts, probed, measured):
    endpoint = dict.fromkeys(("awaiting_certificate", "stopped_by", "token", "expected_certificate", "reason"))
    endpoint |= {"name": "shop", "port": 443, "verdict": "unproven", "expect": "token", "certificate": SERVED}
    endpoint |= {"failed_handshakes": 0, "refuted": [], "counters": [], **probed}
    text = metrics.render(examined(facts)._replace(endpoints=[endpoint], counters={"pai": {}}), 1, 0.5)
    assert set(re.findall(r"^zlinux_crypto_(?:endpoint|cpacf)_(\w+)", text, re.MULTILINE)) == {"verdict", *measured}


def test_names_stay_text_and_no_series_is_repeated():
    odd = finding("pin-failed", 'a"b\\\n} 1|\udc80', "x|y\x1b[2J")
    text = metrics.render(examined(findings=[odd, odd]), 1, 0.5)
    assert text.count('subject="a\\"b\\\\\\n} 1|?"') == 1
    lines = program.report(examined(findings=[odd]), everything=False)
    assert re.findall(r"[|\n\x1b]", "".join(lines)) == ["|"]


@pytest.mark.parametrize(("kinds", "status"), [([], 0), (["single-card"], 0), (["no-card"], 1), (["pin-locked"], 2)])
def test_exit_status_is_nagios_s(kinds, status):
    assert program.status(examined(findings=[finding(each, None, "") for each in kinds])) == status


def test_rules_dashboard_and_manual_name_real_metrics_and_each_rule_is_tested():
    rules, manual = (FILES / "alerts.yml").read_text(), (CHECKOUT / "docs/monitoring.md").read_text()
    assert set(re.findall(r"zlinux_crypto_(\w+)", rules + (FILES / "dashboard.json").read_text())) <= set(metrics.HELPS)
    assert [name for name in metrics.HELPS if f"`{name}`" not in manual] == []
    tested = re.findall(r'alertname="(\w+)"', (CHECKOUT / "molecule/monitor/files/alerts_test.yml").read_text())
    assert {each["alert"] for each in yaml.safe_load(rules)["groups"][0]["rules"]} == set(tested)


@pytest.mark.parametrize(("value", "state"), [(True, "present"), ("no", "absent"), (None, None)])
def test_variable_switches_the_role_and_no_pin_goes_to_it(value, state):
    inventory = Inventory(web_host(zlinux_monitor=value).get, lambda _path: None)
    options = monitor.options(inventory)
    assert (options["state"] if "monitor" in inventory.roles() else None) == state
    assert not re.search(f"{USER_PIN}|{re.escape(SO_PIN)}", json.dumps(options))


@pytest.mark.parametrize(("name", "value"), [("interval", 5), ("interval", "5m"), ("textfile_dir", "metrics")])
def test_bad_variable_is_named(name, value):
    with pytest.raises(InputError, match=f"zlinux_monitor_{name}"):
        Inventory({"zlinux_monitor": True, f"zlinux_monitor_{name}": value}.get, lambda _path: None).check()
