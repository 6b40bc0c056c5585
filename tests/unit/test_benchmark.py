"""The benchmark's pure parts: plan, marks, figures, evidence, advice and charts. Every number here is made up."""

import re
from xml.etree import ElementTree

import pytest
import yaml

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.benchmark import marks, meter, setups
from ansible_collections.zlinux.crypto.plugins.plugin_utils._benchmark import advice, figures, plan, text
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._report import page, result, store
from lab import CHECKOUT

SHOP = {"name": "shop", "host": "localhost", "port": 443, "server_name": "shop.example.com", "transfer": None}
LPAR = {"architecture": "s390x", "ibm_z": True, "generation": "z16", "hypervisor": "lpar", "cpus": 4}


def planned(**settings):
    variables = {f"zlinux_benchmark_{name}": value for name, value in settings.items()}
    return plan.make(variables.get, lambda: [SHOP], "web1", ["web1", "load1"])


def counter(rise, source="cards", work="rsa", place="hardware", background=0):
    return {"source": source, "name": source, "work": work, "place": place, "rise": rise, "background": background}


def run(rate=1000, cpu_ms=2.0, **changes):
    return {
        **{"transactions": rate, "resumed": 0, "bytes": 0, "seconds": 1.0, "rate": rate, "counters": [counter(0)]},
        **{"server_cpu_seconds": rate * cpu_ms / 1000, "host_cpu_seconds": rate * cpu_ms / 1000 + 0.1},
        **{"generator_cpu_seconds": 0.1, "generator_busy": 0.3, "host_busy": 0.5, "host_busy_before": 0, "steal": 0},
        **{"latency_ms": {"p50": 1.0, "p90": 2.0, "p99": 3.0}, "queue_full": None, **changes},
    }


def like_the_papers(workload, setup, repeat):
    rate = (1000 + 10 * repeat) * (4 if setup == "cards" or workload["key"] == "ec-p256" else 1)
    if workload["resumed"]:
        return run(9000, 0.2, resumed=9000)
    on_card = setup in ("cards", "token") and workload["key"].startswith("rsa")
    return run(rate, 1.0 if setup == "cards" else 2.0, counters=[counter(rate if on_card else 0)])


def benchmark(runs=like_the_papers, kind="native", lacks=(), outline=None, **settings):
    made = planned(**settings)
    pairs = [(name, setup) for name, workload in made["workloads"].items() for setup in workload["setups"]]
    has = {name: {"available": name not in lacks, "how": "Made up", "reason": "No card."} for name in setups.NAMES}
    measured = {
        **{
            "platform": {**LPAR, "kind": kind},
            "tools": {"openssl": "3", "java": "21"},
            "token_type": "ica",
            "endpoint": None,
        },
        **{"setups": {"openssl": has, "jsse": has}, "stopped": None, "failed": []},
        "lacking": [{"workload": name, "setup": s, "reason": "No card."} for name, s in pairs if s in lacks],
        "runs": [
            {"workload": name, "setup": setup, **runs(made["workloads"][name], setup, repeat)}
            for repeat in range(made["repeats"])
            for name, setup in pairs
            if setup not in lacks
        ],
    }
    return figures.summarise(made, {**measured, **(outline or {})})


def only(found):
    (workload,) = found["workloads"].values()
    return workload


def findings(found):
    return {each["id"].removeprefix("benchmark-"): each for each in advice.check(found)}


ONE = {"workloads": ["full"], "connections": [8]}


def test_papers_profile_has_the_papers_workloads():
    workloads = planned(profile="papers")["workloads"].values()
    web, echo = ([each for each in workloads if each["server"] == server] for server in ("openssl", "jsse"))
    for resumed in (False, True):
        assert {each["connections"] for each in web if each["resumed"] == resumed} == {1, 2, 4, 8, 16, 32}
    assert {each["payload"] for each in web} == {40, 20480, 256000, 512000, 1048576}
    assert {each["key"] for each in web} == {"rsa-2048", "rsa-4096", "ec-p256"}
    assert {(each["connections"], each["resumed"], each["client_auth"]) for each in echo} == {
        (20, False, False),
        (20, True, False),
        (20, False, True),
    }


@pytest.mark.parametrize("profile", plan.PROFILES)
def test_profile_fits_its_time_limit_on_a_host_that_has_everything(profile):
    made = planned(profile=profile)
    warming = {"jsse": made["warm_up"] + 2, "openssl": 0}
    seconds = sum(len(w["setups"]) * (made["seconds"] + 2 + warming[w["server"]]) for w in made["workloads"].values())
    assert seconds * made["repeats"] <= made["time_limit"]


def test_series_share_a_workload_and_a_suite_gets_a_key_that_suits_it():
    made = planned(
        workloads=["keys", "full", "suites"], suites=["ECDHE-ECDSA-AES256-GCM-SHA384"], connections=[4, 1, 4]
    )
    full, suites, keys = ([row["workload"] for row in series["rows"]] for series in made["series"])
    assert (len(full), full[-1]) == (2, keys[0])
    assert [made["workloads"][suites[0]][key] for key in ("key", "protocol")] == ["ec-p256", "TLSv1.2"]


def test_sizes_are_read_as_people_write_them():
    (series,) = planned(workloads=["payloads"], payloads=["1mb", " 20 KiB", "40", 40, "3 bytes"])["series"]
    assert [row["label"] for row in series["rows"]] == ["3 bytes", "40 bytes", "20 KB", "1 MB"]


def test_live_endpoint_is_loaded_only_when_named_and_a_driver_gets_the_hosts_address():
    assert planned()["target"] is None
    made = planned(endpoint="shop", driver="load1", address="192.0.2.7")
    assert {each["server"] for each in made["workloads"].values()} == {"live"}
    assert (made["target"]["host"], made["target"]["sni"]) == ("192.0.2.7", "shop.example.com")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"connections": [0]}, "connections must be from 1 to 64, not 0"),
        ({"connections": []}, "connections is empty"),
        ({"seconds": 3600}, "seconds must be from 1 to 300"),
        ({"repeats": True}, "repeats must be a number"),
        ({"payloads": ["1.5 GB"]}, "payloads: '1.5 GB' is not a size"),
        ({"suites": ["AES128-SHAA"]}, "Did you mean AES128-SHA"),
        ({"suites": ["ADH-AES128-SHA"]}, "neither an RSA nor an ECDSA key"),
        ({"workloads": ["handshake"]}, "zlinux_benchmark_workloads"),
        ({"workloads": ["live"]}, "go together"),
        ({"workloads": ["full"], "endpoint": "shop"}, "go together"),
        ({"endpoint": "shpo"}, "Did you mean shop"),
        ({"driver": "web1"}, "web1 itself"),
        ({"driver": "load2"}, "Did you mean load1"),
        ({"driver": "load1", "address": "a b"}, "not a host name"),
    ],
)
def test_mistake_is_named(settings, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        planned(**settings)


def test_role_declares_what_the_plan_reads():
    defaults = yaml.safe_load((CHECKOUT / "roles/benchmark/defaults/main.yml").read_text())
    assert {plan.PREFIX + name for name in plan.OPTIONS} <= set(defaults)
    assert plan.make(defaults.get, list, "web1", []) == planned()


def trail(*stamped):
    made = marks.Trail()
    for at, message in stamped:
        made.add(message, at)
    return made


def test_s_time_output_becomes_marks():
    made = trail(
        (1.0, b"\n\nNow timing with session id reuse.\nstarting\nr"),
        (1.25, b"*"),
        (1.3, b"\n\n2 connections in 0.01s; 200.00 connections/user sec, bytes read 170\n2 connections in 2 real\n"),
    )
    assert (made.marks, made.bytes, made.done) == ([(1.0, None, True), (1.25, 0.25, False)], 170, True)


def test_rate_counts_only_the_time_in_which_every_client_worked():
    early, late = (trail(*((start + step / 10, b"n 100000 5") for step in range(21))) for start in (0, 1))
    found = marks.summarise([early, late], began=0)
    assert (found["transactions"], found["bytes"], found["rate"]) == (42, 210, pytest.approx(20))
    with pytest.raises(HostError, match="no transaction"):
        marks.summarise([early, trail()], began=0)


def test_percentiles_are_by_nearest_rank():
    made = trail((0, b"n 1 0"), *((step, b"n %d 0" % (step * 1000)) for step in range(1, 201)))
    assert marks.summarise([made], 0)["latency_ms"] == pytest.approx({"p50": 100, "p90": 180, "p99": 198})


def test_stolen_time_is_busy_but_no_cpu_cost():
    before = dict.fromkeys(meter.TICK_NAMES, 7)
    load = meter.host_load(before, {**before, "user": 57, "idle": 37, "steal": 27})
    assert load == {"busy": 0.7, "steal": 0.2, "cpu_seconds": 0.5}


@pytest.mark.parametrize(
    ("ibm_z", "sysinfo", "hypervisor", "kind"),
    [
        (True, "Manufacturer:         IBM\n", "lpar", "native"),
        (True, "Manufacturer:         IBM\n", "zvm", "virtual"),
        (True, "Manufacturer:         QEMU\n", "kvm", "emulated"),
        (True, "", None, "emulated"),
        (False, "", "qemu", "emulated"),
        (False, "", "none", "native"),
        (False, "", None, "unknown"),
    ],
)
def test_emulator_is_never_taken_for_a_machine(ibm_z, sysinfo, hypervisor, kind):
    assert setups.kind_of(ibm_z, sysinfo, hypervisor) == kind


def test_figures_are_medians_relative_to_software():
    def runs(_workload, setup, repeat):
        return run([900, 1000, 1400][repeat] * (4 if setup == "cards" else 1), 1.0 if setup == "cards" else 2.0)

    cards = only(benchmark(runs, repeats=3, **ONE))["results"]["cards"]
    assert (cards["rate"]["median"], cards["rate"]["spread"]) == (4000, 0.5)
    assert (cards["relative"], cards["bytes_per_second"]["median"]) == ({"rate": 4, "cpu_ms": 0.5}, 160000)


def test_setup_that_the_host_lacks_has_no_figures_and_is_no_baseline():
    workload = only(benchmark(lacks=["software"], **ONE))
    assert workload["results"]["software"] == {"state": "not available", "reason": "No card."}
    assert workload["baseline"] == "cpacf"


@pytest.mark.parametrize(
    ("counters", "setup", "key", "verdict"),
    [
        ([counter(1030)], "cards", "rsa-2048", "hardware"),
        ([counter(0)], "cards", "rsa-2048", "software"),
        ([counter(400)], "cards", "rsa-2048", "unproven"),
        ([counter(5000, background=3000)], "software", "rsa-2048", "unproven"),
        ([counter(-5)], "software", "rsa-2048", "unproven"),
        ([counter(1000), counter(1000, "icastats", place="software")], "cards", "rsa-2048", "software"),
        ([counter(1000)], "cards", "ec-p256", "unproven"),
        ([counter(1000, "pai", "ec")], "cpacf", "ec-p256", "hardware"),
        ([counter(1000, "pkcsstats", "ec", "token")], "token", "ec-p256", "token"),
    ],
)
def test_path_follows_from_the_counters(counters, setup, key, verdict):
    assert figures.judge([run(counters=counters)], setup, key, ibm_z=True)["verdict"] == verdict


@pytest.mark.parametrize(
    ("changes", "shared", "limited"),
    [
        ({}, True, False),
        ({"generator_cpu_seconds": 4.1}, False, True),
        ({"generator_busy": 0.95}, False, True),
        ({"generator_busy": 0.95}, True, False),
        ({"generator_busy": 0.95, "generator_cpu_seconds": 1.0}, True, True),
    ],
)
def test_generator_is_the_limit(changes, shared, limited):
    assert figures.is_limited(run(**changes), 8, shared) == limited


def test_advice_quotes_the_numbers():
    found = findings(benchmark())
    assert set(found) == {"cache-sessions", "use-cards", "token-cost"}
    assert "the cards gave 4.0 times the rate at 0.50 times the CPU" in found["use-cards"]["seen"]
    assert "ECDSA P-256 gave 4.0 times" in findings(benchmark(lacks=["cards", "token"]))["use-ecdsa"]["seen"]


def test_no_advice_from_an_emulator_one_repeat_or_a_gain_within_the_spread():
    def unsteady(workload, _setup, repeat):
        return run([1000, 3000][repeat] * (2 if workload["key"] == "ec-p256" else 1))

    assert set(findings(benchmark(kind="emulated"))) == {"emulated"}
    assert set(findings(benchmark(repeats=1))) == set()
    assert set(findings(benchmark(unsteady, workloads=["keys"], setups=["cpacf"]))) == {"noisy"}


@pytest.mark.parametrize(
    ("changes", "settings", "expected"),
    [
        ({"queue_full": 0.8, "counters": [counter(1000)]}, {"setups": ["cards"]}, {"add-card"}),
        ({"queue_full": 0.1, "counters": [counter(1000)]}, {"setups": ["cards"]}, set()),
        ({"queue_full": 0.8}, {"setups": ["cards"]}, {"path-differs"}),
        ({"counters": [counter(1000)]}, {"setups": ["software"]}, {"path-differs"}),
        ({"counters": [counter(9, "cpacfstats", "cpacf")]}, {"setups": ["software", "cpacf"]}, {"path-differs"}),
        ({"generator_cpu_seconds": 7}, {"setups": ["software"]}, {"generator-limit"}),
        ({"steal": 0.3}, {"setups": ["software"]}, {"noisy"}),
        ({}, {"setups": ["software"], "workloads": ["resumed"]}, {"not-resumed"}),
    ],
)
def test_finding(changes, settings, expected):
    assert set(findings(benchmark(lambda *_: run(**changes), **{**ONE, **settings}))) == expected


def test_benchmark_that_was_cut_short_says_what_was_not_run():
    found = benchmark(outline={"runs": [], "stopped": {"cause": "time", "reason": "Time."}}, **ONE)
    assert only(found)["results"]["software"] == {"state": "not run", "reason": "Time."}
    assert findings(found)["cut-short"]["severity"] == "warning"
    assert "Not run, Software, CPACF, CPACF + cards, Token: Time." in text.of_figures(found)


def rendered(folder, found):
    store.save_result(folder, result.new("web1", advice.check(found), playbook="benchmark", benchmark=found))
    return page.render(store.merge([folder]))


def test_bars_are_to_scale_and_their_numbers_are_in_a_table(tmp_path):
    html = rendered(tmp_path, benchmark(lacks=["token"], **ONE))
    rate, cost = (ElementTree.fromstring(svg) for svg in re.findall(r"<svg viewBox.*?</svg>", html, re.DOTALL)[-2:])
    widths = [{rect.get("class"): float(rect.get("width")) for rect in svg.iter("rect")} for svg in (rate, cost)]
    assert [each["bar-cards"] / each["bar-software"] for each in widths] == pytest.approx([4, 0.5], rel=0.01)
    assert (rate.get("role"), "bar-token" in widths[0]) == ("img", False)
    assert ("<td>4,020</td>" in html, "<td>4.00x</td>" in html, "not available</span> No card." in html) == (True,) * 3
    assert " style=" not in html


def test_page_labels_emulated_timings_and_keeps_a_hosts_words_text(tmp_path):
    (name,) = planned(**ONE)["workloads"]
    failed = [{"workload": name, "setup": "token", "reason": "<img src=x>"}]
    html = rendered(tmp_path, benchmark(kind="emulated", outline={"failed": failed}, **ONE))
    assert html.count("(emulated host)") == html.count("<figure>") == 2
    assert ("&lt;img src=x&gt;" in html, "<img" in html) == (True, False)
