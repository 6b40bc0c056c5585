import pytest

from lab.remote import Host
from lab.scenario import result_of

testinfra_hosts = ["java-app"]

TELLER = "/etc/zlinux-crypto/certificates/teller"


@pytest.mark.parametrize("name", ["payments", "legacy", "trade", "front"])
def test_endpoint_signs_in_the_token_under_both_protocols(name):
    result = result_of("java-app")
    (endpoint,) = (each for each in result["endpoints"] if each["name"] == name)
    assert (endpoint["verdict"], endpoint["evidence"]) == ("token", "pkcsstats")
    assert endpoint["protocols"] == ["TLSv1.3", "TLSv1.2"]
    assert not any("CBC" in suite for suite in endpoint["suites"]["TLSv1.2"])
    assert [group for group in endpoint["groups"] if "MLKEM" not in group] == ["x25519", "secp256r1", "secp384r1"]


@pytest.mark.parametrize("port", [9443, 443])
@pytest.mark.parametrize("protocol", ["--tlsv1.3", "--tlsv1.2 --tls-max 1.2"])
def test_liberty_answers_directly_and_through_apache(host, port, protocol):
    assert "Open Liberty" in host.check_output(f"curl --silent --insecure {protocol} https://localhost:{port}/")


@pytest.mark.parametrize("protocol", ["--tlsv1.3", "--tlsv1.2 --tls-max 1.2"])
def test_only_the_peers_certificate_gets_in(host, protocol):
    address = host.check_output("hostname -I").split()[0]
    fetch = f"curl --silent --insecure {protocol} https://{address}:8443/"
    assert Host("java-client").sh(f"{fetch} --cert {TELLER}.crt --key {TELLER}.key") == "hello"
    assert Host("java-client").run(fetch).stdout == b""


def test_keytool_still_works_outside_the_group(host):
    assert "pkcs11" not in host.user("nobody").groups
    assert "default" in host.check_output(
        "runuser -u nobody -- keytool -list -keystore /srv/app.p12 -storepass changeit"
    )


def test_options_that_the_services_had_are_kept(host):
    assert "-Xss600k -D" in host.check_output("systemctl show -P Environment payments")
    pid = host.file("/opt/wlp/usr/servers/.pid/trade.pid").content_string.strip()
    command = host.check_output(f"ps -ww -o args= -p {pid}")
    assert "-XX:TieredStopAtLevel=1 -Djava.security.properties=/srv/own.security -Xmx300m" in command


def test_suite_that_libertys_own_properties_disable_stays_refused(host):
    def serves(suite):
        return host.run(f"curl --silent --insecure --tlsv1.3 --tls13-ciphers {suite} https://localhost:9443/").succeeded

    assert (serves("TLS_AES_256_GCM_SHA384"), serves("TLS_AES_128_GCM_SHA256")) == (True, False)


def test_only_the_services_user_reads_its_pin(host):
    files = [
        "/etc/zlinux-crypto/java/payments/pin",
        "/opt/wlp/usr/servers/trade/configDropins/overrides/zlinux-crypto-pin.xml",
    ]
    assert [(host.file(path).user, host.file(path).mode) for path in files] == [("app", 0o600), ("liberty", 0o600)]
