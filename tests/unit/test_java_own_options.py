"""A service's own JVM options and security properties, which the collection must never drop."""

import subprocess

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._services.java import confirm, jdks, own_options, runtime
from ansible_collections.zlinux.crypto.plugins.module_utils._services.liberty import installation
from ansible_collections.zlinux.crypto.plugins.module_utils._system import disk, systemd
from lab import needs
from lab.jdk_folders import make_jdk, planned

OPTION = "-Djava.security.properties="
SHOW = """public class Show { public static void main(String[] keys) {
    for (String key : keys) System.out.println(java.security.Security.getProperty(key)); } }"""
IN_TOKEN = {"mode": "accelerate", "tokens": [{"token": {"name": "main"}}]}


@pytest.fixture
def theirs(tmp_path, monkeypatch):
    monkeypatch.setattr(runtime, "FOLDER", str(tmp_path / "ours"))
    path = tmp_path / "my security"
    path.write_bytes(b"jdk.tls.disabledAlgorithms=TLS_AES_128_GCM_SHA256\r\nmine=caf\xe9\r\nboth=theirs\r\n")
    return path


@needs.jdk
@pytest.mark.parametrize("form", ["{}", "file:{}", "={}"])
@pytest.mark.parametrize("where", ["own_options", "jvm_options"])
def test_real_jvm_has_their_properties_and_ours(theirs, tmp_path, form, where):
    jdk, given = jdks.require(None), OPTION + form.format(str(theirs).replace(" ", "%20" if ":" in form else " "))
    java = planned(jdk, properties={"both": "ours"}, **{where: [f"{OPTION}/an/earlier/one", given]})
    for path, state in java.own.items():
        disk.write_state(path, state._replace(uid=None, gid=None))
    (tmp_path / "Show.java").write_text(SHOW)
    subprocess.run([jdk.tool("javac"), tmp_path / "Show.java"], check=True)
    keys = ["jdk.tls.disabledAlgorithms", "mine", "both", "keystore.type"]
    command = [jdk.tool("java"), "-Dfile.encoding=UTF-8", given, *java.jvm_options, "-cp", tmp_path, "Show", *keys]
    shown = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    assert shown == ["TLS_AES_128_GCM_SHA256", "caf\xe9", "ours", "null" if form == "={}" else "pkcs12"]


def test_copy_of_a_private_file_is_private_and_a_missing_one_is_a_warning(theirs, tmp_path):
    jdk, wishes = make_jdk(tmp_path), {"properties": {"a": 1}, "own_options": [f"{OPTION}{theirs}"]}
    theirs.chmod(0o600)
    assert [state.mode for state in planned(jdk, **wishes).own.values()] == [0o640]
    theirs.unlink()
    assert f"cannot read {theirs}" in planned(jdk, **wishes)._change.warnings[0]


@pytest.mark.parametrize(
    ("wishes", "cause"),
    [
        ({"later_options": [OPTION + "{}"]}, "in a place that overrides"),
        ({"own_options": [OPTION + "conf/my.security"]}, "Make that an absolute path"),
        ({"own_options": [OPTION + "${{app.home}}/my.security"]}, "Make that an absolute path"),
        ({"own_options": [OPTION + "{}"], "in_place": True}, "would override both"),
    ],
)
def test_what_cannot_be_merged_is_refused(theirs, tmp_path, wishes, cause):
    given = {key: [value[0].format(theirs)] if isinstance(value, list) else value for key, value in wishes.items()}
    with pytest.raises(HostError, match=cause):
        planned(make_jdk(tmp_path), properties={"both": "ours"}, **given)


def test_their_file_is_left_alone_where_we_need_none(theirs, tmp_path):
    jdk = make_jdk(tmp_path)
    assert planned(jdk, later_options=[f"{OPTION}{theirs}"]).jvm_options == []
    assert planned(jdk, later_options=[f"{OPTION}{theirs}"], in_place=True, properties={"a": 1}).jvm_options == []


@pytest.mark.parametrize("option", ["-Dsemeru.fips=true", "-Dsemeru.customprofile=OpenJCEPlusFIPS.FIPS140-3"])
def test_semerus_fips_mode_is_refused_with_a_token_only(tmp_path, option):
    jdk = make_jdk(tmp_path, more='IMPLEMENTOR_VERSION="Semeru"')
    with pytest.raises(HostError, match="Semeru's FIPS mode"):
        planned(jdk, jvm_options=[option], **IN_TOKEN)
    assert planned(jdk, jvm_options=[option], mode="software").own


@pytest.mark.parametrize(("value", "is_on"), [("true", True), ("", True), ("/opt/my.profile", True), ("false", False)])
def test_libertys_switch_counts_as_bin_server_reads_it(tmp_path, value, is_on):
    jdk = make_jdk(tmp_path, more='IMPLEMENTOR_VERSION="Semeru"')
    assert installation._fips_options({"ENABLE_FIPS140_3": value}, jdk) == ["-Dsemeru.fips=true"] * is_on


def test_confirming_jvm_gets_the_services_options_but_not_its_ports_memory_or_secrets(tmp_path, monkeypatch):
    ran = []
    monkeypatch.setattr(confirm, "run", lambda _jdk, _user, options, _trial: ran.extend(options) or {})
    kept = ["-Xjit:noResumableTrapHandler", "-Dapp.mode=x"]
    left = ["-Xmx8g", "-agentlib:jdwp=address=7777", "-Dcom.sun.management.jmxremote.port=1", "-Dkey.storePassword=x"]
    java = planned(make_jdk(tmp_path), jvm_options=[*kept, *left], later_options=["-Dsemeru.x=1"], properties={"a": 1})
    java.confirm()
    assert ran == [*kept, *java.jvm_options, "-Dsemeru.x=1"]


def test_units_options_are_found_in_their_order_and_without_secrets(tmp_path, monkeypatch):
    (tmp_path / "env").write_text(f'# JAVA_TOOL_OPTIONS=x\nOPTS="-Ddb.url=u:pw@h {OPTION}/b"\n')
    settings = {
        "Environment": [f"\"JAVA_TOOL_OPTIONS=-Xss1m '{OPTION}/a a'\" LANG=C"],
        "EnvironmentFile": [f"-{tmp_path}/env", "-/missing"],
        "ExecStart": ["/bin/sh -c 'exec java -Djdk.tls.namedGroups=x448 -Djdk.tls.keyPassword=pw -jar a.jar'"],
    }
    monkeypatch.setattr(systemd, "settings", lambda _unit, _ignored: settings)
    assert own_options.of_unit("app", "", True) == ([f"{OPTION}/a a"], [f"{OPTION}/b", "-Djdk.tls.namedGroups=x448"])
    (tmp_path / "env").write_text("JAVA_TOOL_OPTIONS=-Xss1m\n")
    with pytest.raises(HostError, match="would replace the options"):
        own_options.of_unit("app", "", True)


def test_lines_before_and_after_our_block_are_told_apart():
    text = disk.with_block(f"#{OPTION}/off\r\n{OPTION}/a\r\n", f"{OPTION}/ours") + f" {OPTION}/b\n"
    assert own_options.around_block(text) == ([f"{OPTION}/a"], [f"{OPTION}/b"])


@pytest.mark.parametrize(
    ("found", "value"),
    [
        (own_options.in_words(["-Djdk.tls.namedGroups=x448,secp256r1 -Xss1m"]), "x448,secp256r1"),
        (own_options.in_words(['/usr/bin/java -Djdk.tls.namedGroups="x448, x25519" Main 8443']), "x448, x25519"),
        (own_options.in_lines("-Xmx1g\r\n-Djdk.tls.namedGroups=secp521r1, ffdhe2048\r\n"), "secp521r1, ffdhe2048"),
        (own_options.in_lines("# -Djdk.tls.namedGroups=x448"), None),
    ],
)
def test_administrators_own_groups_are_found(found, value):
    assert own_options.value_in(found, "jdk.tls.namedGroups") == value
