"""Edits of other people's files, their undo beside later edits, and the proposal's text."""

import random

import pytest
import yaml
from ansible.parsing.dataloader import DataLoader

from ansible_collections.zlinux.crypto.plugins.module_utils._base import merging
from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._base.name_matching import find
from ansible_collections.zlinux.crypto.plugins.module_utils._base.parsers import httpd_conf
from ansible_collections.zlinux.crypto.plugins.module_utils._engine import foreign_files, reloading
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import key_uris
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import registry
from ansible_collections.zlinux.crypto.plugins.module_utils._services.nginx import server
from ansible_collections.zlinux.crypto.plugins.plugin_utils._discovery import proposal, writing
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._services import adoption, host_choice
from lab.examples import web_host
from lab.steps import inventory_for
from lab.web_plans import keep_site_files_in, write_site_files

SITE = {
    "name": "shop",
    "address": None,
    "port": 443,
    "server_name": "shop",
    "include_only": False,
    "adopt_ciphers": False,
}
OURS = {
    "ssl_certificate": ['ssl_certificate "/etc/zlinux-crypto/a.crt";', 'ssl_certificate "/etc/zlinux-crypto/b.crt";'],
    "ssl_certificate_key": ['ssl_certificate_key "engine:pkcs11:a";', 'ssl_certificate_key "engine:pkcs11:b";'],
    "ssl_ciphers": ["ssl_ciphers OURS;"],
}
PARTS = ["listen 443 ssl;", "server_name shop;", "location / { ssl_ciphers X; }", "add_header A 'ssl_certificate x;';"]
OPTIONAL = ["ssl_certificate a.crt;", "ssl_certificate_key\n 'a.key' ;", "ssl_ciphers HIGH;", "include empty;"]
BLANKS = [" ", "\n", "\n\t", "\n\n    ", "  # caf\udce9 ;\n  ", "", " \n"]


class Config:
    def __init__(self, folder, text):
        self.path, self.adopted = folder / "nginx.conf", {}
        (folder / "empty").touch()
        self.path.write_bytes(text.encode("utf-8", "surrogateescape"))

    def read(self):
        return {**server.read(str(self.path), ["/none"], "nobody"), "adopted": self.adopted}

    def converge(self, *wanted):
        found = self.read()
        wishes = [adoption.Wish(site, host_choice.require("v", site, found), lines, lines) for site, lines in wanted]
        files, edits, self.adopted, _awaited = adoption.plan("nginx", "v", wishes, found)
        write_site_files(files)
        for text in foreign_files.edited(edits).values():
            self.path.write_bytes(text.encode("utf-8", "surrogateescape"))
        return edits


@pytest.mark.parametrize("seed", range(5))
def test_any_layout_is_adopted_once_and_given_back_byte_for_byte(tmp_path, monkeypatch, seed):
    keep_site_files_in(tmp_path, monkeypatch)
    chance = random.Random(seed)
    for _trial in range(100):
        parts = [*PARTS, *chance.sample(OPTIONAL, chance.randint(0, 4))]
        chance.shuffle(parts)
        body = "".join(chance.choice(BLANKS) + part for part in [*parts, "}"])
        config = Config(tmp_path, f"http {{\nserver {{{body}}}".replace("\n", chance.choice(["\n", "\r\n"])))
        first = config.path.read_bytes()
        fewer = {kind: texts[:1] for kind, texts in OURS.items() if kind != "ssl_ciphers"}
        for lines in (fewer, OURS, fewer):
            assert config.converge((SITE, lines))
            assert not config.converge((SITE, lines))
            found = config.read()["tls_hosts"][0]["lines"]
            found = [each for each in found if not each["text"].startswith("#")]
            assert {kind: [each["text"] for each in found if each["kind"] == kind] for kind in lines} == lines
        ours = config.path.read_bytes()
        assert merging.carried_over(ours, first, b"# new\n" + ours) == b"# new\n" + first
        config.converge()
        assert (config.path.read_bytes(), config.adopted) == (first, {})


def test_file_that_changes_while_it_is_read_or_cannot_be_replaced_is_left_alone(tmp_path):
    config = Config(tmp_path, "http { server { listen 443 ssl; server_name shop; } }")
    found = config.read()
    edits = adoption.plan("nginx", "v", [adoption.Wish(SITE, found["tls_hosts"][0], OURS, OURS)], found).edits
    config.path.write_text("# new\n" + config.path.read_text())
    with pytest.raises(HostError, match="was changed while this run read it"):
        foreign_files.edited(edits)
    (tmp_path / "twin").hardlink_to(config.path)
    with pytest.raises(
        InputError, match=r"(?s)nginx.conf:2 cannot be edited.*another hard link.*\n    include \S+/sites/shop.conf;"
    ):
        config.converge((SITE, OURS))


@pytest.mark.parametrize("key", ["data:SECRET", "engine:pkcs11:pkcs11:object=a?pin-value=SECRET"])
def test_key_or_pin_in_the_configuration_itself_is_never_returned(tmp_path, key):
    config = Config(tmp_path, f'http {{ server {{ listen 1 ssl; ssl_certificate c; ssl_certificate_key "{key}"; }} }}')
    assert "SECRET" not in str(config.read())


@pytest.mark.parametrize(
    ("site", "line"),
    [
        ({"server_name": "a.example.com"}, 2),
        ({"server_name": "b.example.com"}, 3),
        ({"server_name": "c.example.com"}, 2),
        ({"server_name": None}, 3),
        ({"server_name": None, "address": "10.0.0.1"}, 4),
        ({"server_name": "a.example.com", "address": "10.0.0.1"}, None),
        ({"server_name": "example.org"}, None),
    ],
)
def test_site_is_the_virtual_host_that_a_client_would_reach(tmp_path, site, line):
    servers = [
        "443 ssl; server_name *.example.com",
        "443 default_server; server_name b.example.com",
        "10.0.0.1:443 ssl",
    ]
    hosts = Config(tmp_path, "http {" + "".join(f"\nserver {{ listen {each}; }}" for each in servers) + "}").read()
    found = find({**SITE, **site}, hosts["tls_hosts"])
    assert (found and found["place"]) == (line and f"{tmp_path}/nginx.conf:{line}")


def test_httpds_lines_are_found_with_their_text_however_they_are_written():
    text = "\ufeffListen 1\r\n# gone \\\r\nSSLEngine off\r\n"
    text += '\tSSLcertificateFILE \\\r\n  "a \\"b\\".crt"  \r\n<Location "/a b">'
    found = list(httpd_conf.lines(text, "f"))
    assert [(each.name, each.words, each.line) for each in found] == [
        ("listen", ["1"], 1),
        ("sslcertificatefile", ['a "b".crt'], 5),
        ("<location", ["/a b"], 6),
    ]
    assert all(text[each.start :].startswith(each.text) and each.text == each.text.strip() for each in found)


@pytest.mark.parametrize(
    ("edited", "expected"),
    [
        ("a ours1 ours2 b new", "a theirs b new"),
        ("a ours1 new ours2 b", "a theirs new b"),
        ("ours1 ours2", "theirs"),
        ("a ours1 rewritten b", None),
        ("a b", None),
    ],
)
def test_undo_keeps_later_edits_unless_they_touch_our_lines(edited, expected):
    def lines(words):
        return words and "".join(each + "\n" for each in words.split()).encode()

    assert merging.carried_over(lines("a ours1 ours2 b"), lines("a theirs b"), lines(edited)) == lines(expected)


def test_undo_goes_past_lines_that_replaced_ours_and_that_a_later_run_overwrote():
    ours, original, edited, later = (
        "".join(f"{each}\n" for each in text.split()).encode()
        for text in ("a include place b", "a theirs b", "a cert key new place b", "a include new place b")
    )
    again = merging.with_ours_again(ours, original, edited, later)
    assert merging.carried_over(ours, original, again).split() == [b"a", b"theirs", b"new", b"b"]


def test_keys_id_is_replaced_in_a_directive_and_in_a_pointer_file_and_no_other_key_is():
    uri = "pkcs11:token=main;object=www;type=private"
    old, new, other = key_uris.exact(uri, b"\1\xab"), key_uris.exact(uri, b"\2"), uri.replace("www", "www2")
    assert (old, key_uris.exact(uri, None)) == ("pkcs11:token=main;type=private;id=%01%AB", uri)
    assert key_uris.replaced(f'"{old}" {uri} {other} {old}%02', [uri, old], new) == f'"{new}" {new} {other} {old}%02'
    assert key_uris.replaced(key_uris.pointer(old), [uri, old], new) == key_uris.pointer(new)


def entry(**changes):
    files = ["/ours.conf", "/our/openssl.cnf", "/etc/systemd/system/u.service.d/zlinux-crypto.conf", "/pin", "/users"]
    return {
        "unit": "u.service",
        "traits": {**registry.PLAIN, "role": "r", "reloads": True},
        "files": files,
        "others": {"user": {"files": ["/users"]}},
        "tokens": [{"id": "t", "pin_files": [{"path": "/pin"}]}],
        "interface": "engine",
        "endpoints": [{"host": "localhost", "port": 443}],
        **changes,
    }


def test_only_what_new_workers_read_is_taken_up_by_a_reload():
    assert [path for path in [*entry()["files"], "/mpm.conf"] if reloading.takes_up([path], entry(), entry())] == [
        "/ours.conf"
    ]
    assert reloading.takes_up([], entry(), entry(endpoints=[{"host": "10.0.0.1", "port": 8443}]))
    for after in (
        entry(tokens=[]),
        entry(traits=registry.PLAIN),
        entry(endpoints=[{"host": "::1", "port": 443}]),
        None,
    ):
        assert not reloading.takes_up([], entry(), after)


@pytest.mark.parametrize(
    ("role", "site", "cause"),
    [
        ("apache", {}, "missing required arguments: certificate"),
        ("apache", {"adopt": True, "proxy": "http://a/", "directives": "x"}, "cannot have proxy or directives"),
        ("apache", {"certificate": "www", "adopt_ciphers": True}, "adopt_ciphers is for"),
        ("apache", {"certificate": "www", "directives": "</virtualhost>\nUser root"}, "cannot open or close"),
        ("nginx", {"certificate": "www", "directives": ["} server { listen 1;"]}, "directives:1 closes a block"),
        ("nginx", {"certificate": "www", "directives": [{"add_header a": "b;"}]}, "in quotes"),
        ("nginx", {"certificate": "www", "second_certificate": "rsa"}, "both of its certificates have RSA keys"),
        ("ihs", {"certificate": "old"}, "the certificate 'old' has `state: absent`"),
    ],
)
def test_mistake_in_a_site_is_named(role, site, cause):
    declared = {**web_host(), "zlinux_apache_sites": None, f"zlinux_{role}_sites": {"shop": site}}
    declared["zlinux_certificates"].update(rsa={"key": "rsa-2048", "names": ["a"]}, old={"state": "absent"})
    with pytest.raises(InputError, match=f"zlinux_{role}_sites.shop: .*{cause}"):
        inventory_for(declared).roles()


@pytest.mark.parametrize(
    ("sites", "calls"), [(None, []), ({}, ["managed_info"]), ({"a": {"state": "absent"}}, ["managed_info"])]
)
def test_host_that_never_had_sites_is_neither_read_nor_given_a_server(sites, calls):
    steps = inventory_for({"zlinux_apache_sites": sites}).services["apache"].steps([])
    assert [each.name for each in next(steps)] == calls
    with pytest.raises(StopIteration):
        steps.send([{"roles": ["nginx"]}] * len(calls))


def test_key_that_another_certificate_keeps_is_not_retired():
    declared = web_host()
    declared["zlinux_certificates"]["old"] = {"state": "absent", "token": "main", "label": "www"}
    with pytest.raises(InputError, match=r"zlinux_certificates\.old: its key is also that of www"):
        inventory_for(declared).roles()


@pytest.mark.parametrize(
    "text", ["{{ lookup('pipe', 'id') }}", "no", "1.10", "a: b #c", "/caf\xe9 \U0001f511", "a\nb: c", "'\"\\"]
)
def test_text_from_the_host_stays_text_in_the_proposal(text):
    tagged = type("Tagged", (str,), {})  # as Ansible hands text over
    proposed = proposal.Proposal("main", {"zlinux_endpoints": {"443": proposal.Entry({"host": tagged(text)}, [text])}})
    written = writing.text(text, proposed)
    assert DataLoader().load(written) == {"zlinux_endpoints": {"443": {"host": text}}}
    if "{" in text:
        assert "host: !unsafe" in written
    else:
        assert yaml.safe_load(written)["zlinux_endpoints"]["443"]["host"] == text
