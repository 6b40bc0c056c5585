from lab.scenario import result_of
from lab.stand_ins import PROFILE

testinfra_hosts = ["ihs-web"]


def test_each_endpoint_signs_in_the_token():
    result = result_of("ihs-web")
    seen = {each["name"]: (each["verdict"], each["protocols"]) for each in result["endpoints"]}
    assert seen == dict.fromkeys(("www", "partners", "trade"), ("token", ["TLSv1.3", "TLSv1.2"]))
    assert "Bank, Ltd" in next(each for each in result["endpoints"] if each["name"] == "www")["certificate"]["subject"]


def test_websphere_runs_with_its_settings_as_text(host):
    pid = host.file(f"{PROFILE}/logs/server1/server1.pid").content_string
    words = set(host.file(f"/proc/{pid}/cmdline").content_string.split("\0"))
    assert {"-Xms64m", "-Xmx128m", "-Dcom.ibm.ws.security.ltpa.forceSoftwareJCEProviderForLTPA=true"} <= words
    assert any(word.startswith('-Dtrade.motto=it\'s "$(safe)" [') for word in words)
    assert "pkcs11" in host.user("was").groups


def test_each_run_starts_wsadmin_once_and_its_clients_follow_the_protocol(host):
    runs = host.file(f"{PROFILE}/logs/wsadmin.traceout").content_string.splitlines()
    assert len(runs) == len(["check", "converge", "idempotence"])
    assert (
        "\r\ncom.ibm.ssl.protocol=TLSv1.3,TLSv1.2\r\n"
        in host.file(f"{PROFILE}/properties/ssl.client.props").content.decode()
    )


def test_httpd_conf_gains_one_include_and_keeps_its_bytes(host):
    content = host.file("/opt/IBM/HTTPServer/conf/httpd.conf").content
    assert content.startswith(b"# Caf\xe9\n")
    assert content.count(b"\nInclude ") == 1
