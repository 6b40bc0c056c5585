"""Editing Java's files, and the choices that need no JVM."""

import base64
import glob
import io
import re
import subprocess
import zipfile
from pathlib import Path

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._base.parsers import java_properties
from ansible_collections.zlinux.crypto.plugins.module_utils._hardware import openssl
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11.token import Token, unread
from ansible_collections.zlinux.crypto.plugins.module_utils._services.ihs import configuration, gskit, server
from ansible_collections.zlinux.crypto.plugins.module_utils._services.java import jdks, provider, runtime
from ansible_collections.zlinux.crypto.plugins.module_utils._system import disk
from lab import needs
from lab.jdk_folders import OWN, make_jdk, planned

SAMPLES = needs.SAMPLES / "middleware"
FILES = [*SAMPLES.glob("java-security-*"), *map(Path, glob.glob("/usr/lib/jvm/*/conf/security/java.security"))]
VARIANTS = {
    "as it is": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "Latin-1": lambda text: "# Caf\udce9 \udc85 x=1\n" + text,
    "blanks": lambda text: re.sub(r"(?m)^([\w.]+)=", r"  \1 \t= ", text),
    "no final line end": lambda text: text.rstrip("\n"),
}
ENTRY = "SunPKCS11 /etc/p.cfg"


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("path", [None, *FILES], ids=lambda path: "-".join(path.parts[-4:]) if path else "own")
def test_edit_renumbers_keeps_the_rest_and_comes_out_byte_for_byte(path, variant):
    text = VARIANTS[variant](disk.read_text(str(path)) if path else OWN)
    before = java_properties.parse(text)
    prefix = jdks.PROVIDERS if "security.provider.1" in before else jdks.FIPS_PROVIDERS
    changes = {
        **provider.arranged(before, prefix, ENTRY, first=True),
        "jdk.tls.disabledAlgorithms": "SSLv3",
        "new": "1",
    }

    edited = java_properties.edited(text, changes, "test")
    after = java_properties.parse(edited)
    assert java_properties.numbered(after, prefix) == dict(
        enumerate([ENTRY, *java_properties.numbered(before, prefix).values()], 1)
    )
    assert {key: after[key] for key in after if key not in changes} == {
        key: before[key] for key in before if key not in changes
    }
    assert (after["jdk.tls.disabledAlgorithms"], after["new"]) == ("SSLv3", "1")
    assert ("\r\n" in text) == ("\r\n" in edited)
    assert java_properties.edited(edited, changes, "test") == edited
    assert disk.encode(java_properties.edited(edited, {}, "test")) == disk.encode(text)


@needs.jdk
def test_java_reads_what_we_write_and_we_read_what_java_reads(tmp_path):
    awkward = {"a b=c": ' lead $x "q" \\ \n second=line', "#é": "€😀"}
    text = java_properties.edited(OWN, awkward, "test")
    (tmp_path / "file").write_text(text)
    (tmp_path / "Show.java").write_text(
        "class Show { public static void main(String[] a) throws Exception { var p = new java.util.Properties();"
        "p.load(new java.io.FileInputStream(a[0])); for (var k : p.stringPropertyNames()) System.out.println("
        'java.util.Base64.getEncoder().encodeToString((k + "\\0" + p.get(k)).getBytes("UTF-8"))); } }'
    )
    shown = subprocess.check_output(["java", "Show.java", "file"], cwd=tmp_path).split()
    read = dict(base64.b64decode(line).decode().split("\0") for line in shown)
    assert read == java_properties.parse(text) == {**java_properties.parse(OWN), **awkward}


@pytest.mark.parametrize(
    ("text", "version", "more", "expected"),
    [
        ("security.provider.1=com.ibm.crypto.provider.IBMJCE", "1.6.0", "", ("ibm", 6, "com.ibm.crypto.pkcs11impl")),
        (OWN, "1.8.0_392", 'JVM_VARIANT="Openj9"', ("semeru", 8, "sun.security.pkcs11.SunPKCS11 ")),
        (OWN, "25", "", ("openjdk", 25, "SunPKCS11 ")),
    ],
)
def test_runtimes_are_told_apart(tmp_path, text, version, more, expected):
    jdk = make_jdk(tmp_path, text, version, more)
    assert (jdk.vendor, jdk.major) == expected[:2]
    made = provider.Provider(jdk, "app")
    assert made.entry("/p.cfg").startswith(expected[2])
    config = made.config(Token("ica", "/lib.so", "pkcs11", None, unread(7, "t")), "token", None, False)
    assert "\nslot = 7\n" in config
    assert ("disabledMechanisms" in config) == (jdk.vendor == "ibm") != ("KeyStore" in config)


def test_software_mode_takes_pkcs11_out_and_blanks_the_number_that_falls_free(tmp_path):
    jdk = make_jdk(
        tmp_path, f"security.overridePropertiesFile=true\nsecurity.provider.1={ENTRY}\nsecurity.provider.2=SUN\n"
    )
    override = planned(jdk, mode="software").own[runtime.path_of("app", "java.security")]
    assert java_properties.parse(override.content.decode()) == {"security.provider.1": "SUN", "security.provider.2": ""}


def test_in_place_edits_the_target_of_a_link_and_is_undone_when_switched_off(tmp_path):
    jdk = make_jdk(tmp_path)
    path, shared = str(tmp_path / "real.security"), planned(jdk, in_place=True, properties={"a": True}).shared
    assert (list(shared), java_properties.parse(shared[path].content.decode())["a"]) == ([path], "true")
    Path(path).write_bytes(shared[path].content)
    assert planned(jdk).shared[path].content.decode() == OWN
    with pytest.raises(HostError, match="already edited in place for app"):
        planned(jdk, name="other", in_place=True)


def test_red_hats_policy_is_overridden_only_on_request_and_its_fips_list_is_used(tmp_path, monkeypatch):
    (tmp_path / "java.config").write_text("jdk.tls.disabledAlgorithms=TLSv1\njdk.certpath.disabledAlgorithms=MD5\n")
    monkeypatch.setattr(jdks, "SYSTEM_POLICY", str(tmp_path / "java.config"))
    jdk = make_jdk(tmp_path, OWN + "security.useSystemPropertiesFile=true\nfips.provider.1=SunPKCS11 nss.fips.cfg\n")
    wish = {"properties": {"jdk.tls.disabledAlgorithms": "SSLv3"}}
    with pytest.raises(HostError, match=r"crypto policy sets jdk\.tls\.disabledAlgorithms"):
        planned(jdk, **wish)
    java = planned(jdk, **wish, override_system_policy=True)
    assert "-Djava.security.disableSystemPropertiesFile=true" in java.jvm_options
    assert b"jdk.certpath.disabledAlgorithms=MD5" in next(iter(java.own.values())).content
    monkeypatch.setattr(openssl, "fips_mode", lambda: True)
    assert jdk.describe()["providers"] == ["SunPKCS11 nss.fips.cfg"]


def test_unlimited_policy_comes_by_property_or_by_jars_with_a_backup(tmp_path):
    jdk = make_jdk(tmp_path, version="1.7.0")
    folder, jar = Path(jdk.security_folder), io.BytesIO()
    (folder / "local_policy.jar").write_bytes(b"limited")
    with zipfile.ZipFile(jar, "w") as archive:
        archive.writestr("default_local.policy", "grant")
    shared = planned(jdk, policy_jars={"local_policy.jar": base64.b64encode(jar.getvalue()).decode()}).shared
    assert {Path(path).name: state.content for path, state in shared.items()} == {
        "local_policy.jar": jar.getvalue(),
        "local_policy.jar.original": b"limited",
    }
    with pytest.raises(HostError, match="not a jar"):
        planned(jdk, policy_jars={"local_policy.jar": "PGh0bWw+"})
    (folder / "policy/unlimited").mkdir(parents=True)
    assert b"crypto.policy=unlimited" in next(iter(planned(jdk).own.values())).content
    Path(jdk.security_file).write_text(Path(jdk.security_file).read_text() + "\ncrypto.policy=limited\n")
    assert (bool(planned(jdk).own), bool(planned(jdk, unlimited_policy=True).own)) == (False, True)


@pytest.mark.parametrize("text", ['a"b', "a$b", "a\nb", "a\\b"])
def test_gskit_and_paths_refuse_what_they_cannot_quote(text):
    for check in (
        gskit.plain_label,
        lambda value: gskit.distinguished_name([("O", value)]),
        lambda value: disk.plain_path("/" + value),
    ):
        with pytest.raises(HostError):
            check(text)
    assert gskit.distinguished_name([("O", "Bank, Ltd"), ("CN", "a b")]) == r"O=Bank\, Ltd,CN=a b"


@pytest.mark.parametrize("text", ["", "a\n", "a\r\nb\r\n"])
def test_block_leaves_the_rest_of_a_file_alone(text):
    with_ours = disk.with_block(text, "Include x")
    assert disk.with_block(with_ours + "later\n", "Include y") == with_ours.replace(" x", " y") + "later\n"
    assert disk.with_block(with_ours, None) == text
    with pytest.raises(HostError, match="do not pair up"):
        disk.with_block(with_ours.replace("# END", ""), "x")


@needs.samples
def test_captured_output_of_ihs_and_gskit_is_understood():
    assert gskit.labels((SAMPLES / "gskcapicmd-cert-list.txt").read_text()) == ["qm2cert", "ibmwebspheremquser1"]
    assert [each["id"] for each in server.logged_errors(str(SAMPLES / "ihs-error-log-pkcs11-8.0.txt"))] == ["SSL0153E"]
    for name, ports in (("keyfile", [443]), ("pkcs11-8.0", [443]), ("stock-commented-9.0", [])):
        top = configuration.Reader("/", "").tree(str(SAMPLES / f"ihs-ssl-stanza-{name}.conf"))
        found = configuration.tls_hosts(top, "/")
        assert [each["addresses"][0]["port"] for each in found] == ports
        assert all(each["pairs"] for each in found)
