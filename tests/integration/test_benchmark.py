"""The benchmark against real servers, tokens and JVMs. It asserts counts and paths, and never a timing."""

import json
import os
import signal
import subprocess

import pytest
import yaml

from ansible_collections.zlinux.crypto.plugins.plugin_utils._benchmark import advice, figures, plan
from lab import card, controller, hosts, toolboxes
from lab.examples import (
    OTHER_PIN,
    USER_PIN,
    certificate,
    change_pin_behind_cold_workers,
    failure_flags,
    token,
    web_host,
)
from lab.remote import playbook
from lab.waiting import eventually

pytestmark = pytest.mark.slow

NAMESPACES = ["--cap-add=SYS_ADMIN"]
SHORT = {"connections": [2], "repeats": 1, "threads": 2, "warm_up": 0, "keys": ["rsa-2048"]}
ENDLESS = {"workloads": ["full"], "setups": ["token"], "seconds": 300}
TRACES = """
pgrep -af '[o]penssl s_|[E]cho party|[A]nsiballZ|[r]un_module|[l]ive endpoint' || true
pgrep -xa pkcsslotd | grep -v "^$(systemctl show -P MainPID pkcsslotd) " || true
find /tmp -maxdepth 1 -name 'zlinux-benchmark-*'
"""
HOSTS_TOKENS = "find /var/lib/opencryptoki /var/lib/softhsm /dev/shm /etc/group -type f -printf '%p %T@ %s\\n'; ipcs -m"


def variables(**settings):
    return {f"zlinux_benchmark_{name}": value for name, value in {**SHORT, **settings}.items()}


def planned(**settings):
    return plan.make(variables(**settings).get, list, "measured", [])


def measure(host, **settings):
    """The module without a playbook. Returns the results of each row, and the findings."""
    made = planned(**settings)
    benchmark = figures.summarise(made, host.converge("benchmark", plan=made)["measured"])
    return rows(benchmark), {each["id"]: each for each in advice.check(benchmark)}


def rows(benchmark):
    listed = [row for series in benchmark["series"] for row in series["rows"]]
    return {row["label"]: benchmark["workloads"][row["workload"]]["results"] for row in listed}


def run(work, inventory, *words, **environment):
    done = playbook(work, inventory, "zlinux.crypto.benchmark", *words, **environment)
    done.report_folder /= "benchmark"
    return done


def rise(result, source):
    return sum(each["rise"] for each in result["counters"] if each["source"] == source and each["work"] != "public")


@pytest.fixture(scope="module")
def shared_host(start_host):
    return start_host("host", "debian13-java", NAMESPACES)


@pytest.fixture(scope="module")
def driver(start_host):
    return start_host("driver", "debian13-java")


def driven(host, driver, /, **settings):
    own = variables(**{"driver": driver.name, "address": hosts.address_of(host.name), **settings})
    return {host.name: own, driver.name: {}}


def test_info_says_what_a_host_has_and_why_not(host, driver):
    found, confined = (each.converge("benchmark_info")["benchmark"] for each in (host, driver))
    available = {name: setup["available"] for name, setup in found["setups"]["openssl"].items()}
    assert available == {"software": True, "cpacf": False, "cards": False, "token": True}
    assert (found["token_type"], confined["token_type"]) == ("soft", "softhsm")
    asked = driver.converge("benchmark_info", token_type="soft", java_home="/opt")["benchmark"]["setups"]
    assert "namespaces" in asked["openssl"]["token"]["reason"]
    assert "no Java runtime in /opt" in asked["jsse"]["software"]["reason"]


@pytest.mark.parametrize("interface", ["engine", "provider"])
def test_scratch_token_signs_every_handshake_and_the_hosts_token_is_left_alone(host, kind, interface):
    host.converge("pkcs11_token", tokens=[token(kind)])
    host.converge("pkcs11_certificate", certificates=[certificate(kind, key="ec-p256")])
    before = host.sh(HOSTS_TOKENS)
    found, _findings = measure(
        host, workloads=["keys"], keys=["rsa-2048", "ec-p256"], token_type=kind, interface=interface
    )
    for results in found.values():
        in_file, in_token = results["software"], results["token"]
        assert (in_file["path"]["verdict"], in_file["counters"]) == ("software", [])
        assert in_token["path"]["verdict"] == "token"
        assert rise(in_token, "pkcsstats") == (in_token["transactions"] if kind == "soft" else 0)
    assert (host.sh(HOSTS_TOKENS), host.sh(TRACES)) == (before, "")


@pytest.mark.parametrize("protocol", ["TLSv1.3", "TLSv1.2"])
def test_resumed_handshakes_sign_once_for_each_connection(host, protocol):
    found, _findings = measure(host, workloads=["resumed"], setups=["token"], protocol=protocol)
    result = found["2 connections"]["token"]
    assert (result["resumed"], rise(result, "pkcsstats")) == (result["transactions"], 2)


def test_payloads_suites_and_client_certificates(host):
    suites = ["AES256-SHA", "ECDHE-ECDSA-CHACHA20-POLY1305", "RC4-MD5"]
    series = ["payloads", "suites", "client_auth"]
    found, findings = measure(host, workloads=series, setups=["software"], payloads=["1 MB"], suites=suites)
    states = {label: results["software"]["state"] for label, results in found.items()}
    assert states.pop("TLS_RSA_WITH_RC4_128_MD5") == "not available"
    assert (list(states.values()), "benchmark-run-failed" in findings) == (["measured"] * 5, False)


@pytest.mark.parametrize("protocol", ["TLSv1.3", "TLSv1.2"])
def test_echo_workload_on_a_real_jvm(host, protocol):
    found, _findings = measure(host, workloads=["jsse"], threads=20, setups=["token"], warm_up=1, protocol=protocol)
    uncached, cached, authenticated = (results["token"] for results in found.values())
    for result in (uncached, authenticated):
        assert (result["resumed"], rise(result, "pkcsstats")) == (0, result["transactions"])
    assert cached["resumed"] > 0
    assert rise(cached, "pkcsstats") == cached["transactions"] - cached["resumed"]
    assert host.sh(TRACES) == ""


def test_playbook_reports_beside_the_verification_and_check_mode_runs_nothing(host, tmp_path):
    inventory = {host.name: variables(workloads=["full"], repeats=2)}
    checked = run(tmp_path, {"absent": {}, **inventory}, "--check")
    assert ("fatal: [absent]" in checked.output, f"fatal: [{host.name}]" in checked.output) == (True, False)
    assert (checked.status, checked.report_folder.parent.exists()) == (2, False)
    assert "4 runs of at least 1 s each" in checked.output
    assert host.sh("find /run -name benchmark.lock") == ""

    done = run(tmp_path, {**inventory, "absent": {}})
    assert done.host("absent")["status"] == "unreachable"
    assert len(rows(done.host(host.name)["benchmark"])["2 connections"]["token"]["rate"]["values"]) == 2
    assert '<rect class="bar-token"' in (done.report_folder / "report.html").read_text()
    assert [path.name for path in done.report_folder.parent.iterdir()] == ["benchmark"]


def test_time_limit_ends_the_benchmark_with_what_it_has(host):
    found, findings = measure(host, workloads=["full"], setups=["software"], repeats=20, time_limit=12)
    assert 0 < found["2 connections"]["software"]["repeats"] < 20
    assert ("benchmark-cut-short" in findings, host.sh(TRACES)) == (True, "")


def test_second_host_drives_the_load(host, driver, tmp_path):
    inventory = driven(host, driver, workloads=["client_auth", "jsse"], setups=["token"])
    done = run(tmp_path, inventory, f"--limit={host.name}")
    results = [each["token"] for each in rows(done.host()["benchmark"]).values()]
    assert (done.status, [each["state"] for each in results]) == (0, ["measured"] * 5)
    assert rise(results[1], "pkcsstats") == results[1]["transactions"]
    eventually(lambda: driver.sh(TRACES) == "")


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [({"address": "localhost"}, "and not another host"), ({"driver": "absent"}, "The driver absent cannot be reached")],
)
def test_driver_that_cannot_drive_is_named_as_the_cause(host, driver, tmp_path, mistake, cause):
    done = run(tmp_path, {**driven(host, driver, **mistake), "absent": {}}, f"--limit={host.name}")
    assert (done.host()["status"], cause in done.failure) == ("fail", True)


@pytest.fixture
def started(tmp_path):
    """Starts the playbook as a terminal would, in a process group of its own."""
    running = []

    def start(inventory, **environment):
        (tmp_path / "hosts.yml").write_text(yaml.safe_dump({"all": {"hosts": inventory}}))
        settings = controller.write_config(tmp_path / "ansible.cfg", inventory=str(tmp_path / "hosts.yml"))
        # A shell makes its background jobs ignore Ctrl-C, and their children inherit that.
        command = [
            "env",
            "--default-signal=INT",
            "ansible-playbook",
            "zlinux.crypto.benchmark",
            f"--limit={next(iter(inventory))}",
        ]
        settings.update(environment)
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        running.append(subprocess.Popen(command, cwd=tmp_path, env=settings, start_new_session=True, **quiet))
        return running[-1]

    yield start
    for process in running:
        process.kill()
        process.wait()


@pytest.mark.parametrize("ending", ["ctrl-c", "killed controller", "killed module"])
def test_nothing_is_left_running(host, driver, started, ending):
    process = started(driven(host, driver, **ENDLESS))
    eventually(lambda: "s_time" in driver.sh(TRACES))
    assert "pkcsslotd" in host.sh(TRACES)
    listening = host.sh("ss -Hltn 'sport >= 24430 and sport <= 24500' | awk '{print $4}' | sort").split()
    assert listening == [f"{hosts.address_of(host.name)}:{port}" for port in (24431, 24432)]
    assert host.sh("ps -o user= -C openssl").split() == ["nobody"] * 2
    if ending == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
    elif ending == "killed controller":
        process.kill()
    else:
        host.sh("kill -KILL $(ps -o ppid= $(ps -o ppid= $(ps -o ppid= $(pgrep -o openssl))))")
    eventually(lambda: host.sh(TRACES) + driver.sh(TRACES) == "")


def test_second_benchmark_is_refused_and_the_first_listens_on_loopback_alone(host, started):
    process = started({host.name: variables(**ENDLESS)})
    eventually(lambda: "s_time" in host.sh(TRACES))
    assert host.sh("pgrep -af '[s]_server'").count("-accept 127.0.0.1:0 ") == 2
    assert "Another benchmark" in host.refusal("benchmark", plan=planned(workloads=["full"]))
    os.killpg(process.pid, signal.SIGINT)
    eventually(lambda: host.sh(TRACES) == "")


def test_live_endpoint_is_loaded_from_a_driver_and_stops_at_a_pin_failure(host, driver, started, tmp_path):
    site = web_host()
    ((name, declared),) = site["zlinux_apache_sites"].items()
    assert host.site(tmp_path, site).status == 0
    declared["transfer"] = "/index.html"
    inventory = driven(host, driver, endpoint=name)
    inventory[host.name].update(site)
    done = run(tmp_path, inventory, f"--limit={host.name}")
    full, resumed, fetched = (each["live"] for each in rows(done.host()["benchmark"]).values())
    assert (full["path"]["verdict"], rise(full, "pkcsstats")) == ("token", full["transactions"])
    assert (resumed["resumed"] > 0, fetched["bytes_per_second"]["median"] > 0) == (True, True)

    declared["transfer"] = "/missing"
    stopped = run(tmp_path, {host.name: {**site, **variables(endpoint=name)}})
    assert "404" in stopped.findings()["benchmark-endpoint-stopped"]["seen"]

    process = started({host.name: {**site, **variables(endpoint=name, seconds=300)}})
    eventually(lambda: "live endpoint" in host.sh(TRACES))
    host.run(f"printf '%s\\n' {OTHER_PIN} {USER_PIN} {USER_PIN} | pkcsconf -c 3 -p")
    assert process.wait(120) != 0
    result = json.loads((tmp_path / "zlinux-report/benchmark/report.json").read_text())["hosts"][0]
    assert "USER_PIN_COUNT_LOW" in result["findings"][0]["seen"]
    assert host.sh(TRACES) == ""


def test_live_endpoint_with_a_stale_pin_is_never_loaded(host, tmp_path):
    site = web_host()
    assert host.site(tmp_path, site).status == 0
    change_pin_behind_cold_workers(host, may_write=True)
    settings = variables(endpoint=next(iter(site["zlinux_apache_sites"])), connections=[32])
    for _run in range(2):
        assert "was not put under load" in run(tmp_path, {host.name: {**site, **settings}}).failure
    assert failure_flags(host) == {"USER_PIN_COUNT_LOW"}


def test_oldest_controller_with_python_3_6_on_both_hosts(start_host, started, tmp_path):
    options = [f"--volume={toolboxes.ensure('python3.6')}:/opt/python:ro", *NAMESPACES]
    host, driver = (start_host(role, options=options) for role in ("old-host", "old-driver"))
    oldest, python = toolboxes.environment("oldest-core"), {"ansible_python_interpreter": "/opt/python/bin/python3.6"}
    host.sh(
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=a -keyout /tmp/a.pem -out /tmp/a.pem 2>&1\n"
        "systemd-run --unit lab-live openssl s_server -quiet -www -cert /tmp/a.pem -accept 8443"
    )

    def inventory(**settings):
        own = {**driven(host, driver, **settings)[host.name], "zlinux_endpoints": {"own": {"port": 8443}}}
        return {host.name: {**own, **python}, driver.name: python}

    done = run(tmp_path, inventory(workloads=["client_auth", "live"], endpoint="own"), f"--limit={host.name}", **oldest)
    found = rows(done.host()["benchmark"])
    assert (done.status, found["With a client certificate"]["token"]["path"]["verdict"]) == (0, "token")
    assert found["Resumed, 2 connections"]["live"]["resumed"] > 0

    host.sh("systemctl stop lab-live")
    process = started(inventory(**ENDLESS), **oldest)
    eventually(lambda: "s_time" in driver.sh(TRACES))
    process.kill()
    eventually(lambda: host.sh(TRACES) + driver.sh(TRACES) == "")


@pytest.fixture(scope="module")
def emulated(start_host):
    return start_host("z", "forky-s390x+accelerator", NAMESPACES)


def test_s390x_counters_tell_the_paths_apart(emulated):
    card.power_on(emulated.name, cards={"00": {"type": "CEX8A", "waiting": 12}})
    found, findings = measure(emulated, workloads=["full"], seconds=5)
    results = found["2 connections"]
    paths = {setup: result["path"]["verdict"] for setup, result in results.items()}
    assert paths == {"software": "software", "cpacf": "software", "cards": "hardware", "token": "hardware"}
    assert [rise(results[setup], "cards") for setup in ("software", "cpacf")] == [0, 0]
    assert rise(results["cards"], "icastats") == results["cards"]["transactions"]
    assert rise(results["token"], "pkcsstats") == results["token"]["transactions"]
    assert set(findings) - {"benchmark-noisy", "benchmark-generator-limit"} == {
        "benchmark-emulated",
        "benchmark-add-card",
    }
    assert (emulated.sh(TRACES), emulated.sh("cat /sys/devices/ap/card00/online")) == ("", "1")


def test_s390x_without_a_usable_card_shows_the_cards_as_not_available(emulated):
    card.power_on(emulated.name, **card.LAYOUTS["ep11"])
    found = emulated.converge("benchmark_info")["benchmark"]
    assert found["setups"]["openssl"]["cards"]["reason"] == "No accelerator or CCA card is online."
    assert "as it confirms" in found["setups"]["openssl"]["software"]["how"]
    assert (found["platform"]["kind"], found["token_type"]) == ("emulated", "ica")
