"""Inventories and configuration files as people write and save them: the same result, or the cause by name."""

import codecs
import re

import pytest
import yaml

from ansible_collections.zlinux.crypto.plugins.module_utils._base.parsers import httpd_dump, openssl_conf
from ansible_collections.zlinux.crypto.plugins.module_utils._stack.zcrypt import settings
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from lab import CHECKOUT
from lab.inventories import hosts_of, resolve

INVENTORY = """
zlinux_tokens:
  main: {type: ica, slot: 1, prove_pin: false, user_pin: "12345678", so_pin: "{{ vault_so_pin }}"}
zlinux_certificates:
  www: {token: main, key: rsa-3072, days: 90, names: [shop.example.com, www.example.com]}
zlinux_cipher_policy: intermediate
zlinux_tls_protocols: [TLSv1.2, TLSv1.3]
zlinux_allow: [restart_services, change_mpm]
zlinux_zcrypt_domain: 5
zlinux_zcrypt_poll_thread: true
zlinux_zcrypt_cards: {"0a": offline}
zlinux_dasd_aliases: [0.0.71fa-0.0.71fd]
zlinux_qeth_devices:
  hsi0: {buffer_count: 128, mtu: 8192}
zlinux_apache_sites:
  shop: {port: 8443, certificate: www, proxy: "http://app1:9080/", expect: hardware}
zlinux_endpoints:
zlinux_zcrypt_device_group:
"""
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "trailing blanks, no last line end": lambda text: text.replace("\n", "  \n").rstrip().encode(),
    "wider indentation": lambda text: re.sub(r"(?m)^ +", lambda blanks: blanks.group() * 2, text).encode(),
}


def with_change(old, new):
    assert old in INVENTORY
    return resolve(yaml.safe_load(INVENTORY.replace(old, new)))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("type: ica", "type: ICA"),
        ("rsa-3072", '" RSA-3072 "'),
        ("expect: hardware", "expect: Hardware"),
        ("intermediate", "Intermediate"),
        ("TLSv1.2, TLSv1.3", "tlsv1.2, TLSV1.3"),
        ("shop.example.com", "Shop.Example.COM"),
        ("shop.example.com", '" shop.example.com "'),
        ("[shop.example.com, www.example.com]", '"shop.example.com, www.example.com"'),
        ("www.example.com]", 'www.example.com, ""]'),
        ("token: main", 'token: "main "'),
        ("certificate: www", 'certificate: " www"'),
        ('"http://app1:9080/"', '"http://app1:9080/ "'),
        ("port: 8443", 'port: "8443"'),
        ("port: 8443", 'port: " 8443 "'),
        ("port: 8443", "port: 8443.0"),
        ("port: 8443", 'port: 8443, address: " ", document_root: '),
        ("days: 90", 'days: "90"'),
        ("slot: 1", 'slot: "1"'),
        ("prove_pin: false", 'prove_pin: "No"'),
        ("domain: 5", 'domain: "5"'),
        ("domain: 5", "domain: 0x05"),
        ("poll_thread: true", 'poll_thread: "Yes"'),
        ("0.0.71fa-0.0.71fd", "0.0.71FA-0.0.71FD"),
        ("mtu: 8192", 'mtu: "8192"'),
        ("device_group:", 'device_group: ""'),
        ("zlinux_endpoints:", "zlinux_endpoints: {}"),
    ],
)
def test_ordinary_variant_gives_the_same_result(old, new):
    assert with_change(old, new) == with_change(old, old)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"12345678"', "01234567", "Put it in quotes"),
        ("port: 8443", "port: 84.43", "port"),
        ("port: 8443", "port: yes", "port must be a number"),
        ("port: 8443", "Port: 8443", "Did you mean port?"),
        ("certificate: www", "certificate: WWW", "no certificate 'WWW'"),
        ("certificate: www", "certificate: ", "missing required arguments: certificate"),
        ("shop.example.com,", "10.1,", "names must be text.*Put it in quotes"),
        ("shop.example.com,", "no,", "names must be text.*Put it in quotes"),
        ('"0a"', "10", "quotes"),
        ("0.0.71fa-0.0.71fd", "0150", "read a bus id as the number 104"),
        ("zlinux_endpoints:", "zlinux_endpoints: []", "zlinux_endpoints must be a dictionary"),
        ("change_mpm]", "Change_MPM]", "zlinux_allow lists 'Change_MPM'"),
        ('"12345678"', '"1234567 "', "a blank at one end"),
    ],
)
def test_ambiguous_variant_is_refused_with_its_cause(old, new, cause):
    with pytest.raises(InputError, match=cause):
        with_change(old, new)


def test_card_is_understood_in_capitals():
    assert settings.parse(with_change('"0a": offline', '"0A": Offline')["zcrypt"]).online == {"0a": False}


def test_secret_and_label_keep_their_blanks_and_case():
    assert with_change('"12345678"', '"aB 12"')["tokens"][0]["user_pin"] == "aB 12"
    assert with_change("slot: 1", "label: Main Token")["tokens"][0]["label"] == "Main Token"


@pytest.mark.parametrize("example", ["ibm-z", pytest.param("websphere-paper/three-tier", marks=pytest.mark.slow)])
def test_example_inventory_however_it_is_saved(tmp_path, example):
    """Each file in another form, through Ansible's own loader."""
    source = CHECKOUT / "inventories" / example
    forms = list(SAVED.values())
    for number, path in enumerate(sorted(source.rglob("*.yml"))):
        copy = tmp_path / path.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(forms[number % len(forms)](path.read_text()))
    expected = {name: resolve(variables) for name, variables in hosts_of(source / "hosts.yml").items()}
    assert all(host["roles"] for host in expected.values())
    assert {name: resolve(variables) for name, variables in hosts_of(tmp_path / "hosts.yml").items()} == expected


OPENSSL = "openssl_conf = init\n[init]\nproviders = \\\nlist\n[list]\ndefault = usual\n"


@pytest.mark.parametrize(
    "text",
    [
        OPENSSL.replace("\n", "\r\n"),
        "\ufeff" + OPENSSL,
        OPENSSL.replace(" = ", "\t=\t").replace("[init]", "  [ init ]  # caf\udce9"),
        OPENSSL.replace("usual", '"usual"').replace("= init", "= 'init'").rstrip(),
    ],
)
def test_openssl_cnf_however_it_is_saved(text):
    sections = {"default": {"openssl_conf": "init"}, "init": {"providers": "list"}, "list": {"default": "usual"}}
    assert openssl_conf.parse(text, lambda _path: []) == sections


HTTPD = "Listen 8443 https\n<VirtualHost *:8443>\n  ServerName shop.example.com\n  SSLEngine on\n</VirtualHost>\n"


@pytest.mark.parametrize(
    "text",
    [
        HTTPD.upper(),
        HTTPD.replace(" ", "\t").replace("\n", " \r\n"),
        re.sub(r"(\S*8443|shop\.example\.com)", r'"\1"', HTTPD),
        re.sub(r"(\S*8443|shop\.example\.com)", r"'\1'", HTTPD),
    ],
)
def test_httpd_directives_however_they_are_typed(text):
    assert httpd_dump.parse(text) == httpd_dump.parse(HTTPD)


def test_httpd_engine_that_is_off_in_quotes_is_off():
    assert httpd_dump.parse(HTTPD.replace(" on", ' "Off"'))["virtual_hosts"][0]["tls"] is False
