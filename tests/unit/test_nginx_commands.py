"""nginx's section in the system's openssl.cnf, the tools that need it, and the line for a user's template."""

import pytest
from ansible.errors import AnsibleFilterError

from ansible_collections.zlinux.crypto.plugins.filter.include_line import include_line
from ansible_collections.zlinux.crypto.plugins.module_utils._base.parsers import openssl_conf
from ansible_collections.zlinux.crypto.plugins.module_utils._engine import reloading
from ansible_collections.zlinux.crypto.plugins.module_utils._hardware import openssl
from ansible_collections.zlinux.crypto.plugins.module_utils._services.nginx import own_commands
from ansible_collections.zlinux.crypto.plugins.module_utils._stack.ibmca import config as ibmca
from ansible_collections.zlinux.crypto.plugins.module_utils._system import disk
from lab.web_plans import WebHost

POLICY = (
    "openssl_conf = init\n[init]\nalg_section = evp\nproviders = list\nssl_conf = ssl\n[ssl]\nsystem_default = own\n"
)
USUAL = (
    POLICY + "[list]\ndefault = plain\nlegacy = old\n[old]\nactivate = 1\n[plain]\nactivate = 1\n[own]\nGroups = X448"
)
FIPS = POLICY + "[list]\nfips = on\nbase = on\n[on]\nactivate = 1\n[evp]\ndefault_properties = fips=yes\n"
THEIRS = "nginx = web\n" + FIPS + "[web]\nssl_conf = strict\n[strict]\nsystem_default = hard\n[hard]\nGroups = P-384\n"


class System:
    def __init__(self, folder):
        self.web, self.file = WebHost(folder), folder / "openssl.cnf"

    def converge(self, text=None, version="1.26.3", interface="provider"):
        """Returns the options of `service_config`."""
        if text is not None:
            self.file.write_text(text)
        self.web.commands = own_commands.describe(version, {"unit_config": None, "sections": {}})
        self.web.variables = {"zlinux_nginx_interface": interface}
        options = self.web.adopt("nginx", "ssl_ciphers ECDHE;")
        for each in (it for it in options["files"] if it.get("block")):
            self.file.write_text(disk.with_block(self.file.read_text(), each["content"]))
        return options

    def read_by(self, program):
        sections = openssl.sections_of(self.file.read_text())
        sections["default"]["openssl_conf"] = sections["default"].get(program, sections["default"]["openssl_conf"])
        active = openssl_conf.active_providers(sections)
        return active, openssl_conf.system_groups(sections), openssl_conf.asks_for_fips(sections)


@pytest.fixture
def system(tmp_path, monkeypatch):
    made = System(tmp_path)
    monkeypatch.setattr(openssl, "config_path", lambda: str(made.file))
    monkeypatch.setattr(own_commands, "TOOLS", {each: [f"{tmp_path}/{each}/*"] for each in own_commands.TOOLS})
    return made


@pytest.mark.parametrize(
    ("text", "for_nginx"),
    [
        (USUAL, (["default", "legacy", "pkcs11"], "X448", False)),
        (FIPS, (["fips", "base", "pkcs11"], None, True)),
        (THEIRS, (["default", "pkcs11"], "P-384", False)),
    ],
    ids=["usual", "fips", "their section"],
)
def test_nginx_alone_gets_the_token_and_keeps_what_it_had(system, text, for_nginx):
    system.file.write_text(text)
    others = system.read_by("curl")
    assert str(system.file) in system.converge()["validate"][-1]
    assert (system.read_by("nginx"), system.read_by("curl")) == (for_nginx, others)
    again = system.converge()
    assert not any(each.get("block") for each in again["files"])
    assert "sh" not in again["validate"]


def test_line_that_is_appended_later_lands_where_it_would_have(system):
    system.converge(USUAL)
    system.converge(system.file.read_text() + "Groups = P-521\n[new]\na = b\n")
    assert (system.read_by("curl")[1], system.read_by("nginx")[1]) == ("P-521", "P-521")


@pytest.mark.parametrize("is_nginx_first", [False, True])
def test_system_wide_ibmca_and_nginxs_section_settle_in_one_run(system, is_nginx_first):
    def run():
        others = openssl.sections_of(ibmca.with_block(system.file.read_text(), None))
        block = ibmca.fragment(others, ibmca.Choice("provider", "/ibmca.so", ["RSA"]))
        system.file.write_text(ibmca.with_block(system.file.read_text(), block))
        system.converge()
        return system.file.read_text()

    system.converge(USUAL) if is_nginx_first else system.file.write_text(USUAL)
    assert run() == run()
    assert system.read_by("nginx")[0] == ["default", "legacy", "ibmca", "pkcs11"]


def test_engine_gets_its_pin_from_a_file_that_the_key_line_names(system):
    options = system.converge(USUAL, interface="engine")
    (ours,) = (each["content"] for each in options["files"] if each["path"].endswith("sites/shop.conf"))
    assert '?pin-source=file:/etc/zlinux-crypto/nginx/pin";' in ours
    assert {"path": "/etc/zlinux-crypto/nginx/pin", "format": "plain"} in options["tokens"][0]["pin_files"]
    assert "PIN" not in system.file.read_text()


def test_section_goes_with_the_last_key_in_a_token(system):
    system.converge(USUAL + "\n")
    system.web.commands = own_commands.describe("1.26.3", {"unit_config": None, "sections": {}})
    (block,) = (each for each in system.web.adopt("nginx", certificate=None)["files"] if each.get("block"))
    assert disk.with_block(system.file.read_text(), block["content"]) == USUAL + "\n"


@pytest.mark.parametrize(
    ("tool", "text", "breaks"),
    [
        ("certbot", "[renewalparams]\nauthenticator = nginx\n", True),
        ("certbot", "renew_hook = nginx -c /etc/a.conf -s reload\n", True),
        ("certbot", "authenticator = webroot\nrenew_hook = systemctl reload nginx\n", False),
        ("logrotate", "postrotate\n  /usr/sbin/nginx -s reopen\nendscript\n", True),
        ("logrotate", "# nginx -s reopen\n invoke-rc.d nginx rotate\n", False),
        ("cron", "@daily root nginx -qt && echo fine\n", True),
    ],
)
def test_older_nginx_needs_consent_and_names_each_tool_that_runs_it(system, tmp_path, tool, text, breaks):
    (tmp_path / tool).mkdir()
    (tmp_path / tool / "own").write_text(text)
    options = system.converge(USUAL, version="1.25.1")
    assert (options["needs"], system.file.read_text()) == (["break_nginx_commands"], USUAL)
    assert (f"{tool} ({tmp_path}/{tool}/own)" in options["consequence"]) is breaks


def test_no_consent_is_needed_where_nothing_more_breaks(system):
    assert "needs" not in system.converge(USUAL, version="1.25.2")
    system.web.commands = own_commands.describe("1.22.1", {"unit_config": None, "sections": {}})
    assert "needs" not in system.web.own("nginx", "server { listen 80 default_server; server_name _; }")
    assert "needs" in system.web.own("nginx", "server { listen 80; server_name wiki; }")
    system.web.server["route"] = "PKCS#11 provider"
    assert "needs" not in system.converge(version="1.22.1")


@pytest.mark.parametrize(("added", "needs_restart"), [("default::nginx = init\n# why\n", False), ("a = b\n", True)])
def test_only_a_setting_that_the_server_has_read_needs_a_restart(tmp_path, added, needs_restart):
    (tmp_path / "openssl.cnf").write_text(POLICY)
    files = {f"{tmp_path}/openssl.cnf": disk.FileState((POLICY + added).encode())}
    assert bool(reloading.of_the_process(files, files, {"tokens": [], "files": []})) is needs_restart


def test_filter_gives_each_servers_line():
    assert include_line("shop.example.com", "apache") == "Include /etc/zlinux-crypto/apache/sites/shop.example.com.conf"
    assert include_line("shop", "nginx") == "include /etc/zlinux-crypto/nginx/sites/shop.conf;"


@pytest.mark.parametrize("given", [("shop",), ("shop", "httpd"), ("a; root /", "nginx"), ("../a", "ihs"), ("", "ihs")])
def test_filter_refuses_what_is_no_site_or_server(given):
    with pytest.raises(AnsibleFilterError, match=r"needs one of|not the name of a site"):
        include_line(*given)
