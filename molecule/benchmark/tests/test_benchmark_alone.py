from lab.scenario import result_of

testinfra_hosts = ["measured"]


def test_what_the_host_has_is_measured_and_the_rest_is_not_available():
    result = result_of("measured", "report/benchmark")
    full, resumed = (workload["results"] for workload in result["benchmark"]["workloads"].values())
    paths = {setup: each.get("path", {}).get("verdict", each["state"]) for setup, each in full.items()}
    assert paths == {"software": "software", "cpacf": "not available", "cards": "not available", "token": "token"}
    assert (full["software"]["resumed"], resumed["software"]["resumed"]) == (0, resumed["software"]["transactions"])


def test_nothing_is_left_and_no_token_of_the_host_was_touched(host):
    assert host.run("pgrep -x openssl").rc == 1
    assert host.check_output("find /tmp -maxdepth 1 -name 'zlinux-benchmark-*'") == ""
    assert host.check_output("find /var/lib/opencryptoki /var/lib/softhsm -type f") == ""
