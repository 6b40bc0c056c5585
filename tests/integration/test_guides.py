"""The manual's guides, run as they are written. LAB_REFRESH=1 writes the real output into the pages."""

import shutil
import tempfile
from pathlib import Path

import pytest
import yaml

from lab import hosts, installed, pebble, stand_ins
from lab.authority import Authority, key_pem, new_key, pem
from lab.examples import (
    FOLDERS,
    OTHER_PIN,
    SO_PIN,
    USER_PIN,
    failure_flags,
    pkcs11_tool,
    private_keys,
    served,
    token,
    web_host,
)
from lab.reader import Reader

SITE = "ansible-playbook zlinux.crypto.site"
NEEDS_A_CARD = ["A card is offline"]
SHOP = "/etc/apache2/sites-available/shop.conf"
VIRTUAL_HOST = """\
<VirtualHost *:443>
    ServerName shop.example.com
    DocumentRoot /var/www/html
    SSLEngine on
    SSLCertificateFile /etc/ssl/site/shop.crt
    SSLCertificateKeyFile /etc/ssl/site/shop.key
</VirtualHost>
"""


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    return installed.build(tmp_path_factory.mktemp("tarball"))


@pytest.fixture
def reader(tarball):
    # pytest's own folders are too long for the path of SSH's socket.
    with tempfile.TemporaryDirectory() as home:
        reading = Reader(Path(home))
        shutil.copy(tarball, reading.folder)
        yield reading
        hosts.remove(*(host.name for host in reading.hosts.values()))


@pytest.fixture
def start(reader, start_host, request):
    def start_as(name, image="debian13-stack"):
        story = request.node.name.split("_")[1]
        reader.reach(name, start_host(f"{story}-{name}", image, [f"--hostname={name}"]))
        return reader.hosts[name]

    return start_as


@pytest.fixture
def web1(reader, start):
    """On x86-64, with the controller as the first guide sets it up, and PINs that the test knows."""
    host = start("web1")
    reader.follow("first-host.md", only=["2. Set up the controller"])
    reader.write("group_vars/web/vault.yml", yaml.safe_dump({"vault_user_pin": USER_PIN, "vault_so_pin": SO_PIN}))
    return host


def set_up(reader, variables):
    reader.write("host_vars/web1.yml", yaml.safe_dump(variables))
    reader.sh(SITE)


def amend(reader, name, **variables):
    path = reader.folder / f"host_vars/{name}.yml"
    path.write_text(yaml.safe_dump({**yaml.safe_load(path.read_text()), **variables}))


def serve_by_hand(host):
    key = new_key("rsa-2048")
    host.write("/etc/ssl/site/shop.key", key_pem(key))
    host.write("/etc/ssl/site/shop.crt", pem(Authority().issue(key.public_key(), days=365)))
    host.write(SHOP, VIRTUAL_HOST)
    host.sh("chmod 600 /etc/ssl/site/shop.key; a2enmod -q ssl; a2ensite -q shop; systemctl restart apache2")


def test_adopting_a_running_site_and_giving_it_back(reader, web1):
    serve_by_hand(web1)
    before = served(web1)
    reader.follow("adopting.md")
    assert (served(web1), web1.sh(f"cat {SHOP}")) == (before, VIRTUAL_HOST.strip())


@pytest.mark.slow
def test_cards_from_the_first_host_to_each_choice_and_an_outage(reader, start):
    first = start("web1", "forky-s390x+accelerators")
    reader.follow("first-host.md")

    start("web2", "forky-s390x+mixed")
    stand_ins.install(start("web3", "forky-stack+cca"), "sh cca/install.sh", "sh cca/claim_ibm_z.sh")
    start("web4")
    # That role's packages exist only on IBM Z.
    reader.follow("choosing.md", {"3. Check the verdict": lambda: amend(reader, "web3", zlinux_zcrypt_enabled=False)})

    first.sh("chzcrypt -d 00 01")
    reader.follow("troubleshooting.md", only=NEEDS_A_CARD)


@pytest.mark.slow
def test_renewing_from_both_kinds_of_ca_and_rebuilding_the_host(reader, web1, start):
    acme, own, seen = pebble.Pebble("guides-ca", reader.folder), Authority("Example CA"), []
    try:
        acme.point("shop.example.com", web1)
        reader.write("ca.pem", pem(own.certificate))
        reader.write("ca.key", key_pem(own.key))
        steps = {
            "2. Get the first certificate": lambda: amend(reader, "web1", **acme.variables),
            "3. Renew every day": lambda: seen.append(served(web1)),
            "From your own CA": lambda: (seen.append(served(web1)), reader.follow("stolen-key.md")),
        }
        reader.follow("automatic-renewal.md", steps)
        assert (len({*seen, served(web1)}), acme.orders) == (3, 3)
        assert [acme.status_of(each.serial_number)["Status"] for each in seen] == ["Revoked"] * 2
    finally:
        hosts.remove(acme.host.name)

    before = served(web1)
    reader.follow("rebuilding.md", {"2. Get a replacement": lambda: start("web1", "debian13")})
    assert served(reader.hosts["web1"]) == before


@pytest.mark.slow
def test_removing_a_key_a_token_and_the_collection(reader, web1):
    serve_by_hand(web1)
    before = served(web1)
    web1.write("/etc/ssl/site/api.key", key_pem(new_key()))
    imported = web_host(zlinux_apache_sites={"api": {"port": 8443, "certificate": "www"}})
    imported["zlinux_certificates"]["www"] = {
        **{"token": "main", "names": ["api.example.com"]},
        **{"remote_src": True, "import_key": "/etc/ssl/site/api.key"},
    }
    set_up(reader, imported)

    def adopt():
        files = {"remote_src": True, "import_key": "/etc/ssl/site/shop.key", "certificate": "/etc/ssl/site/shop.crt"}
        sites = {"shop": {"adopt": True, "server_name": "shop.example.com", "certificate": "shop"}}
        certificates = {"shop": {"token": "main", **files}}
        set_up(reader, web_host(zlinux_certificates=certificates, zlinux_apache_sites=sites, zlinux_monitor=True))

    reader.follow("removing.md", {"Removing the collection": adopt})
    assert (served(web1), web1.sh(f"cat {SHOP}")) == (before, VIRTUAL_HOST.strip())
    assert private_keys(web1, "soft") == ["shop"]
    assert "could not be found" in reader.sh(f"! {SITE}")


@pytest.mark.slow
def test_troubleshooting_each_cause(reader, web1):
    set_up(reader, web_host())
    before = served(web1)

    def break_pkcsslotd():
        web1.sh("systemctl stop apache2 pkcsslotd; echo 'stray line' >>/etc/opencryptoki/opencryptoki.conf")
        assert web1.run("systemctl start apache2").returncode == 1

    def change_pin_by_hand():
        web1.sh("systemctl stop apache2")
        pkcs11_tool(web1, "soft", f"--change-pin --new-pin {OTHER_PIN}")

    def fail_logins(count):
        for _attempt in range(count):
            with pytest.raises(AssertionError, match="CKR_PIN_"):
                pkcs11_tool(web1, "soft", "--list-objects", pin="wrong")

    def interrupt_a_rotation():
        """At the first step after which httpd is down. The call that the host would resume is lost, as in a reboot."""
        reader.write("host_vars/web1.yml", yaml.safe_dump(web_host(user_pin=OTHER_PIN)))
        losing = "trap 'rm -rf /run/zlinux-crypto/resume-*' EXIT;"
        step = 0
        while web1.run("systemctl is-active apache2").returncode == 0:
            step += 1
            assert web1.module("pkcs11_pin", kill_at=step, under=losing, tokens=[token(user_pin=OTHER_PIN)])["killed"]

    causes = {
        "pkcsslotd is down": break_pkcsslotd,
        "The PIN is wrong": change_pin_by_hand,
        "One login attempt is left": lambda: fail_logins(2),
        "The PIN is locked": lambda: fail_logins(1),
        "A group or permission is missing": lambda: web1.sh(
            f"gpasswd -d www-data pkcs11; chown -R root:root {FOLDERS['soft']}; systemctl restart apache2"
        ),
        "An unmanaged file has an error": lambda: web1.write("/etc/apache2/conf-enabled/tuning.conf", "Timeuot 60\n"),
        "A run was interrupted": interrupt_a_rotation,
    }
    reader.follow("troubleshooting.md", causes, without=NEEDS_A_CARD)
    assert (served(web1), failure_flags(web1)) == (before, set())
