import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError, ParseError
from ansible_collections.zlinux.crypto.plugins.module_utils._base.parsers import httpd_dump, openssl_conf, pkcsstats
from ansible_collections.zlinux.crypto.plugins.module_utils._base.parsers import opencryptoki_conf as conf

SLOTS = """\
version opencryptoki-3.23
# slot 1 { stdll = not_this.so }
disable-event-support
statistics (on,
            implicit)

slot 10
{
\tstdll = libpkcs11_sw.so
\tdescription = "has } and # inside"
\ttokversion = 3.12
}
slot 1 { stdll = libpkcs11_ica.so }
"""


def test_slots_are_read_by_grammar():
    assert conf.parse(SLOTS).slots == {
        10: {"stdll": "libpkcs11_sw.so", "description": "has } and # inside", "tokversion": "3.12"},
        1: {"stdll": "libpkcs11_ica.so"},
    }


@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        (lambda c: conf.with_setting(c, 1, "tokname", "b2"), "ica.so }", "ica.so \ntokname = b2\n}"),
        (lambda c: conf.with_setting(c, 10, "tokname", "2b"), "3.12\n}", '3.12\n\ttokname = "2b"\n}'),
        (lambda c: conf.with_setting(c, 10, "description", "x"), '"has } and # inside"', '"x"'),
        (lambda c: conf.with_setting(c, 10, "tokversion", "3.12"), "", ""),
        (lambda c: conf.with_setting(c, 4, "stdll", "a.so"), "ica.so }\n", "ica.so }\n\nslot 4\n{\nstdll = a.so\n}\n"),
        (lambda c: conf.without_slot(c, 1), "slot 1 { stdll = libpkcs11_ica.so }\n", ""),
        (lambda c: conf.with_statistics(c, True), "", ""),
        (lambda c: conf.with_statistics(c, False), "(on,\n            implicit)", "(off)"),
    ],
)
def test_an_edit_changes_only_its_own_bytes_and_only_once(edit, old, new):
    edited = edit(conf.parse(SLOTS))
    assert edited.text == SLOTS.replace(old, new)
    assert edit(edited).text == edited.text


@pytest.mark.parametrize("value", ['a" }\nslot 9 { stdll = "evil.so', "two\nlines", ""])
def test_a_value_cannot_become_syntax(value):
    with pytest.raises(HostError, match="cannot be empty or hold"):
        conf.with_setting(conf.parse(SLOTS), 1, "description", value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("slot 1 {\nstdll = a.so\n", "line 3: the file ends"),
        ("slot 1 {}\nslot 0x1 {}", "line 2: slot 1 is defined twice"),
        ("\nslot one {}", "line 2: expected a slot number"),
        ("# old Mac line ends\rslot 1 {}", "line 1: unexpected character"),
        ("slot 1 { stdll a.so }", "expected '='"),
        ("slot 1 { stdll = a.so; }", "unexpected character ';'"),
    ],
)
def test_syntax_error_names_its_line(text, cause):
    with pytest.raises(ParseError, match=cause):
        conf.parse(text)


def test_pkcsstats_sums_strengths_and_skips_a_complaint():
    text = """pkcsstats: shared memory of user 'root' has wrong mode/owner
    {"host": {}, "users": [{"user": "apache", "slots": [{"slot": 1, "token-present": true, "label": "t", "mechanisms": [
      {"mechanism": "CKM_ECDSA", "strength-0": 1, "strength-128": 4, "strength-128-saturated": true}]}]}]}"""
    slot = {"slot": 1, "label": "t", "mechanisms": {"CKM_ECDSA": 5}}
    assert pkcsstats.parse(text) == {"users": [{"name": "apache", "slots": [slot]}]}
    with pytest.raises(ParseError):
        pkcsstats.parse("C_Initialize failed")


def test_httpd_dump():
    parsed = httpd_dump.parse(
        "# In file: /etc/httpd/conf.d/ssl.conf\nListen 443 https\nListen [::1]:8443\n"
        "SSLSessionCache shmcb:/run/cache(512000)\n"
        "<VirtualHost _default_:443>\n  ServerName https://Old.example.com:443\n  SSLEngine on\n</VirtualHost>\n"
        'ServerName outside\nUser: name="apache" id=48\nLoaded Modules:\n mpm_worker_module (shared)\n'
    )
    source = "/etc/httpd/conf.d/ssl.conf"
    assert [(each["address"], each["port"]) for each in parsed["listens"]] == [("*", 443), ("::1", 8443)]
    (found,) = parsed["virtual_hosts"]
    assert [found[key] for key in ("ports", "names", "tls", "file")] == [[443], ["old.example.com"], True, source]
    assert (parsed["mpm"], parsed["user"], parsed["session_cache"]) == ("worker", "apache", "shmcb:/run/cache(512000)")


def test_openssl_conf_follows_includes_and_survives_a_loop():
    included = {"/a": ["engines = found # by SUSE\n[ other ]\n.include /a"]}
    sections = openssl_conf.parse("openssl_conf = init\n[init]\n.include = /a\nlast = 1", included.__getitem__)
    assert (sections["default"], sections["init"]) == ({"openssl_conf": "init"}, {"engines": "found"})
    assert sections["other"]["last"] == "1"
