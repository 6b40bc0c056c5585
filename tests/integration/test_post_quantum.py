"""Key exchange groups on real servers, and what independent scanners make of our sites."""

import json
import subprocess

import pytest

from lab import hosts, stand_ins, toolboxes
from lab.authority import Authority, key_pem, new_key, pem
from lab.podman import podman
from lab.runs import by_modules, by_playbook

pytestmark = pytest.mark.slow

NAME = "shop.example.com"
PORTS = {"apache": 443, "nginx": 8443}
USUAL = ["X25519MLKEM768", "x25519", "secp256r1", "secp384r1"]
TESTSSL_PROTOCOLS = {"TLS1_3": "TLSv1.3", "TLS1_2": "TLSv1.2", "TLS1_1": "TLSv1.1", "TLS1": "TLSv1", "SSLv3": "SSLv3"}
PIDS = "systemctl show --value --property=MainPID apache2 nginx"
POLICY = "/etc/crypto-policies/back-ends/opensslcnf.config"


@pytest.fixture(scope="module")
def server(start_host):
    host = start_host("host", "debian13-judge", [f"--publish=127.0.0.1::{port}" for port in PORTS.values()])
    # Both want port 80.
    host.sh("rm /etc/nginx/sites-enabled/default; systemctl reset-failed; systemctl restart nginx apache2")
    return host


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder, authority, key = tmp_path_factory.mktemp("work"), Authority(strict=True), new_key("ec-p256")
    (folder / "ca.pem").write_text(pem(authority.certificate))
    (folder / "www.key").write_text(key_pem(key))
    (folder / "www.crt").write_text(pem(authority.issue(key.public_key(), NAME, days=80)))
    return folder


def both_servers(work, **variables):
    return {
        "zlinux_certificates": {
            "www": {"import_key": f"{work}/www.key", "certificate": f"{work}/www.crt", "names": [NAME]}
        },
        **{
            f"zlinux_{role}_sites": {role: {"certificate": "www", "port": port, "server_name": NAME}}
            for role, port in PORTS.items()
        },
        **variables,
    }


def converged(server, work, declared, book="verify"):
    """The endpoints as that playbook reports them. Before `verify`, the modules of `site` run alone."""
    if book == "verify":
        by_modules(server, work, "site", declared)
    return {each["name"]: each for each in by_playbook(server, work, book, declared)["endpoints"]}


def exchange(endpoints):
    return {name: (each["groups"], each["hybrid"], each["held_back_by"]) for name, each in endpoints.items()}


@pytest.mark.parametrize("profile", ["intermediate", "modern"])
def test_sslyze_passes_our_sites(server, work, profile):
    endpoints = converged(server, work, both_servers(work, zlinux_cipher_policy=profile))
    assert exchange(endpoints) == dict.fromkeys(PORTS, (USUAL, "preferred", []))
    targets = [podman("port", hosts.container(server.name), str(port)).strip() for port in PORTS.values()]
    options = [f"--mozilla_config={profile}", f"--sni={NAME}", f"--certinfo_ca_file={work}/ca.pem"]
    command = [toolboxes.ensure("sslyze") / "bin/sslyze", *options, *targets]
    done = subprocess.run(command, env=toolboxes.environment("sslyze"), capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout.count("OK - Compliant")) == (0, 2), done.stdout[-2500:] + done.stderr


def test_testssl_agrees_with_the_probe(server, work):
    endpoints = converged(server, work, both_servers(work))
    judge = "testssl --quiet --nodns none --ip 127.0.0.1 --protocols --fs --each-cipher --overwrite"
    server.sh("".join(f"{judge} --jsonfile /tmp/{port}.json {NAME}:{port} & " for port in PORTS.values()) + "wait")
    for role, port in PORTS.items():
        ours = endpoints[role]
        said = {each["id"]: each["finding"] for each in json.loads(server.sh(f"cat /tmp/{port}.json"))}
        protocols = [name for key, name in TESTSSL_PROTOCOLS.items() if said[key].startswith("offered")]
        suites = {text.split()[-1] for key, text in said.items() if key.startswith("cipher_x")}
        curves = said["FS_ECDHE_curves"].lower().replace("prime256v1", "secp256r1").split()
        assert protocols == ours["protocols"]
        assert suites == {name for names in ours["suites"].values() for name in names}
        assert {*curves, *said["FS_KEMs"].split()} == set(ours["groups"])


def test_check_mode_predicts_the_groups_before_openssl_is_installed(start_host, work):
    bare = start_host("bare", "debian13")
    assert bare.run("command -v openssl").returncode == 1
    run = bare.site(work, both_servers(work), "--check", "--diff")
    assert (run.status, run.output.count("?X25519MLKEM768/?X25519:prime256v1:secp384r1")) == (0, 2)


def test_own_list_takes_only_a_reload_and_serves_an_ec_key_in_tls_1_2(server, work):
    by_modules(server, work, "site", both_servers(work))
    before = server.sh(PIDS)
    endpoints = converged(server, work, both_servers(work, zlinux_tls_groups="P-384:X25519"), "site")
    assert exchange(endpoints) == dict.fromkeys(PORTS, (["secp384r1", "x25519"], "none", ["zlinux_tls_groups"]))
    assert [each["protocols"] for each in endpoints.values()] == [["TLSv1.3", "TLSv1.2"]] * 2
    assert server.sh(PIDS) == before


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        ("*secp256r1:secp521r1:ffdhe2048", (["secp256r1"], "none", ["system-policy"])),
        ("*?SecP256r1MLKEM768/*secp256r1:secp384r1", (["SecP256r1MLKEM768", *USUAL[2:]], "preferred", [])),
    ],
)
def test_system_policy_is_not_widened(server, work, listed, expected):
    server.write(POLICY, f"Groups = {listed}\n")
    sections = f"[openssl_init]\\nssl_conf = ssl\\n[ssl]\\nsystem_default = policy\\n[policy]\\n.include {POLICY}\\n"
    server.sh(f"cp /etc/ssl/openssl.cnf /tmp/openssl.cnf; printf '{sections}' >>/etc/ssl/openssl.cnf")
    try:
        assert exchange(converged(server, work, both_servers(work))) == dict.fromkeys(PORTS, expected)
    finally:
        server.sh("cp /tmp/openssl.cnf /etc/ssl/openssl.cnf; rm -r /etc/crypto-policies")


def test_adopted_default_site_sets_groups_only_once_its_neighbours_agree(server, work):
    server.write("/etc/ssl/their.pem", (work / "www.crt").read_text() + (work / "www.key").read_text())
    names, files = ("a", "b"), ("/etc/apache2/sites-enabled/theirs.conf", "/etc/nginx/sites-enabled/theirs")
    in_httpd = "SSLEngine on\nSSLCertificateFile /etc/ssl/their.pem\nSSLOpenSSLConfCmd Curves P-521:P-256"
    in_nginx = (
        "ssl_certificate /etc/ssl/their.pem;\nssl_certificate_key /etc/ssl/their.pem;\nssl_ecdh_curve P-521:P-256;"
    )
    texts = (
        "Listen 9443\n" + "".join(f"<VirtualHost *:9443>\nServerName {n}\n{in_httpd}\n</VirtualHost>\n" for n in names),
        "".join(f"server {{\nlisten 9444 ssl;\nserver_name {n};\n{in_nginx}\n}}\n" for n in names),
    )
    for path, text in zip(files, texts, strict=True):
        server.write(path, text)
    server.sh("a2enmod -q ssl; systemctl reset-failed; systemctl restart apache2 nginx")

    def adopting(*chosen):
        declared = both_servers(work)
        for role, port in zip(PORTS, (9443, 9444), strict=True):
            site = {"port": port, "adopt": True, "adopt_ciphers": True}
            declared[f"zlinux_{role}_sites"].update({f"{role}-{n}": {**site, "server_name": n} for n in chosen})
        return declared

    def adopted(*chosen):
        by_modules(server, work, "site", adopting(*chosen))
        found = exchange({each["name"]: each for each in server.verify(work, adopting(*chosen)).host()["endpoints"]})
        return [each for name, each in found.items() if "-" in name]

    assert adopted("a") == [(["secp521r1", "secp256r1"], "none", ["configuration"])] * 2
    assert adopted("a", "b") == [(USUAL, "preferred", [])] * 4
    by_modules(server, work, "site", adopting())
    assert [server.sh(f"cat {path}") for path in files] == [text.strip() for text in texts]


def test_java_gets_the_hybrid_group_and_keeps_its_own_list(server, work):
    ports = {"usual": 9001, "own": 9002, "p521": 9003}
    stand_ins.install(
        server, *(f"jsse {n} {port} PKCS12 /etc/zlinux-crypto/java/{n}/keys.p12 - {n}" for n, port in ports.items())
    )
    setting = '[Service]\nEnvironment="JAVA_TOOL_OPTIONS=-Djdk.tls.namedGroups=secp384r1,secp256r1"\n'
    server.write("/etc/systemd/system/own.service.d/theirs.conf", setting)
    server.sh("systemctl daemon-reload")
    declared = both_servers(work)
    keys = {name: "ec-p521" if name == "p521" else "ec-p256" for name in ports}
    declared["zlinux_certificates"].update({name: {"key": key, "names": ["localhost"]} for name, key in keys.items()})
    declared["zlinux_java_services"] = {
        name: {"unit": name, "user": "app", "port": port, "certificate": name} for name, port in ports.items()
    }
    endpoints = converged(server, work, declared, "site")
    assert exchange({name: endpoints[name] for name in ports}) == {
        "usual": (USUAL, "offered", ["jsse"]),
        "own": (["secp256r1", "secp384r1"], "none", ["own-setting"]),
        "p521": ([*USUAL, "secp521r1"], "offered", ["jsse"]),
    }
    assert endpoints["p521"]["protocols"] == ["TLSv1.3", "TLSv1.2"]
    assert server.site(work, declared).host()["changes"] == []
