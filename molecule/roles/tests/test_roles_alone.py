from lab.scenario import result_of

testinfra_hosts = ["gateway"]

FILES = "/srv/my files"


def fetch(host, name, port=443, options=""):
    address = f"--resolve {name}:{port}:127.0.0.1 https://{name}:{port}/hello.txt"
    return host.run(f"curl --silent --show-error --fail {options} {address}")


def test_proxy_serves_the_application_under_the_imported_certificate(host):
    assert fetch(host, "portal.example.com", options=f"--cacert '{FILES}/ca.pem'").stdout == "hello"


def test_client_authentication_admits_only_the_cas_clients(host):
    assert fetch(host, "partners.example.com", options=f"--insecure --cert '{FILES}/client.pem'").stdout == "hello"
    assert fetch(host, "partners.example.com", options="--insecure").failed
    assert fetch(host, "partners.example.com", options=f"--insecure --cert '{FILES}/stranger.pem'").failed


def test_key_file_site_listens_on_its_address_alone(host):
    assert fetch(host, "files.example.com", 8443, "--insecure").stdout == "hello"
    assert [line.split()[3] for line in host.check_output("ss -Hltn sport 8443").splitlines()] == ["127.0.0.1:8443"]


def test_each_endpoint_has_its_own_verdict():
    result = result_of("gateway")
    endpoints = {endpoint["name"]: endpoint for endpoint in result["endpoints"]}
    assert {name: each["verdict"] for name, each in endpoints.items()} == {
        "portal": "token",
        "partners": "token",
        "files": "unproven",
    }
    assert endpoints["files"]["bulk"]["bytes"] > 1024 * 1024
    assert endpoints["files"]["bulk"]["verdict"] == "unproven"
    assert "CHACHA" not in str(endpoints["portal"]["suites"])


def test_group_is_appended(host):
    assert host.user("admin").groups == ["admin", "pkcs11"]


def test_policy_and_filter_serve_a_users_own_task(host):
    suites = host.file("/srv/suites").content_string.split(":")
    assert (len(suites), suites[2]) == (6, "ECDHE-ECDSA-AES256-GCM-SHA384")
