"""Real Tomcat 9 and 11 from their tarballs, and a JVM that names its key store in system properties."""

import pytest
import yaml

from lab import estate, stand_ins
from lab.estate import KEYS, QUICK_JVM, STORE_PASSWORD
from lab.examples import OTHER_PIN, failure_flags, forget_tokens, served, web_host
from lab.remote import playbook
from lab.runs import by_modules

ALLOWED = {"zlinux_allow": ["restart_services", "restart_application_servers"]}
NEW_KEY = {"zlinux_renew_new_key": True, "zlinux_renew_within_days": 1000}
CONNECTORS = {
    9: '<Connector port="8443" SSLEnabled="true" keystoreFile="{0}/app.p12" keystorePass="{1}" clientAuth="true"\r\n'
    '  truststoreFile="{0}/trust.jks" truststorePass="changeit"/>',
    11: '<Connector port="8443" SSLEnabled="true"><SSLHostConfig><Certificate certificateKeystoreFile="{0}/app.p12" '
    'certificateKeystorePassword="{1}"/></SSLHostConfig></Connector>',
}


@pytest.fixture(scope="module")
def shared_host(start_host):
    host = start_host("host", "debian13-estate", ["--cap-add=SYS_PTRACE"])  # to see other users' processes
    estate.issue(host, {"app": "rsa-2048"})
    return host


@pytest.fixture
def host(shared_host):
    shared_host.sh("systemctl stop app || true; rm -rf /etc/systemd/system/app.service.d")
    forget_tokens(shared_host)
    return shared_host


def proposed(host, work):
    done = playbook(work, {host.name: {}}, "zlinux.crypto.discover")
    text = (done.report_folder / f"host_vars/{host.name}.yml").read_text()
    assert (done.status, STORE_PASSWORD in text) == (0, False)
    return {**(yaml.safe_load(text) or {}), "zlinux_tokens": web_host()["zlinux_tokens"], **ALLOWED}, text


def answers(host):
    return [estate.answer(host, "app", 8443, own) for own in (False, True)]


def lives_on(host, work, declared):
    """Through a renewal with a new key, and another PIN. Returns the variables at the end."""
    first = served(host, 8443).public_key()
    declared["zlinux_certificates"]["app"]["issuer"] = "self"
    assert by_modules(host, work, "renew_certificate", {**declared, **NEW_KEY})["endpoints"][0]["verdict"] == "token"
    declared["zlinux_tokens"] = web_host(user_pin=OTHER_PIN.replace("-", "'"))["zlinux_tokens"]
    by_modules(host, work, "rotate_pin", declared)
    assert by_modules(host, work, "site", declared)["outcome"] == "unchanged"
    assert (served(host, 8443).public_key() != first, failure_flags(host)) == (True, set())
    return declared


def start_tomcat(host, version, connector):
    home = f"/opt/tomcat{version}"
    engine = '<Engine name="Catalina" defaultHost="localhost"><Host name="localhost" appBase="none"/></Engine>'
    listener = '<Listener className="org.apache.catalina.core.AprLifecycleListener"/>'
    text = f'<Server port="-1">{listener}<Service name="Catalina">\r\n{connector}\r\n{engine}</Service></Server>'
    host.write(f"{home}/conf/server.xml", text)
    host.sh(f"id app || useradd -m app; chown -R app {home}")
    estate.start(
        host, "app", "app", f"{home}/bin/catalina.sh run", f"Environment=JAVA_OPTS={QUICK_JVM}\nSuccessExitStatus=143"
    )
    estate.wait_for_tls(host, 8443)
    return text


@pytest.mark.parametrize("version", CONNECTORS)
def test_tomcat_is_adopted_renewed_rotated_and_given_back(host, tmp_path, version):
    text = start_tomcat(host, version, CONNECTORS[version].format(KEYS, STORE_PASSWORD.replace("&", "&amp;")))
    before, (declared, _text) = answers(host), proposed(host, tmp_path)
    assert by_modules(host, tmp_path, "site", declared)["endpoints"][0]["verdict"] == "token"
    assert answers(host) == before
    by_modules(host, tmp_path, "rollback", {**lives_on(host, tmp_path, declared), "zlinux_rollback_to": "first"})
    assert (answers(host), host.run(f"cat /opt/tomcat{version}/conf/server.xml").stdout.decode()) == (before, text)


def test_rollback_keeps_what_tomcats_owner_has_set_on_the_same_tags(host, tmp_path):
    connector = CONNECTORS[11].format(KEYS, STORE_PASSWORD.replace("&", "&amp;")).replace("><", ">\n<")
    text, file = start_tomcat(host, 11, connector), "/opt/tomcat11/conf/server.xml"
    declared, _text = proposed(host, tmp_path)
    edits = {"<Connector ": '<Connector maxThreads="9" ', "<SSLHostConfig": '<SSLHostConfig sessionTimeout="9"'}
    for (old, new), policy in zip(edits.items(), ({}, {"zlinux_cipher_policy": "modern"}), strict=True):
        assert by_modules(host, tmp_path, "site", {**declared, **policy})["outcome"] == "changed"
        host.sh(f"sed -i 's/{old}/{new}/' {file}")
        text = text.replace(old, new)
    by_modules(host, tmp_path, "rollback", {**declared, "zlinux_rollback_to": "first"})
    assert host.run(f"cat {file}").stdout.decode() == text


def test_tomcat_whose_file_was_broken_since_it_started_is_not_stopped(host, tmp_path):
    start_tomcat(host, 11, CONNECTORS[11].format(KEYS, STORE_PASSWORD.replace("&", "&amp;")))
    declared, _text = proposed(host, tmp_path)
    by_modules(host, tmp_path, "site", declared)
    running = host.main_pid("app")
    host.sh("echo '<oops' >>/opt/tomcat11/conf/server.xml")
    done = playbook(tmp_path, {host.name: declared}, "zlinux.crypto.rollback")
    assert (done.status != 0, "server.xml" in done.host()["findings"][0]["seen"]) == (True, True)
    assert host.main_pid("app") == running


def test_tomcat_gets_a_declared_policy_and_a_key_file(host, tmp_path):
    start_tomcat(host, 11, CONNECTORS[11].format(KEYS, STORE_PASSWORD.replace("&", "&amp;")))
    declared = {"zlinux_certificates": {"www": {"key": "ec-p256", "names": ["app.example.com"]}}, **ALLOWED}
    declared["zlinux_tomcat_servers"] = {"app": {"base": "/opt/tomcat11", "unit": "app", "certificate": "www"}}
    (found,) = host.site(tmp_path, {**declared, "zlinux_cipher_policy": "modern"}).host()["endpoints"]
    assert (found["certificate"]["key"], found["protocols"]) == ("ec-p256", ["TLSv1.3"])


def test_tomcat_with_pem_files_is_verified_and_told_why(host, tmp_path):
    pem = f'<Certificate certificateFile="{KEYS}/app.crt" certificateKeyFile="{KEYS}/app.key"/>'
    start_tomcat(host, 11, f'<Connector port="8443" SSLEnabled="true"><SSLHostConfig>{pem}</SSLHostConfig></Connector>')
    declared, text = proposed(host, tmp_path)
    assert ("zlinux_tomcat_servers" in declared, "PEM file" in text, len(declared["zlinux_endpoints"])) == (
        False,
        True,
        1,
    )


def test_jvm_with_a_default_key_store_is_adopted_and_its_pin_is_in_no_argument(host, tmp_path):
    stand_ins.install(host, "tls_server", "javac -cp . DefaultServer.java")
    options = f"-Djavax.net.ssl.keyStore={KEYS}/app.p12 -Djavax.net.ssl.keyStorePassword={STORE_PASSWORD}"
    estate.start(host, "app", "app", f"/usr/bin/java {QUICK_JVM} {options} -cp {stand_ins.FOLDER} DefaultServer 8443")
    estate.wait_for_tls(host, 8443)
    before, (declared, _text) = answers(host), proposed(host, tmp_path)
    assert by_modules(host, tmp_path, "site", declared)["endpoints"][0]["verdict"] == "token"
    assert answers(host) == before
    declared = lives_on(host, tmp_path, declared)
    shown = host.sh(f"cat /proc/{host.main_pid('app')}/{{cmdline,environ}}; journalctl -u app")
    assert declared["zlinux_tokens"]["main"]["user_pin"][:5] not in shown
    by_modules(host, tmp_path, "rollback", {**declared, "zlinux_rollback_to": "first"})
    assert answers(host) == before


def test_liberty_key_with_a_password_of_its_own_is_adopted(host, tmp_path):
    host.sh("rm -rf /opt/wlp/usr")
    stand_ins.install(host, "liberty app")
    store = "/opt/wlp/usr/servers/app/own.jks"
    host.sh(
        f"keytool -importkeystore -srckeystore {KEYS}/app.p12 -srcstorepass '{STORE_PASSWORD}' -srcalias app "
        f"-destkeystore {store} -deststoretype JKS -deststorepass of-store -destkeypass of-key; chown liberty {store}"
    )
    entries = '<keyEntry name="app" keyPassword="of-key"/><keyEntry name="gone" keyPassword="other"/>'
    own = (
        "<featureManager><feature>servlet-6.0</feature><feature>transportSecurity-1.0</feature></featureManager>"
        f'<keyStore id="defaultKeyStore" location="{store}" type="JKS" password="of-store">{entries}</keyStore>'
        '<ssl id="defaultSSLConfig" keyStoreRef="defaultKeyStore" serverKeyAlias="app"/>'
        '<httpEndpoint id="defaultHttpEndpoint" httpsPort="8443"/>'
    )
    host.sh("cat >/opt/wlp/usr/servers/app/server.xml", f"<server>{own}</server>".encode())
    estate.start(host, "app", "liberty", "/opt/wlp/bin/server run app", "SuccessExitStatus=143")
    estate.wait_for_tls(host, 8443)
    declared, _text = proposed(host, tmp_path)
    assert by_modules(host, tmp_path, "site", declared)["endpoints"][0]["verdict"] == "token"


@pytest.mark.parametrize("trigger", ["polled", "mbean"])
def test_liberty_takes_a_new_key_without_a_restart_if_it_polls_its_configuration(host, tmp_path, trigger):
    host.sh("rm -rf /opt/wlp/usr")
    stand_ins.install(host, "liberty app")
    features = "<featureManager><feature>servlet-6.0</feature><feature>transportSecurity-1.0</feature></featureManager>"
    own = f'<config updateTrigger="{trigger}"/><httpEndpoint id="defaultHttpEndpoint" httpsPort="8443"/>'
    host.sh("cat >/opt/wlp/usr/servers/app/server.xml", f"<server>{features}{own}</server>".encode())
    estate.start(host, "app", "liberty", "/opt/wlp/bin/server run app", "SuccessExitStatus=143")
    estate.wait_for_tls(host, 8443)
    declared, _text = proposed(host, tmp_path)  # with the key that Liberty has made for itself
    by_modules(host, tmp_path, "site", declared)
    declared["zlinux_certificates"]["app"]["issuer"] = "self"
    for _renewal in range(2):
        first, running = served(host, 8443).public_key(), host.main_pid("app")
        renewing = {**declared, **NEW_KEY, "zlinux_renew_destroy_old_key": True}
        assert by_modules(host, tmp_path, "renew_certificate", renewing)["endpoints"][0]["verdict"] == "token"
        assert (served(host, 8443).public_key() != first, host.main_pid("app") == running) == (
            True,
            trigger == "polled",
        )
    assert by_modules(host, tmp_path, "site", declared)["outcome"] == "unchanged"
    assert "refresh" not in host.sh("ls /opt/wlp/usr/servers/app/configDropins/overrides")
