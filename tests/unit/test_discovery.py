"""Reading configuration as its server does, and what a proposal says of a key."""

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import ParseError
from ansible_collections.zlinux.crypto.plugins.module_utils._base.parsers import httpd_dump, nginx_conf, pkcsstats
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.certificates import acme_clients, importable
from ansible_collections.zlinux.crypto.plugins.module_utils._services.apache import adoptable
from ansible_collections.zlinux.crypto.plugins.module_utils._services.ihs import configuration
from ansible_collections.zlinux.crypto.plugins.plugin_utils._discovery import gains
from lab.examples import NO_HARDWARE

CARD = {"mode": "cca", "hwtype": 14, "largest_rsa": 4096}
ON_Z = {**NO_HARDWARE, "cpacf": ["ECC"], "cards": [CARD]}


@pytest.mark.parametrize(
    "code",
    [
        "local answer = {status = 200}",
        "-- it's over }\n",
        'ngx.say(#list, \'}\', "\\"{")',
        "x = [==[ ]] } ]==] --[[ {\n ]] y = a[b[1]]",
        "ssl_certificate_key /of/lua; # {\n}",
    ],
)
def test_code_in_a_lua_block_is_skipped(code):
    (server,) = nginx_conf.parse(f"server {{ set_by_lua_block $a {{{code}}}\nlisten 443; }}", "f")
    assert [(each.name, each.words) for each in server.block if each.name] == [
        ("set_by_lua_block", ["$a"]),
        ("listen", ["443"]),
    ]
    with pytest.raises(ParseError, match="ends before"):
        nginx_conf.parse(f"content_by_lua_block {{{code}", "f")


def dump_of(*lines):
    return "# In file: /absent\n" + "".join(f"# {number:3}:\n{line}\n" for number, line in enumerate(lines, 1))


@pytest.mark.parametrize(
    ("outside", "inside", "serves"),
    [
        (["Listen 8443 https", "SSLCertificateFile /a"], [], True),
        (["Listen 8443 https"], ["SSLEngine off", "SSLCertificateFile /a"], False),
        (["Listen 8443 https"], [], False),
        (["Listen 8443"], ["SSLCertificateFile /a"], False),
        (["Listen 8443"], ["Protocol https", "SSLCertificateFile /a"], True),
        (["Listen 8443", "SSLEngine on"], [], True),
    ],
)
def test_httpd_has_tls_by_its_switch_or_by_the_ports_protocol(outside, inside, serves):
    dump = dump_of(*outside, "<VirtualHost *:8443>", *(f"  {each}" for each in inside), "</VirtualHost>")
    assert (httpd_dump.parse(dump)["virtual_hosts"][0]["tls"], len(adoptable.tls_hosts(dump))) == (serves, serves)


@pytest.mark.parametrize(("name", "told"), [("Shop", "Shop:443"), ("https://shop:9443", "shop:9443")])
def test_password_program_is_told_the_server_name_with_its_port_and_the_keys_position(name, told):
    inside = [f"ServerName {name}", "SSLEngine on", "SSLCertificateFile /a", "SSLCertificateFile /b"]
    dump = dump_of("SSLPassPhraseDialog exec:/ask", "<VirtualHost *:8443>", *(f"  {each}" for each in inside))
    commands = [each["password"]["command"] for each in adoptable.tls_hosts(dump)[0]["pairs"]]
    assert commands == [["/ask", told, "RSA"], ["/ask", told, "DSA"]]


def test_whole_server_is_not_edited_while_virtual_hosts_inherit_from_it():
    whole = ["Listen 443", "Listen 8443", "SSLEngine on", "SSLCertificateFile /a"]
    hosts = adoptable.describe(dump_of(*whole, "<VirtualHost *:8443>", "  ServerName b"))["tls_hosts"]
    assert [[it["port"] for it in each["addresses"]] for each in hosts] == [[8443], [443]]
    assert "virtual hosts inherit it" in hosts[1]["lines"][0]["fixed"]


def ihs_hosts(folder, *lines):
    (folder / "httpd.conf").write_text("\n".join(lines) + "\n")
    return configuration.tls_hosts(configuration.Reader(str(folder), "").tree(str(folder / "httpd.conf")), str(folder))


def test_ihs_virtual_host_inherits_tls_and_a_label_with_blanks(tmp_path):
    whole = ["Listen 80", "Listen 443", "SSLEnable", "KeyFile /a.kdb", "SSLServerCert Shop 2026 signed"]
    plain, secure = ["<VirtualHost *:80>", "SSLDisable", "</VirtualHost>"], ["<VirtualHost *:443>", "</VirtualHost>"]
    for hosts in (ihs_hosts(tmp_path, *whole, *plain, *secure), ihs_hosts(tmp_path, *whole, *plain)):
        ((listen,), (pair,)) = [each[key] for each in hosts for key in ("addresses", "pairs")]
        assert (listen["port"], pair["key"], pair["label"]) == (443, "/a.kdb", "Shop 2026 signed")


@pytest.mark.parametrize(("words", "cause"), [("/prompt a.kdb", "entered by hand"), ("a.kdb", "with SSLServerCert")])
def test_ihs_key_that_cannot_be_exported_is_left_with_the_next_step(tmp_path, words, cause):
    (tmp_path / "a.kdb").write_text("database")
    (host,) = ihs_hosts(
        tmp_path, "<VirtualHost *:443>", "SSLEnable", "</VirtualHost>", f"KeyFile {words}", "SSLDisable"
    )
    assert cause in importable.obstacle(host["pairs"][0], host["password"])


def test_quote_in_one_tokens_label_leaves_the_others_counters_readable():
    counted = '{"mechanism": "M", "strength-0": 2}'
    slots = [
        f'{{"slot": {slot}, "label": "{label}",\n"model": "Soft", "mechanisms": [{counted}]}}'
        for slot, label in enumerate(['the "old" \\ one', "main"])
    ]
    (user,) = pkcsstats.parse(f'{{"users": [{{"user": "root", "slots": [{", ".join(slots)}]}}]}}')["users"]
    assert [(each["label"], each["mechanisms"]) for each in user["slots"]] == [
        ('the "old" \\ one', {"M": 2}),
        ("main", {"M": 2}),
    ]


def test_acme_client_is_known_by_its_own_records_also_through_a_link(tmp_path, monkeypatch):
    files = {
        "le/archive/shop/privkey1.pem": "",
        "le/renewal/shop.conf": "[renewalparams]\n",
        "le/renewal/paused.conf": "[renewalparams]\nautorenew = False\n",
        "sh/blog/blog.conf": "Le_RealKeyPath='/etc/ssl/blog.key'\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "shop.key").symlink_to("le/archive/shop/privkey1.pem")
    monkeypatch.setattr(acme_clients, "ACME_SH_SETTINGS", f"{tmp_path}/sh/*/*.conf")
    expected = {
        f"{tmp_path}/shop.key": "certbot",
        f"{tmp_path}/le/live/paused/privkey.pem": None,
        f"{tmp_path}/le/live/deleted/privkey.pem": None,
        "/var/lib/dehydrated/certs/a/privkey.pem": "dehydrated",
        "/etc/ssl/blog.key": "acme.sh",
        "/etc/ssl/acme/own.key": None,
    }
    assert {path: acme_clients.renewing(path) for path in expected} == expected


@pytest.mark.parametrize(
    ("key", "token", "host", "is_on_hardware", "said"),
    [
        ("rsa-2048", "ica", ON_Z, False, "Gain: its RSA signatures move from the CPUs to a Crypto Express card."),
        ("rsa-2048", None, ON_Z, False, "card, with a token of type ica."),
        ("rsa-2048", "soft", ON_Z, False, "none in speed, since this token signs on the CPUs"),
        ("rsa-2048", "ica", ON_Z, True, "none in speed, since a card already signs"),
        ("rsa-8192", "ica", ON_Z, False, "none in speed, since the host has no card for this key"),
        ("rsa-2048", "cca", ON_Z, False, "to a Crypto Express card, and it gets a key that cannot be copied"),
        ("ec-p256", "ica", ON_Z, True, "none in speed, since CPACF already signs"),
        ("ec-p256", "cca", ON_Z, False, "Gain: a key that cannot be copied"),
        ("ec-p256", None, None, False, "none in speed, since the host has no card"),
    ],
)
def test_gain_of_a_move_depends_on_the_key_the_token_and_the_host(key, token, host, is_on_hardware, said):
    assert said in gains.of_move(key, token, host, is_on_hardware)
