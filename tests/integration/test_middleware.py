"""What goes wrong with Java, WebSphere and IBM HTTP Server. The scenarios `java` and `ihs` have the ordinary way."""

import ast
import json
import re
import zipfile

import pytest
import yaml

from lab import stand_ins
from lab.authority import Authority, key_pem, new_key, pem
from lab.examples import SO_PIN, USER_PIN, certificate, failure_flags, rollback_options, served, token
from lab.remote import playbook
from lab.stand_ins import PROFILE, at_the_console

IHS = "/opt/IBM/HTTPServer"
LOGIN = {"name": "main", "type": "soft", "user_pin": USER_PIN}
USE = [{"token": LOGIN, "pin_files": []}]
NO_PROTOCOL = "SSLv3, TLSv1, TLSv1.1, TLSv1.2, TLSv1.3"
RESTART = ["restart_application_servers"]


@pytest.fixture(scope="module")
def host(start_host):
    started = start_host("host", "debian13-java")
    started.converge("opencryptoki", token_types=["soft"], statistics=True)
    started.converge("pkcs11_token", tokens=[token()])
    started.converge("pkcs11_certificate", certificates=[certificate(key="rsa-2048")])
    return started


def test_java_change_that_breaks_handshakes_or_the_provider_is_put_back(host):
    stand_ins.install(host, "jsse app 8443 PKCS12 /srv/app.p12 - default")
    service = {"name": "app", "unit": "app", "user": "app", "endpoints": [{"name": "app", "port": 8443}]}
    good = {**service, "mode": "accelerate", "tokens": USE}
    assert host.converge("java_security", **good)["confirmed"]["signer"] == "SunPKCS11-app"
    files = "cat /etc/zlinux-crypto/java/app/* /etc/systemd/system/app.service.d/*"
    before = host.sh(files)

    message = host.refusal("java_security", **good, properties={"jdk.tls.disabledAlgorithms": NO_PROTOCOL})
    assert "restored, and it runs as before" in message
    assert "A handshake with app (port 8443) failed" in message
    pid = host.sh("systemctl show -P MainPID app")
    message = host.refusal("java_security", **good, mechanisms=["CKM_RSA_PKSC"])
    assert "it was not restarted" in message
    assert "run as app, did not load SunPKCS11-app" in message
    assert (host.sh(files), host.sh("systemctl show -P MainPID app"), host.failed_handshakes(port=8443)) == (
        before,
        pid,
        0,
    )
    host.sh("systemctl stop app")


@pytest.mark.slow
@pytest.mark.parametrize(("form", "file"), [("jks", "trust.jks"), ("pkcs12", "trust.p12")])
def test_service_starts_with_an_empty_trust_store_while_its_peers_have_no_certificate(host, form, file):
    store = f"/etc/zlinux-crypto/java/{form}/{file}"
    stand_ins.install(host, f"jsse {form} 8450 PKCS12 /srv/app.p12 - default {store}")
    service = {"name": form, "unit": form, "user": "app", "endpoints": [{"name": form, "port": 8450}]}
    service["trust_store"] = {"type": form, "awaited": ["the certificate teller of client1"]}
    assert "trust the certificate teller" in host.converge("java_security", **service)["pending"][0]["change"]
    assert "contains 0 entries" in host.sh(f"keytool -list -keystore {store} -storepass changeit")
    assert host.run("curl -sk https://localhost:8450/").stdout == b""
    assert host.converge("java_security", **service)["changed"] is False
    host.sh(f"systemctl stop {form}")


def test_edit_in_place_spares_users_outside_the_group_and_comes_out_again(host):
    digest = "sha256sum /etc/java-*/security/java.security; ls -l /usr/lib/jvm/default-java/conf/security/"
    before = host.sh(digest)
    wish = {"name": "all", "mode": "token", "key_label": "www", "tokens": USE, "position": "first"}
    assert host.converge("java_security", **wish, in_place=True)["confirmed"]["signer"] == "SunPKCS11-all"
    (jdk,) = host.converge("java_security_info")["jdks"]
    assert (jdk["vendor"], jdk["providers"][0]) == ("openjdk", "SunPKCS11 /etc/zlinux-crypto/java/all/pkcs11.cfg")
    host.sh("runuser -u nobody -- keytool -list -cacerts -storepass changeit")
    host.converge("java_security", **wish)
    assert host.sh(digest) == before


@pytest.mark.parametrize(
    ("module", "options", "cause"),
    [
        ("java_security", {"name": "x", "java_home": "/opt/none"}, "no Java runtime in /opt/none. Set java_home to"),
        ("liberty_info", {"servers": [{"name": "x", "home": "/opt/none"}]}, "Liberty is not installed in /opt/none"),
        ("liberty_info", {"servers": [{"name": "x", "home": "/opt/wlp"}]}, "There is no Liberty server in"),
        ("websphere", {"name": "x", "profile": "/opt/none"}, "is not a WebSphere profile"),
        ("ihs_info", {"home": "/opt/none"}, "IBM HTTP Server is not installed in /opt/none"),
        ("websphere", {"name": "x", "profile": "/opt/$(x)"}, "must be an absolute path of letters"),
    ],
)
def test_missing_product_is_a_clear_error(host, module, options, cause):
    assert cause in host.refusal(module, **options)


@pytest.mark.parametrize("cell", ["8.5.5.9", pytest.param("9.0.5.20 federated", marks=pytest.mark.slow)])
def test_websphere_waits_for_consent_and_puts_back_a_change_that_stops_it(host, cell):
    stand_ins.install(host, f"websphere {cell}")
    host.write(f"{PROFILE}/config/secured", "admin:p$ss 'w'")
    server = {"name": "was", "profile": PROFILE, "endpoints": [{"name": "was", "port": 9444}]}
    assert "are admin_user and admin_password right?" in host.refusal("websphere", **server)
    server.update(admin_user="admin", admin_password="p$ss 'w'", protocols=["TLSv1.3", "TLSv1.2"], open_files=15000)
    assert host.converge("websphere", **server)["pending"][0]["waits_for"].startswith(RESTART[0])
    assert "TLSv1.2" not in host.sh(f"cat {PROFILE}/config/repository")

    host.converge("websphere", **server, allow=RESTART, maximum_heap_mb=100)
    settings = host.converge("websphere_info", profile=PROFILE)["websphere"]["settings"]
    assert {"100", "TLSv1.3,TLSv1.2" if "federated" in cell else "TLSv1.2"} <= {each["value"] for each in settings}
    running = f"cd /proc/$(cat {PROFILE}/logs/server1/server1.pid); cat cmdline"
    assert "-Xmx100m" in host.sh(running)
    assert int(host.sh("runuser -u was -- sh -c 'ulimit -n'")) >= 15000

    # No JVM starts with a heap of one megabyte.
    broken = {"maximum_heap_mb": 1, "mode": "token", "key_label": "www", "tokens": USE}
    assert "restored, and it runs as before" in host.refusal("websphere", **server, allow=RESTART, **broken)
    assert "zlinux-was" not in host.sh(f"cat {PROFILE}/config/repository*")
    assert "-Xmx100m" in host.sh(running)
    if "federated" in cell:
        host.write(f"{PROFILE}/config/agent-down", "")
        assert "node agent of node1 is not running" in host.refusal("websphere", **server, maximum_heap_mb=99)
    host.sh("pkill -9 -u was")


def test_websphere_node_keeps_its_link_its_sdk_and_its_trust_in_a_cell(host):
    stand_ins.install(host, "websphere 8.5.5.24 federated", "added_sdk")
    at_the_console(host, "SSLConfig", {"alias": "NodeDefaultSSLSettings"}, clientAuthentication="true")
    server = {"name": "was", "profile": PROFILE, "endpoints": [{"name": "was", "port": 9444}], "allow": RESTART}
    state = f"cat {PROFILE}/config/repository {PROFILE}/properties/ssl.client.props {PROFILE}/logs/server1/server1.pid"
    before = host.sh(state)
    message = host.refusal("websphere", **server, protocols=["TLSv1.3"])
    assert "only TLSv1.3, and CellDefaultSSLSettings of (cell):cell1 has SSL_TLSv2" in message
    message = host.refusal("websphere", **server, suites=["SSL_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"])
    assert "no TLSv1.2 suite in common with CellDefaultSSLSettings" in message
    assert host.sh(state) == before

    server.update(protocols=["TLSv1.3", "TLSv1.2"], mode="token", key_label="www", tokens=USE)
    host.converge("websphere", **server)
    objects = ast.literal_eval(host.sh(f"cat {PROFILE}/config/repository.node"))
    (ours,) = (objects[each["setting"]] for each in objects.values() if each.get("alias") == "zlinux-was")
    assert (objects[ours["trustStore"]]["name"], ours["clientAuthentication"]) == ("CellDefaultTrustStore", "true")
    assert host.converge("websphere_info", profile=PROFILE)["websphere"]["java_home"].endswith("/java_1.8_64")
    assert host.converge("websphere", **server)["changed"] is False

    at_the_console(host, "SSLConfig", {"alias": "CellDefaultSSLSettings"}, sslProtocol="TLSv1.3")
    assert "would cut off the node agent" in host.refusal("rollback", **rollback_options(), allow=RESTART)
    assert "=TLSv1.3,TLSv1.2" in host.sh(f"cat {PROFILE}/properties/ssl.client.props")
    assert host.failed_handshakes(2, 1, port=9444) == 0
    host.sh("pkill -9 -u was")


@pytest.mark.slow
@pytest.mark.parametrize("place", ["genericJvmArguments", "systemProperties"])
def test_websphere_keeps_the_administrators_security_properties(host, place):
    stand_ins.install(host, "websphere 9.0.5.20")
    host.sh(f"echo 'bank.rule=kept' | install -m 644 /dev/stdin {PROFILE}/own.security")
    theirs = {
        "genericJvmArguments": "-Dx='a b' -Djava.security.properties=${USER_INSTALL_ROOT}/own.security",
        "systemProperties": {"java.security.properties": f"{PROFILE}/own.security"},
    }
    at_the_console(host, "JavaVirtualMachine", {}, **{place: theirs[place]})
    server = {"name": place, "profile": PROFILE, "endpoints": [{"name": "was", "port": 9444}], "allow": RESTART}
    before = ast.literal_eval(host.sh(f"cat {PROFILE}/config/repository"))

    def in_force():
        words = host.sh(f"cat /proc/$(cat {PROFILE}/logs/server1/server1.pid)/cmdline").split("\0")
        return host.sh("cat " + [each for each in words if "java.security.properties=" in each][-1].partition("=")[2])

    result = host.converge("websphere", **server, mode="accelerate", tokens=USE)
    assert ("bank.rule=kept" in in_force(), "SunPKCS11 /etc" in in_force(), "a b" in str(result)) == (True, True, False)
    assert host.converge("websphere", **server, mode="accelerate", tokens=USE)["changed"] is False
    host.converge("rollback", **rollback_options(), allow=RESTART)
    assert ast.literal_eval(host.sh(f"cat {PROFILE}/config/repository")) == before
    host.converge("websphere", **server, mode="accelerate", tokens=USE)
    host.converge("websphere", **server)
    assert in_force().strip() == "bank.rule=kept"
    assert "/etc/zlinux-crypto" not in host.sh(f"cat {PROFILE}/config/repository")
    host.sh("pkill -9 -u was")


@pytest.mark.slow
def test_ihs_sites_share_a_port_in_fips_mode_and_the_products_are_checked(start_host, tmp_path):
    host = start_host("shared", "debian13-java")
    stand_ins.install(host, "ihs 9.0.5.16", "websphere 8.5.5.24 federated")
    names = {name: f"{name}.example.com" for name in ("partners", "shop")}
    declared = {
        "zlinux_tokens": {"main": {"type": "soft", "user_pin": USER_PIN, "so_pin": SO_PIN}},
        "zlinux_certificates": {key: {"token": "main", "key": "rsa-2048", "names": [names[key]]} for key in names},
        "zlinux_ihs_sites": {name: {"certificate": name, "expect": "token"} for name in names},
        "zlinux_ihs_fips": True,
    }
    endpoints = host.site(tmp_path, declared).host()["endpoints"]
    assert {each["name"]: (each["verdict"], each["certificate"]["subject"]) for each in endpoints} == {
        key: ("token", f"CN={name}") for key, name in names.items()
    }
    assert "CHACHA" not in str([each["suites"] for each in endpoints])
    assert served(host).subject.rfc4514_string() == "CN=partners.example.com"

    def checks():
        run = playbook(tmp_path, {host.name: {}}, "zlinux.crypto.check_assumptions")
        with zipfile.ZipFile(tmp_path / "zlinux-assumptions" / f"{host.name}.zip") as archive:
            text, listed = archive.read("checks.txt").decode(), json.loads(archive.read("summary.json"))["checks"]
        return run.status, text, [each["status"] for each in listed if re.match("GSKit|IBM HTTP|WebSph", each["name"])]

    # Jython keeps a cache of Java's packages.
    places = "/opt/IBM /etc/zlinux-crypto /var/lib/opencryptoki/swtok"
    state = f"find {places} -type f ! -path '*/cachedir/*' -printf '%p %s %T@\\n' | sort"
    before = host.sh(state).splitlines()
    status, text, statuses = checks()
    assert (status, statuses) == (0, [*["ok"] * 4, "noted", *["ok"] * 5, "noted"])
    assert host.sh(state).splitlines() == before
    assert not re.search("cell1|node1|AppSrv01|shop", text)

    host.sh(f"cd {stand_ins.FOLDER}; sed -i 's/\\[\"-keyStoreHostList\"]/[]/' wsadmin.jy")
    host.sh(f"cd {stand_ins.FOLDER}; sed -i 's/FIPS enabled/FIPS/' ihs.py")
    variables = f"{PROFILE}/config/cells/cell1/nodes/node1/variables.xml"
    host.sh(
        f"install -D /bin/false /opt/other/bin/java; sed -i 's,..WAS_INSTALL_ROOT./java\",/opt/other\",' {variables}"
    )
    status, text, statuses = checks()
    assert (status, statuses.count("differs")) == (2, 3)
    assert all(each in text for each in ("has no -keyStoreHostList", "not switch FIPS on", "variables give other"))


@pytest.mark.slow
def test_ihs_8_with_a_request_an_existing_virtual_host_and_a_logged_error(host, tmp_path):
    stand_ins.install(host, "ihs 8.5.5.20")
    declared = {
        "zlinux_tokens": {"main": {"type": "soft", "user_pin": USER_PIN, "so_pin": SO_PIN}},
        "zlinux_certificates": {
            "shop": {"token": "main", "names": ["shop.example.com"], "issuer": "ca", "tool": "gskit"}
        },
        "zlinux_ihs_sites": {"shop": {"certificate": "shop", "document_root": f"{IHS}/htdocs", "expect": "token"}},
    }
    host.sh(f"printf '\\nInclude conf/old.conf\\n' >>{IHS}/conf/httpd.conf")
    host.write(f"{IHS}/conf/old.conf", "<VirtualHost *:443>\nsslenable\n</VirtualHost>")
    assert f"SSL virtual host at {IHS}/conf/old.conf:1 already has port 443" in host.site(tmp_path, declared).failure
    assert host.run("test -e /etc/zlinux-crypto/ihs").returncode == 1

    host.write(f"{IHS}/conf/old.conf", "")
    assert "certificate-awaited" in host.site(tmp_path, declared).findings()
    root = Authority()
    authority = Authority("Issuing", root)
    (request,) = (tmp_path / "zlinux-requests").iterdir()
    issued = pem(authority.answer(request.read_text()), authority.certificate)
    receiving = {"name": "shop", "names": ["shop.example.com"], "issuer": "ca", "token": certificate()["token"]}
    assert "lacks 'CN=Test root'" in host.refusal("gskit_certificate", **receiving, certificate_pem=issued)
    (tmp_path / "shop.pem").write_text(issued)
    (tmp_path / "root.pem").write_text(pem(root.certificate))
    declared["zlinux_certificates"]["shop"]["certificate"] = "shop.pem"
    declared["zlinux_ihs_signers"] = ["root.pem"]
    run = host.site(tmp_path, declared, "-vvv")
    (endpoint,) = run.host()["endpoints"]
    assert (endpoint["verdict"], endpoint["protocols"], endpoint["certificate"]["issuer"]) == (
        "token",
        ["TLSv1.2"],
        "CN=Issuing",
    )
    assert USER_PIN not in run.output
    assert "will not serve TLSv1.3" in " ".join(run.output.split())

    host.sh(f"{IHS}/bin/apachectl -k stop; while pgrep -x apache2; do sleep 0.2; done")
    host.sh(f"sed -i s/main:/gone:/ /etc/zlinux-crypto/ihs/ssl.conf; ! {IHS}/bin/apachectl -k start")
    assert {"ihs-token-not-found", "endpoint-down"} <= set(host.verify(tmp_path, declared).findings())
    assert failure_flags(host) == set()


@pytest.mark.slow
def test_key_file_is_refused_where_openssl_exports_with_pbmac1(host):
    host.converge("pkcs11_certificate", certificates=[{"name": "file", "key": "ec-p256", "names": ["localhost"]}])
    stand_ins.install(host, "ihs 8.5.5.20")
    as_in_fips_mode = 'case "$*" in "pkcs12 -export"*) set -- "$@" -pbmac1_pbkdf2;; esac; exec /usr/bin/openssl "$@"'
    host.sh("install /dev/stdin /usr/local/bin/openssl", f"#!/bin/sh\n{as_in_fips_mode}\n".encode())
    refusals = [
        host.refusal(module, check=check, **options)
        for check in (True, False)
        for module, options in (
            ("gskit_keystore", {"path": "/tmp/fips.kdb", "key_file_certificates": ["file"]}),
            ("java_security", {"name": "fips", "certificate": "file"}),
        )
    ]
    host.sh("rm /usr/local/bin/openssl")
    assert ["PBMAC1" in each for each in refusals] == [True] * 4
    assert host.sh("ls /tmp/fips.* /etc/zlinux-crypto/java/fips 2>/dev/null || true") == ""


def test_hand_written_ihs_site_is_discovered_adopted_and_given_back(start_host, tmp_path):
    host, key, authority = start_host("theirs"), new_key("rsa-2048"), Authority()
    stand_ins.install(host, "ihs 9.0.5.16")
    issued = authority.issue(key.public_key())
    host.write("/tmp/shop.pem", key_pem(key) + pem(issued, authority.certificate))
    host.write(
        f"{IHS}/conf/old.conf",
        "LoadModule ibm_ssl_module modules/mod_ibm_ssl.so\r\nListen 443\r\n<VirtualHost *:443>\r\n  sslenable\r\n"
        f"  KeyFile {IHS}/old.kdb\r\n  SSLServerCert shop\r\n"
        "  SSLCipherSpec ALL +TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256\r\n</VirtualHost>\r\n",
    )
    host.sh(
        f"cd {IHS}; printf '\\nInclude conf/old.conf\\n' >>conf/httpd.conf\n"
        "openssl pkcs12 -export -in /tmp/shop.pem -name shop -passout pass:p -out /tmp/shop.p12\n"
        "bin/gskcapicmd -keydb -create -db old.kdb -pw p -type cms -stash\n"
        "bin/gskcapicmd -cert -import -file /tmp/shop.p12 -pw p -target old.kdb -target_stashed\n"
        "bin/apachectl -k stop; while pgrep -x apache2; do sleep 0.2; done\n"
        "bin/apachectl -k start >/dev/null 2>&1; curl -sk --retry 9 --retry-connrefused https://localhost/"
    )
    first = host.sh(f"sha256sum {IHS}/conf/*")
    found = playbook(tmp_path, {host.name: {}}, "zlinux.crypto.discover")
    declared = yaml.safe_load((found.report_folder / f"host_vars/{host.name}.yml").read_text())
    declared["zlinux_tokens"] = {"main": {"type": "soft", "user_pin": USER_PIN, "so_pin": SO_PIN}}
    (site,) = declared["zlinux_ihs_sites"].values()
    for site["adopt_ciphers"], suites in ((False, 1), (True, 3)):
        (endpoint,) = host.site(tmp_path, declared).host()["endpoints"]
        assert (endpoint["verdict"], len(endpoint["suites"]["TLSv1.2"]), served(host)) == ("token", suites, issued)
    assert host.site(tmp_path, declared).host()["outcome"] == "unchanged"
    assert host.site(tmp_path, {**declared, "zlinux_ihs_sites": {}}).status == 0
    assert (host.sh(f"sha256sum {IHS}/conf/*"), served(host)) == (first, issued)
    assert playbook(tmp_path, {host.name: declared}, "zlinux.crypto.rollback").status == 0
    assert host.verify(tmp_path, declared).host()["endpoints"][0]["verdict"] == "token"


@pytest.mark.slow
def test_key_files_serve_from_ihs_and_from_liberty_with_client_authentication(start_host, tmp_path):
    host = start_host("files", "debian13-java")
    stand_ins.install(host, "ihs 9.0.5.16", "liberty shop")
    liberty = {
        "home": "/opt/wlp",
        "certificate": "Www",
        "accelerate": "main",
        "expect": "token",
        "client_auth": "required",
    }
    declared = {
        "zlinux_tokens": {"main": {"type": "soft", "user_pin": USER_PIN, "so_pin": SO_PIN}},
        "zlinux_certificates": {"Www": {"key": "rsa-2048", "names": ["localhost"]}},
        "zlinux_ihs_sites": {"front": {"certificate": "Www", "proxy": "http://localhost:9080"}},
        "zlinux_liberty_servers": {"shop": {**liberty, "trust_store": {"peers": {"all": "Www"}}}},
    }
    verdicts = {each["name"]: each["verdict"] for each in host.site(tmp_path, declared).host()["endpoints"]}
    assert verdicts == {"shop": "token", "front": "unproven"}
    own = "--cert /etc/zlinux-crypto/certificates/Www.crt --key /etc/zlinux-crypto/certificates/Www.key"
    assert "Open Liberty" in host.sh(f"curl -sk {own} https://localhost:9443/")
    assert host.run("curl -sk https://localhost:9443/").stdout == b""
    assert "Open Liberty" in host.sh("curl -sk https://localhost/")
    assert host.site(tmp_path, declared).host()["changes"] == []
