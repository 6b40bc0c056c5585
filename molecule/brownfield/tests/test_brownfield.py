"""In order: discovery, the unedited proposal, proof, hand edits, rollback, and adopting for good."""

import difflib
import re
import shutil

import pytest
import yaml

from lab import brownfield
from lab.examples import SO_PIN, USER_PIN, failure_flags, managed_files, private_keys
from lab.remote import Host, playbook
from lab.scenario import WORK, result_of

HOSTS = {server: Host(f"brownfield-{server}") for server in brownfield.ROOTS}
TOKENS = {"zlinux_tokens": {"main": {"type": "soft", "user_pin": USER_PIN, "so_pin": SO_PIN}}, "zlinux_canary_size": 0}
SITES = ["shop.example.com", "blog.example.com", "wiki.example.com", "vault.example.com", "intra.example.com-8443"]
BY_HAND = {
    "apache": r"SSLCertificateFile /etc/ssl/site/shop.crt\r\n\1SSLCertificateKeyFile /etc/ssl/site/shop.key",
    "nginx": "ssl_certificate /etc/ssl/site/shop-full.crt; ssl_certificate_key /etc/ssl/site/shop.key;",
}
testinfra_hosts = ["brownfield-apache"]
each_host = pytest.mark.parametrize("server", HOSTS)


def run(book, *words):
    return playbook(WORK, {host.name: TOKENS for host in HOSTS.values()}, f"zlinux.crypto.{book}", *words)


def proposal(server):
    return WORK / f"report/host_vars/brownfield-{server}.yml"


def shop_file(server):
    return f"{brownfield.ROOTS[server]}/sites-available/010-shop.conf"


def texts(server):
    listed = f"cd {brownfield.ROOTS[server]}; tail -n +1 sites-available/0[12]* snippets/wildcard.conf"
    return HOSTS[server].run(listed).stdout.decode("latin-1").splitlines(keepends=True)


def look():
    return {
        server: {
            "responses": brownfield.responses(host),
            "files": brownfield.files(host, server),
            "texts": texts(server),
        }
        for server, host in HOSTS.items()
    }


@pytest.fixture(scope="module")
def first():
    return look()


@pytest.fixture(scope="module")
def adopted(first):
    shutil.copytree(WORK / "report/host_vars", WORK / "host_vars", dirs_exist_ok=True)
    checked = run("site", "--check", "--diff")
    assert (checked.status, look()) == (0, first)
    assert "Strict-Transport" not in checked.output
    return run("site")


@each_host
def test_the_sites_have_something_to_lose(first, server):
    seen = first[server]["responses"]
    statuses = [seen["shop.example.com" + path].split()[1] for path in brownfield.PATHS]
    assert statuses == ["200", "403", "301", "303", "404"]
    assert "Strict-Transport-Security" in seen["shop.example.com/"]
    assert seen["shop.example.com"].count("BEGIN CERTIFICATE") == 2


@each_host
def test_discovery_tells_each_listeners_process_file_key_and_chain(server):
    result = result_of(f"brownfield-{server}")
    found = {each["name"]: each for each in result["discovery"]["listeners"]}
    assert sorted(found) == sorted([*SITES, "made.example.com"]) == sorted(each["name"] for each in result["endpoints"])
    shop, unit = found["shop.example.com"], brownfield.UNITS[server]
    assert (shop["process"], shop["unit"], shop["names"][1]) == (unit, f"{unit}.service", "www.shop.example.com")
    assert re.fullmatch(r".*/010-shop.conf:[23]", shop["config"])
    assert shop["key"].startswith("/etc/ssl/site/shop.key")
    assert [each["subject"] for each in shop["chain"]] == ["CN=shop.example.com", "CN=Issuing CA"]
    assert {"key-in-file"} <= {each["id"] for each in result["findings"] if each["subject"] == "shop.example.com"}
    assert not HOSTS[server].sh(
        "ls -d /etc/zlinux-crypto /var/lib/zlinux-crypto /run/zlinux-crypto 2>/dev/null || true"
    )


@each_host
def test_proposal_declares_the_sites_and_holds_no_secret(server):
    text = proposal(server).read_text()
    variables = yaml.safe_load(text)
    assert list(variables) == ["zlinux_certificates", f"zlinux_{server}_sites", "zlinux_endpoints"]
    assert (list(variables[f"zlinux_{server}_sites"]), list(variables["zlinux_endpoints"])) == (
        SITES,
        ["made.example.com"],
    )
    assert {each["token"] for each in variables["zlinux_certificates"].values()} == {"main"}
    assert ("macro" if server == "apache" else "not in a file") in text
    assert not re.search(f"PRIVATE|{brownfield.PASSWORD}", text + (WORK / "report/report.json").read_text())


@each_host
def test_unedited_proposal_moves_each_key_to_the_token_and_no_response_changes(first, adopted, server):
    result = adopted.host(HOSTS[server].name)
    verdicts = {each["name"]: each["verdict"] for each in result["endpoints"]}
    assert (adopted.status, verdicts.pop("made.example.com") != "token") == (0, True)
    assert (set(verdicts.values()), len(verdicts)) == ({"token"}, len(SITES) + (server == "nginx"))
    assert [each.split()[0] for each in result["changes"] if brownfield.UNITS[server] in each] == ["restart"]
    assert brownfield.responses(HOSTS[server]) == first[server]["responses"]
    # A comment has to end its line, so the rest of that line has moved to the next.
    rejoined = re.sub(r" \.\.\.\r?\n", "", "".join(texts(server))).splitlines(keepends=True)
    changed = [line for line in difflib.ndiff(first[server]["texts"], rejoined) if line[0] in "+-"]
    assert all(re.search(r"(?i)ssl_?certificate|shop\.key|include /etc/zlinux-crypto/", line) for line in changed)
    assert all(line.endswith("\r\n") for line in changed if "shop" in line)
    seen = [each["seen"] for each in result["findings"] if each["id"] == "key-file-remains"]
    assert any("/etc/ssl/site/shop.key" in each for each in seen)


def test_second_run_changes_nothing_and_a_second_discovery_proposes_no_site(adopted, tmp_path):
    before = {server: managed_files(host) for server, host in HOSTS.items()}
    assert {each["outcome"] for each in run("site").report["hosts"]} == {"unchanged"}
    again = playbook(tmp_path, {host.name: {} for host in HOSTS.values()}, "zlinux.crypto.discover")
    for server, host in HOSTS.items():
        assert managed_files(host) == before[server]
        (token,) = again.host(host.name)["discovery"]["tokens"]
        assert {"label": "shop.example.com", "key": "rsa-2048"}.items() <= token["keys"][
            -2 - (server == "nginx")
        ].items()
        assert not yaml.safe_load((again.report_folder / f"host_vars/{host.name}.yml").read_text()).keys() - {
            "zlinux_endpoints"
        }


def test_hand_edit_survives_drift_is_repaired_and_rollback_gives_back_every_byte(first, adopted):
    for server, host in HOSTS.items():
        # The include gives way to key lines that name the old files.
        rewrite = rf"s#(\s*)[Ii]nclude /etc/zlinux-crypto[^\r]*#\1{BY_HAND[server]}#"
        host.sh(f"sed -i -E -e '{rewrite}' -e '1i # by hand' {shop_file(server)}")
    assert {each["outcome"] for each in run("site", "--check").report["hosts"]} == {"drifted"}
    repaired = run("site")
    for server, host in HOSTS.items():
        assert [each.split()[0] for each in repaired.host(host.name)["changes"]] == ["reload"]
        assert (
            host.sh(f"head -n 1 {shop_file(server)}; grep -ac site/shop.key {shop_file(server)} || true")
            == "# by hand\n0"
        )
        host.sh(f"sed -i '1i # later' {shop_file(server)}")
    assert run("rollback", "--extra-vars=zlinux_rollback_to=first").status == 0
    for server, host in HOSTS.items():
        assert host.sh(f"head -n 2 {shop_file(server)}; sed -i 1,2d {shop_file(server)}") == "# later\n# by hand"
    assert look() == first


def test_sites_are_given_back_and_keys_destroyed_only_with_consent(first, adopted):
    def declare(change):
        for server in HOSTS:
            variables = yaml.safe_load(proposal(server).read_text())
            change(variables[f"zlinux_{server}_sites"], variables["zlinux_certificates"])
            (WORK / f"host_vars/brownfield-{server}.yml").write_text(yaml.safe_dump(variables))

    def with_our_ciphers(sites, _certificates):
        sites["shop.example.com"]["adopt_ciphers"] = sites["intra.example.com-8443"]["adopt_ciphers"] = True

    def retired(sites, certificates):
        sites.clear()
        for each in certificates.values():
            each["state"] = "absent"

    declare(with_our_ciphers)
    for result in run("site").report["hosts"]:
        shop = next(each for each in result["endpoints"] if each["name"] == "shop.example.com")
        assert (shop["verdict"], any("CHACHA20" in name for name in shop["suites"]["TLSv1.2"])) == ("token", True)
    declare(retired)
    waiting = run("site")
    assert (waiting.status, look()) == (0, first)
    for host in HOSTS.values():
        assert "destroy_keys in zlinux_allow" in waiting.findings(host.name)["change-pending"]["seen"]
        assert "shop.example.com" in private_keys(host, "soft")
    assert run("site", "--extra-vars={zlinux_allow: [destroy_keys]}").status == 0
    for host in HOSTS.values():
        assert (private_keys(host, "soft"), failure_flags(host)) == ([], set())
