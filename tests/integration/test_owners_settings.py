"""What the inventory does not declare stays as the owner of a running application server set it."""

import ast

import pytest

from lab import releases, stand_ins
from lab.authority import Authority, key_pem, new_key, pem
from lab.examples import SO_PIN, USER_PIN
from lab.remote import playbook
from lab.servers import wait_for_port, wait_until
from lab.stand_ins import PROFILE
from lab.waiting import PATIENCE_SECONDS

pytestmark = pytest.mark.slow

SHOP = "/opt/wlp/usr/servers/shop"
OLD_SUITES = ("ECDHE-RSA-AES128-SHA", "AES128-GCM-SHA256")
SUITES = "TLS_AES_256_GCM_SHA384 TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA TLS_RSA_WITH_AES_128_GCM_SHA256"
SERVER_XML = """<server>
  <featureManager><feature>servlet-6.0</feature><feature>appSecurity-5.0</feature></featureManager>
  <include location="${server.config.dir}/tls.xml"/>
  <keyStore id="defaultKeyStore" location="/srv/key.p12" password="secret"/>
  <keyStore id="partners" location="/srv/trust.p12" password="secret"/>
  ENDPOINT
</server>"""
TLS_XML = f"""<server>
  <variable name="mutual" defaultValue="true"/>
  <ssl id="inbound" keyStoreRef="defaultKeyStore" trustStoreRef="partners" clientAuthentication="${{mutual}}"
       enabledCiphers="{SUITES}"/>
</server>"""
ENDPOINTS = {
    "default": '<sslDefault sslRef="inbound"/>',
    "nested": '<httpEndpoint id="defaultHttpEndpoint" httpPort="9080" httpsPort="9443">'
    '<sslOptions sslRef="inbound" sessionTimeout="1h"/></httpEndpoint>',
}
TOKEN = {"main": {"type": "soft", "user_pin": USER_PIN, "so_pin": SO_PIN}}
ALLOW = ["restart_services", "restart_application_servers"]
LIBERTY = {
    "zlinux_tokens": TOKEN,
    "zlinux_certificates": {"www": {"token": "main", "key": "rsa-2048", "names": ["localhost"]}},
    "zlinux_liberty_servers": {"shop": {"home": "/opt/wlp", "certificate": "www", "expect": "token"}},
    "zlinux_allow": ALLOW,
}
ADMITTED = {"partner", "plain", "p521", *OLD_SUITES}


def owners_liberty(start_host, name, endpoint):
    host, authority = start_host(name, "debian13-java"), Authority("Partners")
    stand_ins.install(host, "liberty shop")
    for holder, issuer in (("server", authority), ("partner", authority), ("stranger", Authority("Others"))):
        key = new_key("rsa-2048")
        host.write(f"/srv/{holder}.pem", key_pem(key) + pem(issuer.issue(key.public_key(), "localhost")))
    host.write("/srv/ca.pem", pem(authority.certificate))
    host.write(f"{SHOP}/server.xml", SERVER_XML.replace("ENDPOINT", endpoint))
    host.write(f"{SHOP}/tls.xml", TLS_XML)
    host.write("/srv/own.security", "jdk.tls.disabledAlgorithms=SSLv3, TLSv1, TLSv1.1")
    host.write(f"{SHOP}/jvm.options", "-XX:TieredStopAtLevel=1\n-Djava.security.properties=/srv/own.security\n")
    host.sh(
        "cd /srv; openssl pkcs12 -export -in server.pem -name default -passout pass:secret -out key.p12\n"
        "keytool -importcert -noprompt -file ca.pem -keystore trust.p12 -storepass secret\n"
        f"chown liberty *.p12 own.security {SHOP}/*.*\n"
        "runuser -u liberty -- /opt/wlp/bin/server start shop >/dev/null 2>&1"
    )
    wait_until(host, "curl -sk --cert /srv/partner.pem https://localhost:9443/")
    return host


def admitted(host):
    """The clients that get the page."""
    partner = "https://localhost:9443/ --cert /srv/partner.pem"
    clients = {
        "anonymous": "https://localhost:9443/",
        "stranger": "https://localhost:9443/ --cert /srv/stranger.pem",
        "partner": partner,
        "plain": "http://localhost:9080/",
        "p521": f"{partner} --curves secp521r1",
        **{each: f"{partner} --tls-max 1.2 --ciphers {each}" for each in (*OLD_SUITES, "ECDHE-RSA-AES256-GCM-SHA384")},
    }
    return {
        name
        for name, words in clients.items()
        if b"Open Liberty" in host.run(f"curl -sk -m {PATIENCE_SECONDS} {words}").stdout
    }


def test_liberty_admits_and_refuses_the_same_clients_after_site_and_a_renewal(start_host, tmp_path):
    host = owners_liberty(start_host, "kept", ENDPOINTS["nested"])
    assert admitted(host) == ADMITTED
    assert host.site(tmp_path, LIBERTY).host()["endpoints"][0]["verdict"] == "token"
    assert admitted(host) == ADMITTED
    assert host.site(tmp_path, LIBERTY).host()["changes"] == []

    renewing = {**LIBERTY, "zlinux_renew_within_days": 9999, "zlinux_renew_new_key": True}
    renewed = playbook(tmp_path, {host.name: renewing}, "zlinux.crypto.renew_certificate")
    assert (renewed.status, renewed.host()["outcome"], admitted(host)) == (0, "changed", ADMITTED)


def test_liberty_gets_back_what_an_earlier_release_overrode_and_follows_its_owners_edit(start_host, tmp_path):
    host = owners_liberty(start_host, "earlier", ENDPOINTS["default"])
    earlier = releases.unpack(releases.VERSIONS[-1], tmp_path / "release")
    playbook(tmp_path, {host.name: LIBERTY}, "zlinux.crypto.site", "--skip-tags=verify", **earlier)
    assert "anonymous" in admitted(host)
    assert "change-pending" in host.site(tmp_path, {**LIBERTY, "zlinux_allow": []}).findings()
    assert (host.site(tmp_path, LIBERTY).status, admitted(host)) == (0, ADMITTED)

    host.sh(f"sed -i 's/ TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA//' {SHOP}/tls.xml")
    assert (host.site(tmp_path, LIBERTY).status, admitted(host)) == (0, ADMITTED - {OLD_SUITES[0]})
    assert host.site(tmp_path, LIBERTY).host()["changes"] == []


def test_java_service_in_use_keeps_its_clients_and_a_new_one_gets_the_defaults(start_host, tmp_path):
    host, ports = start_host("services", "debian13-java"), {"used": 8441, "new": 8442}
    stand_ins.install(host, *(f"jsse {name} {port} PKCS12 /srv/app.p12 - default" for name, port in ports.items()))
    host.sh("systemctl start used")
    wait_for_port(host, ports["used"])
    services = {name: {"unit": name, "user": "app", "port": port, "accelerate": "main"} for name, port in ports.items()}
    declared = {"zlinux_tokens": TOKEN, "zlinux_java_services": services}

    def served():
        clients = (f"--tls-max 1.2 --ciphers {OLD_SUITES[0]}", "--curves secp521r1")
        asked = (f"curl -sk {words} https://localhost:{port}/" for port in ports.values() for words in clients)
        return [bool(host.run(each).stdout) for each in asked]

    assert (host.site(tmp_path, declared).status, served()) == (0, [True, True, False, False])
    assert host.site(tmp_path, declared).host()["changes"] == []
    assert (host.site(tmp_path, {**declared, "zlinux_cipher_policy": "intermediate"}).status, served()) == (
        0,
        [False] * 4,
    )


def test_websphere_keeps_its_protocol_and_suites_and_gets_them_back(start_host, tmp_path):
    host = start_host("cell", "debian13-java")
    stand_ins.install(host, "websphere 9.0.5.20")
    suites = "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"
    theirs = {"sslProtocol": "TLSv1.2", "securityLevel": "CUSTOM", "enabledCiphers": suites}
    ltpa = {"com.ibm.ws.security.ltpa.forceSoftwareJCEProviderForLTPA": "false"}
    stand_ins.at_the_console(host, "SSLConfig", {"alias": "NodeDefaultSSLSettings"}, **theirs)
    stand_ins.at_the_console(host, "JavaVirtualMachine", {}, systemProperties=ltpa)
    server = {"profile": PROFILE, "port": 9444, "certificate": "www"}
    declared = {**LIBERTY, "zlinux_liberty_servers": {}, "zlinux_websphere_servers": {"was": server}}

    def state():
        objects = ast.literal_eval(host.sh(f"cat {PROFILE}/config/repository"))
        configs = {each["alias"]: objects[each["setting"]] for each in objects.values() if "setting" in each}
        found = [{key: configs[name].get(key) for key in theirs} for name in ("NodeDefaultSSLSettings", "zlinux-was")]
        old_client = host.run(f"curl -sk --tls-max 1.2 --ciphers {OLD_SUITES[0]} https://localhost:9444/").stdout
        values = sorted(each["value"] for each in objects.values() if each.get("name") in ltpa)
        return found, bool(old_client), values, host.sh(f"cat {PROFILE}/properties/ssl.client.props")

    kept = ([theirs] * 2, True, ["false", "true"], host.sh(f"cat {PROFILE}/properties/ssl.client.props"))
    assert (host.site(tmp_path, declared).status, state()) == (0, kept)
    assert host.site(tmp_path, {**declared, "zlinux_cipher_policy": "intermediate"}).status == 0
    assert not state()[1]
    assert (host.site(tmp_path, declared).status, state()) == (0, kept)
    assert host.site(tmp_path, declared).host()["changes"] == []


def test_the_comparison_alone_catches_client_authentication_that_is_switched_off(start_host, tmp_path):
    host = owners_liberty(start_host, "alone", ENDPOINTS["default"])
    overriding = "keeping = ssl\nssl = lambda *given: keeping(*given) | {'clientAuthentication': 'false'}"
    broken = releases.with_override(tmp_path / "broken", "plugin_utils/_services/liberty_tls.py", overriding)
    run = playbook(tmp_path, {host.name: LIBERTY}, "zlinux.crypto.site", **broken)
    assert "port 9443: a client certificate is not asked for, and was required" in run.failure
    assert (run.status, admitted(host)) == (2, ADMITTED)
