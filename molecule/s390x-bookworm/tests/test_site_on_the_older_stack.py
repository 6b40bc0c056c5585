from lab.scenario import result_of

testinfra_hosts = ["old-ibmca", "old-token"]

INTERFACES = {"old-ibmca": "ibmca engine", "old-token": "PKCS#11 engine"}


def test_verdict_is_hardware_by_the_counters(host):
    name = host.check_output("hostname")
    (endpoint,) = result_of(name)["endpoints"]
    assert (endpoint["verdict"], endpoint["path"][1]["name"]) == ("hardware", INTERFACES[name])
    tracked = [counter["source"] for counter in endpoint["counters"] if counter["outcome"] == "tracked"]
    # This engine's signatures count as RSA-ME, along with public-key work.
    assert tracked == (["cards"] if name == "old-ibmca" else ["cards", "icastats"])
    assert "libica.so.3" in host.check_output("sh -c 'cat /proc/$(systemctl show -P MainPID apache2)/maps'")
