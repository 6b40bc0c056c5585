"""nginx's configuration as people write it, and what our sites must not take from it."""

import re

import jinja2
import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._services.nginx import server
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from lab import CHECKOUT
from lab.examples import NO_HARDWARE, openssl_groups, web_host
from lab.steps import inventory_for
from lab.web_plans import COMMANDS

MAIN = "user web web;\nevents {}\nhttp {\n  %s\n  include conf.d/*.conf;\n  %s\n}\n"
THEIRS = "server {\n  listen 443 ssl;\n  server_name a.example.com b.example.com;\n}\n"


@pytest.fixture
def read(tmp_path):
    def with_files(before="", after="", main=MAIN, **included):
        (tmp_path / "conf.d").mkdir(exist_ok=True)
        (tmp_path / "nginx.conf").write_text(main % (before, after))
        for name, text in included.items():
            (tmp_path / f"conf.d/{name}.conf").write_bytes(text.encode("latin-1"))
        return server.read(str(tmp_path / "nginx.conf"), [f"{tmp_path}/sites-enabled", f"{tmp_path}/conf.d"], "nobody")

    return with_files


def plan(found, version="1.26.3", start=("/usr/sbin/nginx",), variables=(), kind="soft", **site):
    declared = web_host(zlinux_nginx_sites={"shop": {"certificate": "www", **site}}, **dict(variables))
    token = {"library": "/lib/p11.so", "type": kind, "group": "pkcs11"}
    key = {"spec": "rsa-2048", "location": "pkcs11:", "exact_location": "pkcs11:", "token": token}
    held = {"state": "installed", "pem": "PEM", "path": "/www.crt", "key": key}
    state = {"version": version, "start": start, "ipv6": True, "sites": [], "command": "nginx", "unit": "nginx.service"}
    state.update(adopted={}, route=None, folders=["conf.d"], commands=COMMANDS)
    state["openssl"] = {"pkcs11_engine": True, "pkcs11_provider": False, "version": "3.0.13"}
    state["openssl"]["groups"] = openssl_groups()
    host = {"certificates": {"www": held}, "ibmca": None, "offload": NO_HARDWARE}
    return inventory_for(declared).services["nginx"].plan({**found, **state}, host)


@pytest.mark.parametrize(
    "text",
    [
        THEIRS.replace("\n", "\r\n"),
        "server{listen 443 ssl;server_name a.example.com B.example.com;}",
        "# caf\xe9 { listen 1;\nserver { # }\n listen\t'0.0.0.0:443'\n ssl;"
        ' server_name "a.example.com" b.example.com ; }',
        'server { listen 443; ssl on; server_name a.example.com; server_name b.example.com; set $x "};#${y}"; }',
        "server { listen 443 ssl; listen 443 quic; listen unix:/s; server_name a.example.com b.example.com;"
        ' location ~ "^/a{2}" { return 200 ${host}#x; } }',
    ],
)
def test_server_is_read_however_it_is_written(read, text):
    (found,) = read(theirs=text)["virtual_hosts"]
    assert (found["address"], found["port"], found["tls"]) == ("*", 443, True)
    assert found["names"] == ["a.example.com", "b.example.com"]


def test_our_file_is_left_out_and_checked_in_its_place(read, tmp_path):
    found = read(a=THEIRS, zz="server {}", **{"zlinux-crypto": "not { valid"})
    assert [(each["port"], each["before_ours"]) for each in found["virtual_hosts"]] == [(443, True), (80, False)]
    assert found["virtual_hosts"][0]["file"] == f"{tmp_path}/conf.d/a.conf:1"
    assert (found["user"], found["config"]) == ("web", f"{tmp_path}/conf.d/zlinux-crypto.conf")
    (edit,) = plan({**found, "virtual_hosts": []})["options"]["main_config"]["edits"]
    assert (tmp_path / "nginx.conf").read_text()[edit["start"] : edit["end"]] == "include conf.d/*.conf;"
    assert edit["lines"] == [f'include "{tmp_path}/conf.d/{name}.conf";' for name in ("a", "zlinux-crypto", "zz")]


def test_site_of_our_own_needs_a_folder_that_is_included(read):
    with pytest.raises(InputError, match=r"does not include .*conf\.d/\*\.conf"):
        plan(read(main="http { %s%s }"))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a": "server { listen 443;"}, r"a\.conf ends before"),
        ({"a": "server {}\n}"}, r"a\.conf:2 closes a block"),
        ({"a": "include conf.d/a.conf;"}, "include one another"),
    ],
)
def test_configuration_that_cannot_be_followed_is_refused_with_its_place(read, files, cause):
    with pytest.raises(HostError, match=cause):
        read(**files)


@pytest.mark.parametrize(
    ("written", "site", "cause"),
    [
        ({"before": THEIRS}, {"server_name": "B.example.com"}, "already serves b.example.com on port 443"),
        ({"before": "server { listen 443; }"}, {}, "already serves plain HTTP"),
        ({"after": THEIRS}, {}, "would no longer be the default"),
        ({"before": THEIRS}, {"address": "10.0.0.1"}, "would lose its requests to 10.0.0.1:443"),
    ],
)
def test_site_that_would_take_another_servers_requests_is_refused(read, written, site, cause):
    with pytest.raises(InputError, match=rf"zlinux_nginx_sites.shop: the server at .*nginx.conf:\d+ {cause}"):
        plan(read(**written), **site)


def test_site_listens_on_the_families_that_the_port_has(read):
    assert plan(read())["sites"][0]["listens"] == ["*", "[::]"]
    assert plan(read(after=THEIRS.replace("ssl", "ssl default_server")))["sites"][0]["listens"] == ["*"]


@pytest.mark.parametrize(
    ("start", "main", "expected"),
    [
        (["/usr/sbin/nginx"], "", '/usr/sbin/nginx -g "daemon off;"'),
        (
            ["nginx", "-g", "daemon on; master_process on;", "-c", "/a b"],
            "",
            'nginx -g "daemon off; master_process on;" -c "/a b"',
        ),
        (["nginx"], "daemon off;", "nginx"),
    ],
)
def test_units_own_command_is_kept_in_the_foreground(read, start, main, expected):
    assert plan(read(main=main + MAIN), start=start)["start"] == expected


def test_what_nginx_could_not_do_is_refused(read):
    with pytest.raises(InputError, match="Remove `daemon on` from"):
        plan(read(main="daemon on;" + MAIN))
    assert plan(read(), version="1.14.1")["sites"][0]["tls13_suites"] is None
    with pytest.raises(InputError, match=r"cannot choose its TLS 1\.3 suites"):
        plan(read(), version="1.14.1", variables={"zlinux_cipher_policy": ["TLS_AES_256_GCM_SHA384"]})


@pytest.mark.parametrize("kind", ["soft", "softhsm"])
def test_check_loads_softhsm_first_as_the_unit_does_where_it_would_crash_at_its_end(read, kind):
    check = plan(read(""), kind=kind)["options"]["validate"]
    assert ("LD_PRELOAD=/lib/p11.so" in " ".join(check)) is (kind == "softhsm")


@pytest.mark.parametrize(
    ("directives", "block", "curves"),
    [
        ([], "# ssl_ecdh_curve X448;", "?X25519MLKEM768/?X25519:prime256v1:secp384r1"),
        (["ssl_ecdh_curve X448;"], "", "X448"),
        ([], "ssl_ecdh_curve {{ 'X448' if site.port }};", "X448"),
    ],
)
def test_own_line_of_groups_takes_the_place_of_ours(read, directives, block, curves):
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(CHECKOUT / "roles/nginx/templates"), trim_blocks=True
    )
    template = environment.from_string(f"{{% extends 'nginx.conf.j2' %}}{{% block site %}}{block}{{% endblock %}}")
    unset = dict.fromkeys(("zlinux_nginx_session_cache", "zlinux_nginx_session_timeout"))
    text = template.render(plan=plan(read({}), directives=directives), **unset)
    assert re.findall(r"(?m)^\s*ssl_ecdh_curve (\S+);", text) == [curves]
