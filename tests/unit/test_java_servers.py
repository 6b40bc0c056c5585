"""What is read of Tomcat and of a JVM's command line, and how server.xml is edited."""

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._base.parsers import xml_edits
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import java_servers
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import pin_files
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger.changes import Change
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger.lease import Run
from ansible_collections.zlinux.crypto.plugins.module_utils._services.java import default_store
from ansible_collections.zlinux.crypto.plugins.module_utils._services.java.launch import Launch
from ansible_collections.zlinux.crypto.plugins.module_utils._services.tomcat import server_xml
from ansible_collections.zlinux.crypto.plugins.module_utils._system import logs
from ansible_collections.zlinux.crypto.plugins.module_utils._system.disk import FileState
from ansible_collections.zlinux.crypto.plugins.plugin_utils._discovery import java_servers as proposed
from ansible_collections.zlinux.crypto.plugins.plugin_utils._discovery import remainder
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from lab.examples import web_host
from lab.steps import inventory_for

KEY = {"certificateKeystoreFile": "NONE", "certificateKeyAlias": 'a&"b\xe9'}
STORE = '<Certificate certificateKeystoreFile="a.jks"/>'


def tomcat(folder, connector="", inside=STORE, host="", before="", words=()):
    (folder / "conf").mkdir(exist_ok=True)
    hosts = f'<SSLHostConfig hostName="other"/><SSLHostConfig {host}>{inside}</SSLHostConfig>'
    text = f'{before}<Server><Connector port="8443" SSLEnabled="true" {connector}>{hosts}</Connector></Server>'
    (folder / "conf/server.xml").write_bytes(text.encode())
    return server_xml.Server(str(folder), str(folder), Launch(list(words), {}))


@pytest.mark.parametrize(
    ("before", "inside"),
    [
        ("", STORE),
        (
            "\ufeff<!-- caf\xe9 <Certificate/> -->\r\n",
            "<Certificate\r\n\tcertificateKeystoreFile = 'a>b'\r\n></Certificate>",
        ),
        (
            '<?xml version="1.0"?><!DOCTYPE Server [<!ENTITY e "x">]>',
            '<Certificate type="&e;" certificateKeyAlias=""/>',
        ),
    ],
)
def test_edit_sets_its_attributes_once_and_goes_back_byte_for_byte(tmp_path, before, inside):
    server, file = tomcat(tmp_path, inside=inside, before=before), tmp_path / "conf/server.xml"
    original = file.read_bytes()
    file.write_bytes(server.with_settings(8443, KEY))
    (certificate,) = xml_edits.parse(file.read_bytes(), "f").everywhere("Certificate")
    assert KEY.items() <= certificate.attributes.items()
    assert server_xml.Server(str(tmp_path), "/", Launch([], {})).with_settings(8443, KEY) == file.read_bytes()
    assert xml_edits.restored(file.read_bytes()) == original


def test_owners_later_edit_of_the_same_tag_stays():
    edited = xml_edits.edited(b'<a b="1" c="2"/>', {0: {"b": "ours", "d": "new"}})
    assert xml_edits.restored(edited.replace(b'c="2"', b'c="3" e="4"')) == b'<a b="1" c="3" e="4"/>'


def test_earlier_edits_come_back_beside_the_owners_own():
    first = xml_edits.edited(b'<r><a b="1" c="2"/><e/></r>', {3: {"b": "o&ld", "d": "new"}})
    later = xml_edits.edited(b'<r><a b="1" c="3"/><e/></r>', {3: {"b": "ours"}, 19: {"f": "g"}})
    assert xml_edits.with_edits_of(first, later) == first.replace(b'c="2"', b'c="3"')
    assert xml_edits.with_edits_of(later, first) is None


def test_earlier_edits_do_not_go_to_another_connector():
    text = b'<r><c port="1"><k/></c><c port="2"><k/></c></r>'
    first, second = (xml_edits.edited(text, {start: {"a": "b"}}) for start in (text.index(b"<k"), text.rindex(b"<k")))
    assert xml_edits.with_edits_of(first, second) is None


@pytest.mark.parametrize(
    "option",
    [
        "-DDB_PASSWORD=S3cret",
        "-Ddb.pwd=S3cret",
        "-Dapi.token=S3cret",
        '-Dx.password=\\"a S3cret\\"',
        "-Du=x://a:S3cret@b",
    ],
)
def test_secret_in_a_jvm_option_is_in_no_diff(tmp_path, option):
    change = Change(Run("r"), True, [])
    change.show_file(f"{tmp_path}/a", FileState(f'Environment="A={option} -Xss1m"'.encode()))
    assert [each in str(change.diffs) for each in ("S3cret", "-Xss1m")] == [False, True]


def test_keys_of_a_connectors_other_names_are_listed(tmp_path):
    other = '</SSLHostConfig><SSLHostConfig hostName="b"><Certificate certificateKeyFile="b.key"/>'
    (found,) = tomcat(tmp_path, inside=STORE + other).connectors()
    listener = {"unreached": None, "pairs": [], "jvm": {"other_keys": found.other_keys}}
    (listed,) = remainder.keys({"listeners": [listener], "servers": {}})
    assert (listed["place"], listed["key"]) == (f"{tmp_path}/conf/server.xml:1", f"{tmp_path}/b.key")


def test_note_holds_across_a_comment_and_one_without_its_tag_is_refused():
    edited = xml_edits.edited(b'<a b="1"/>', {0: {"b": "ours"}})
    assert xml_edits.restored(edited.replace(b"?>", b"?>\n<!-- why -->")) == b'\n<!-- why --><a b="1"/>'
    with pytest.raises(HostError, match="has lost the tag"):
        xml_edits.restored(edited.replace(b'<a b="ours"/>', b"</c><keep/>") + edited)


def test_trust_store_keeps_the_type_and_provider_that_it_took_from_the_key_store(tmp_path):
    words = ["-Djavax.net.ssl.keyStoreType=JCEKS", "-Djavax.net.ssl.keyStoreProvider=SunJCE"]
    edited = tomcat(tmp_path, words=words).with_settings(8443, {"certificateKeystoreProvider": "ours"})
    assert b'truststoreType="JCEKS" truststoreProvider="SunJCE"' in edited
    assert b'certificateKeystoreProvider="ours"' in edited


def test_passwords_are_in_no_diff_and_no_excerpt_of_a_log(tmp_path):
    change, text = Change(Run("r"), True, []), "-Djavax.net.ssl.keyStorePassword=S3cret"
    change.show_file(f"{tmp_path}/a", FileState(f'Environment="A={text} -Xss1m"'.encode()))
    change.show_lines(f"{tmp_path}/a", FileState(b"<a keystorePass = 'S3cret' port='1'/>"))
    shown = str([change.diffs, logs.telling(f"Picked up JAVA_TOOL_OPTIONS: {text}\nIt broke")])
    assert [each in shown for each in ("S3cret", "-Xss1m", "port=", "It broke")] == [False, True, True, True]


def test_properties_come_from_the_command_line_the_file_and_defaults(tmp_path):
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf/catalina.properties").write_text("store=${catalina.base}/k.p12\n")
    names = 'certificateKeystoreFile="${store}" certificateKeystorePassword="${pw}" certificateKeyAlias="${none:-web}"'
    (found,) = tomcat(
        tmp_path, inside=f"<Certificate {names}/>", host='certificateVerification="want"', words=["-Dpw=a=b"]
    ).connectors()
    assert (found.store[:3], found.client_auth) == ((f"{tmp_path}/k.p12", "web", "a=b"), "optional")
    assert tomcat(tmp_path, inside=f"<Certificate {names}/>").connectors()[0].store.password is None


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ({"connector": 'protocol="org.apache.coyote.http11.Http11AprProtocol"'}, "uses OpenSSL"),
        (
            {"connector": 'sslImplementationName="org.apache.tomcat.util.net.openssl.OpenSSLImplementation"'},
            "uses OpenSSL",
        ),
        ({"inside": '<Certificate certificateFile="a.crt"/>'}, "PEM file"),
        ({"host": 'caCertificateFile="ca.pem"'}, "uses OpenSSL"),
        ({"inside": STORE * 2}, "several certificates"),
        ({"inside": ""}, "no Certificate element"),
    ],
)
def test_connector_that_cannot_take_a_token_is_refused_with_the_reason(tmp_path, written, cause):
    with pytest.raises(HostError, match=rf"server.xml:1 cannot be changed.*{cause}"):
        tomcat(tmp_path, **written).with_settings(8443, KEY)


def test_port_without_a_connector_names_those_that_have_one(tmp_path):
    with pytest.raises(HostError, match=r"no TLS connector on port 443\. It has them on: 8443"):
        tomcat(tmp_path).with_settings(443, KEY)


def test_default_key_store_is_the_last_that_the_owner_names(tmp_path):
    (tmp_path / "args").write_text('# -Djavax.net.ssl.keyStore=old\n"-Djavax.net.ssl.keyStore=my keys.jks"\n')
    ours = "-Xss1m -XX:VMOptionsFile=/etc/zlinux-crypto/java/a/pin.options -Djavax.net.ssl.keyStore=NONE"
    variables = {
        "JAVA_TOOL_OPTIONS": "-Djavax.net.ssl.keyStore=a -Djavax.net.ssl.keyStorePassword=pw",
        "_JAVA_OPTIONS": ours,
    }
    (found,) = default_store.connectors(Launch(["java", "@args"], variables, str(tmp_path)))
    assert found.store[:3] == (f"{tmp_path}/my keys.jks", None, "pw")


@pytest.mark.parametrize("pin", [b"a b", b"'\"'\"'", b"\\$#"])
def test_pin_comes_back_from_a_file_of_options(pin):
    assert pin_files.decode("jvm", pin_files.encode("jvm", pin)) == pin


def test_jvm_with_the_default_key_manager_cannot_share_its_token():
    declared = web_host(zlinux_java_services={"a": {"unit": "a", "port": 1, "certificate": "own", "adopt": True}})
    declared["zlinux_certificates"]["own"] = {"token": "main", "names": ["a"]}
    with pytest.raises(InputError, match="may serve any key of the token, such as that of www"):
        inventory_for(declared).roles()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (
            ["-Dserver.root=/was/p", "com.ibm.ws.runtime.WsServer", "/c", "cell", "node", "s1"],
            "`s1: {profile: /was/p, ",
        ),
        (["org.springframework.boot.loader.launch.JarLauncher"], "server.ssl.key-store-provider=SunPKCS11-java"),
    ],
)
def test_other_products_are_told_their_settings(words, said):
    listener = {"jvm": java_servers._recognised(Launch(["java", *words], {})), "port": 9443, "address": None}
    assert said in proposed.settings_by_hand(listener)
