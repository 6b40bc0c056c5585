"""Liberty's drop-in, from the server's own configuration and the inventory."""

from xml.etree import ElementTree

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._services.liberty import (
    http_endpoints,
    installation,
    server_xml,
)
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from lab.examples import web_host
from lab.steps import drive, inventory_for

SHOP = "usr/servers/shop"
NO_HARDWARE = {
    "cpacf": [],
    "cards": [],
    "openssl_uses_cards": False,
    "mechanisms": {},
    "ibmca_algorithms": [],
    "system_ibmca_algorithms": [],
}
ON = "<featureManager><feature>appSecurity-5.0</feature></featureManager>"
MUTUAL = '<ssl id="defaultSSLConfig" trustStoreRef="partners" clientAuthentication="true" sslProtocol="TLSv1.2"/>'
KEPT = {"trustStoreRef": "partners", "clientAuthentication": "true", "sslProtocol": "TLSv1.2"}
MANIFESTS = {
    "lib/features/io.openliberty.appSecurity-5.0.mf": 'Subsystem-Content: a; v="[1,2)",\r\n io.open\r\n liberty.b; x',
    "lib/features/io.openliberty.b.mf": "Subsystem-Content: com.ibm.websphere.appserver.ssl-1.0; type=feature",
    "lib/features/io.openliberty.pages-3.1.mf": "Subsystem-Content: io.openliberty.pages-3.1; type=feature",
}


def xml(text):
    return f"<server>{text}</server>"


@pytest.fixture
def change(tmp_path):
    """The options of the module, and the elements of the drop-in."""

    def made(text, files=(), keys=(), state=(), **variables):
        files = {f"{SHOP}/{name}": each for name, each in {"server.xml": xml(text), **dict(files)}.items()}
        for name, content in {**MANIFESTS, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content)
        configuration = server_xml.Configuration(installation.environment(str(tmp_path), "shop")[1])
        server = {
            **dict.fromkeys(("unit", "scripts", "user", "log", "managed", "new_endpoint", "polls")),
            **{key: [] for key in ("inherited_options", "own_options", "later_options")},
            **{"folder": "/s", "jdk": {"vendor": "openjdk", "home": "/j"}, "keystore_type": "T", "provider": "P"},
            "http_endpoints": http_endpoints.describe(configuration, str(tmp_path)),
            "written_ssl": server_xml.written_ssl(str(tmp_path / SHOP)),
            "asked": {},
            **dict(state),
        }
        servers = {"shop": {"home": "/opt/wlp", "certificate": "www", **dict(keys)}}
        role = inventory_for(web_host(zlinux_liberty_servers=servers, **variables)).services["liberty"]
        answers = {"liberty_info": {"servers": {"shop": server}}, "cipher_suites_info": {"offload": NO_HARDWARE}}
        (call,) = drive(role.steps([]), lambda step: answers[step.name])
        root = ElementTree.fromstring(call.options["files"][0]["content"])
        return call.options, {each.tag: each.attrib for each in root.iter()}

    return made


def inherited(elements):
    return {key: value for key, value in elements["ssl"].items() if key not in ("id", "keyStoreRef", "serverKeyAlias")}


@pytest.mark.parametrize(
    ("text", "files"),
    [
        (MUTUAL, {}),
        (MUTUAL.replace("defaultSSLConfig", "a") + '<sslDefault sslRef="${which}"/>', {"server.env": "WHICH=a"}),
        (MUTUAL.replace("defaultSSLConfig", "a") + '<sslOptions id="defaultSSLOptions" sslRef="a"/>', {}),
        (
            '<include location="${place}/tls.xml"/><include location="${none}" optional="true"/>',
            {"bootstrap.properties": "place=${server.config.dir}/more", "more/tls.xml": xml(MUTUAL)},
        ),
        ('<include location="more/"/>', {"more/a.xml": xml('<include location="../b"/>'), "b": xml(MUTUAL)}),
        (MUTUAL, {"configDropins/defaults/a.xml": xml(MUTUAL.replace("true", "false"))}),
        (MUTUAL.replace("true", "false"), {"configDropins/overrides/a.xml": xml(MUTUAL)}),
        (MUTUAL + '<include location="a" onConflict="IGNORE"/>', {"a": xml(MUTUAL.replace("true", "false"))}),
        (
            '<ssl id="defaultSSLConfig" securityLevel="LOW"/><include location="a" onConflict="REPLACE"/>',
            {"a": xml(MUTUAL)},
        ),
        (
            MUTUAL.replace('clientAuthentication="true"', 'password="x"')[:-2]
            + "><clientAuthentication>true</clientAuthentication></ssl>",
            {},
        ),
    ],
)
def test_endpoint_keeps_the_settings_that_it_has(change, text, files):
    options, elements = change(ON + text, files)
    assert inherited(elements) == KEPT
    assert (options["endpoints"][0]["asks"], options["tls_groups"], "feature" in elements) == ([], None, False)


def test_key_store_stays_the_trust_store_and_the_other_options_and_the_plain_port_stay(change):
    own = '<ssl id="defaultSSLConfig" clientAuthenticationSupported="${x}" trustDefaultCerts="true"/>'
    _options, elements = change(ON + own + '<sslOptions id="defaultSSLOptions" sslSessionTimeout="5m"/>')
    assert inherited(elements) == {
        "trustStoreRef": "defaultKeyStore",
        "trustDefaultCerts": "true",
        "clientAuthenticationSupported": "${x}",
    }
    assert (elements["sslOptions"]["sslSessionTimeout"], elements["httpEndpoint"]["httpPort"]) == ("5m", "9080")


@pytest.mark.parametrize(
    ("declared", "changed", "asks"),
    [
        ({"keys": {"client_auth": "none"}}, {"clientAuthentication", "trustStoreRef"}, ["client_auth"]),
        ({"zlinux_tls_protocols": "TLSv1.3"}, {"sslProtocol"}, ["protocols"]),
        ({"zlinux_tls_groups": "x25519"}, set(), ["groups"]),
        ({"zlinux_cipher_policy": "intermediate"}, {"sslProtocol"}, ["groups", "protocols", "suites"]),
    ],
)
def test_only_what_is_declared_is_replaced(change, declared, changed, asks):
    options, elements = change(ON + MUTUAL, **declared)
    assert {key for key in KEPT if elements["ssl"][key] != KEPT[key]} == changed
    assert options["endpoints"][0]["asks"] == asks
    assert ("enabledCiphers" in elements["ssl"], bool(options["tls_groups"])) == ("suites" in asks, "groups" in asks)


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("<featureManager><feature>pages-3.1</feature></featureManager>", {}),
        (ON + '<httpEndpoint id="defaultHttpEndpoint" httpPort="80"/>', {}),
        (ON + '<httpEndpoint id="defaultHttpEndpoint" httpsPort="-1"/>', {}),
        (ON, {"new_endpoint": "defaultHttpEndpoint"}),
    ],
)
def test_endpoint_without_tls_of_its_own_gets_and_keeps_the_defaults(change, text, state):
    options, elements = change(text + '<ssl id="defaultSSLConfig" trustDefaultCerts="true"/>', state=state)
    ssl = elements["ssl"]
    assert (ssl["sslProtocol"], "CBC" in ssl["enabledCiphers"], ssl.get("trustDefaultCerts")) == (
        "TLSv1.3,TLSv1.2",
        False,
        None,
    )
    assert (options["new_endpoint"], options["tls_groups"]["is_default"]) == ("defaultHttpEndpoint", True)


def test_setting_that_comes_back_or_that_the_owner_edits_counts_as_asked_for(change):
    earlier = xml('<ssl id="zlinuxSSL" clientAuthentication="false" sslProtocol="TLSv1.2"/>')
    ours = "configDropins/overrides/zlinux-crypto.xml"
    options, elements = change(ON + MUTUAL, {ours: earlier})
    assert (inherited(elements), options["endpoints"][0]["asks"]) == (KEPT, ["client_auth"])
    again = change(ON + MUTUAL, {ours: options["files"][0]["content"]}, state={"asked": {"shop": ["client_auth"]}})
    assert again[0] == options


def test_port_is_moved_only_on_request(change):
    text = ON + '<variable name="p" value="8443"/><httpEndpoint id="defaultHttpEndpoint" httpsPort="${p}"/>'
    with pytest.raises(InputError, match=r"zlinux_liberty_servers\.shop: .* Set `port: 8443`"):
        change(text)
    assert change(text, keys={"port": 9443})[1]["httpEndpoint"]["httpsPort"] == "9443"
    assert "httpsPort" not in change(text.replace("8443", "9443"))[1]["httpEndpoint"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<include location="https://me:pw@config.invalid/a.xml" optional="true"/>', "includes https://config.invalid"),
        ('<include location="server.xml"/>', "cannot be read"),
        ("<ssl>", "server.xml is not valid XML"),
        ('<sslDefault sslRef="${later}"/>', r"depend on \${later}"),
        ('<ssl id="defaultSSLConfig" clientAuthentication="true"><trustStore location="a"/></ssl>', "trustStoreRef"),
    ],
)
def test_settings_that_cannot_be_kept_stop_the_run(change, text, cause):
    with pytest.raises((HostError, InputError), match=cause):
        change(ON + text)
