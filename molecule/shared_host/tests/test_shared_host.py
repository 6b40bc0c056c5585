"""In order: the guide's play on bare hosts, certbot beside it, each side in turn under traffic, and other tools."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import yaml

from lab import CHECKOUT, hosts, manual, pebble, under_load
from lab.examples import SO_PIN, USER_PIN, failure_flags
from lab.remote import Host, playbook
from lab.scenario import WORK

HOSTS = {server: Host(f"shared-{server}") for server in ("apache", "nginx")}
SHOP, BLOG = "shop.example.com", "blog.example.com"
FILES = {"apache": "/etc/apache2/sites-enabled/shop.conf", "nginx": "/etc/nginx/conf.d/shop.conf"}
NEIGHBOURS = {
    "apache": ("/etc/apache2/sites-enabled/blog.conf", "<VirtualHost *:80>\nServerName {}\n</VirtualHost>\n"),
    "nginx": ("/etc/nginx/conf.d/blog.conf", "server {{ listen 80; server_name {}; root /var/www/html; }}\n"),
}
COMMANDS = {
    "apache": ["apachectl -t", "apachectl graceful", "apachectl -k graceful", "apachectl -S"],
    "nginx": ["nginx -t", "nginx -T", "nginx -s reload", "nginx -s reopen"],
}
ON_HTTPD = {
    "tasks/main.yml": """\
- name: Enable mod_ssl
  ansible.builtin.command: {cmd: a2enmod ssl, creates: /etc/apache2/mods-enabled/ssl.load}
  notify: Reload httpd
- name: Write the virtual host
  ansible.builtin.template: {src: shop.conf.j2, dest: /etc/apache2/sites-enabled/shop.conf, mode: "0644"}
  notify: Reload httpd
""",
    "handlers/main.yml": "- {name: Reload httpd, ansible.builtin.command: apachectl graceful}\n",
    "templates/shop.conf.j2": """\
<VirtualHost *:443>
    ServerName shop.example.com
    SSLEngine on
    {{ 'shop' | zlinux.crypto.include_line('apache') }}
    DocumentRoot /var/www/html
</VirtualHost>
""",
}
testinfra_hosts = ["shared-nginx"]
each_host = pytest.mark.parametrize("server", HOSTS)


def write_projects():
    """The guide's files as they are for nginx, and their like for httpd."""
    guide = CHECKOUT / "docs/sharing.md"
    texts = [*manual.blocks(guide, "yaml"), *manual.blocks(guide, "jinja")]
    files = {re.match(r"{?# (\S+)", text)[1]: text for text in texts}
    for_httpd = {path: text.replace("nginx", "apache") for path, text in files.items()}
    for_httpd.update({f"roles/shop/{path}": text for path, text in ON_HTTPD.items()})
    for server, own in (("nginx", files), ("apache", for_httpd)):
        for path, text in own.items():
            (WORK / server / path).parent.mkdir(parents=True, exist_ok=True)
            (WORK / server / path).write_text(text)


def run(book, **variables):
    """On both hosts at once. Returns the runs, which have succeeded."""

    def on(server):
        own = {"vault_user_pin": USER_PIN, "vault_so_pin": SO_PIN, **variables}
        inventory = yaml.safe_dump({"web": {"hosts": {HOSTS[server].name: own}}})
        return playbook(WORK / server, inventory, str(WORK / server / book) if book.endswith(".yml") else book)

    with ThreadPoolExecutor() as pool:
        runs = dict(zip(HOSTS, pool.map(on, HOSTS), strict=True))
    assert [each.status for each in runs.values()] == [0, 0]
    return runs


def changed(runs):
    return [int(count) for each in runs.values() for count in re.findall(r"ok=\d+ +changed=(\d+)", each.output)]


def served(host, name):
    asking = f"openssl s_client -connect 127.0.0.1:443 -servername {name} </dev/null 2>/dev/null"
    return host.sh(f"{asking} | openssl x509 -noout -subject -ext subjectAltName -serial -pubkey")


def certbot(ca, server, words):
    ca.point(BLOG, HOSTS[server])
    return HOSTS[server].sh(f"env -i PATH=/usr/sbin:/usr/bin REQUESTS_CA_BUNDLE=/root/api.pem certbot -n {words} 2>&1")


@pytest.fixture(scope="module")
def first():
    shutil.rmtree(WORK, ignore_errors=True)
    write_projects()
    return run("shop.yml")


@pytest.fixture(scope="module")
def ca(first):
    # certbot gives up at the second nonce that is refused.
    started = pebble.Pebble("shared-ca", WORK, rejected_nonces=0)
    account = f"--agree-tos -m pki@example.com --eab-kid {pebble.EAB_KID} --eab-hmac-key {pebble.EAB_KEY}"
    directory = f"https://{hosts.address_of('shared-ca')}:{pebble.PORT}/dir"
    for server, host in HOSTS.items():
        host.sh(f"apt-get install -qy --no-install-recommends python3-certbot-{server} logrotate curl </dev/null")
        host.write("/root/api.pem", (WORK / "api.pem").read_text())
        path, text = NEIGHBOURS[server]
        host.write(path, text.format(BLOG).replace("\n</", "\nDocumentRoot /var/www/html\n</"))
        certbot(started, server, f"run --{server} --server {directory} {account} --no-redirect -d {BLOG}")
    yield started
    hosts.remove("shared-ca")


@each_host
def test_guides_play_takes_a_bare_host_to_a_proved_site(first, server):
    result = first[server].host()
    assert "include-awaited" in first[server].output
    assert [(each["name"], each["verdict"]) for each in result["endpoints"]] == [("shop", "token")]
    assert f"/etc/zlinux-crypto/{server}/sites/shop.conf" in HOSTS[server].sh(f"cat {FILES[server]}")


def test_second_run_changes_nothing(first):
    assert changed(run("shop.yml")) == [0, 0]


def test_each_side_takes_its_turn_and_no_request_fails(ca):
    def look(name):
        return [served(host, name) for host in HOSTS.values()]

    def their_files():
        return [host.sh(f"stat -c %i,%y {FILES[server]}; cat {FILES[server]}") for server, host in HOSTS.items()]

    def differ(before, after):
        return [one != other for one, other in zip(before, after, strict=True)]

    files = their_files()
    with ExitStack() as traffic:
        figures = [traffic.enter_context(under_load.load(host, [SHOP, BLOG])) for host in HOSTS.values()]
        for _turn in range(2):
            shop, blog = look(SHOP), look(BLOG)
            for server in HOSTS:
                assert "all renewals succeeded" in certbot(
                    ca, server, "renew --force-renewal --no-random-sleep-on-renew"
                )
            assert (look(SHOP), differ(blog, look(BLOG))) == (shop, [True, True])
            blog, keys = look(BLOG), [each.partition("-----")[2] for each in shop]
            run("zlinux.crypto.renew_certificate", **under_load.NEW_KEYS)
            assert (look(BLOG), differ(keys, [it.partition("-----")[2] for it in look(SHOP)])) == (blog, [True, True])
            assert changed(run("shop.yml")) == [0, 0]
    assert [(each["failed"], each["download_whole"]) for each in figures] == [(0, True)] * 2
    assert their_files() == files
    assert all("not due for renewal" in certbot(ca, server, "renew") for server in HOSTS)


@each_host
def test_servers_commands_logrotate_and_a_package_upgrade_work_in_a_bare_environment(ca, server):
    host, package = HOSTS[server], server.replace("apache", "apache2")
    before = served(host, SHOP), served(host, BLOG)
    tools = [f"logrotate --force /etc/logrotate.d/{package}", f"apt-get install -qy --reinstall {package}"]
    for command in (*COMMANDS[server], *tools):
        host.sh(f"systemd-run --wait --pipe --quiet {command} </dev/null")
        host.sh("curl -sfk --retry 5 --retry-all-errors https://localhost/small.txt")
        assert (served(host, SHOP), served(host, BLOG)) == before, command
    assert (host.failed_handshakes(name=SHOP), failure_flags(host)) == (0, set())
