"""The virtual host that the collection takes a name to reach is the one that real httpd and nginx answer from."""

import itertools
import json
import os
import random

import pytest
from cryptography.hazmat.primitives import hashes

from ansible_collections.zlinux.crypto.plugins.module_utils._base.name_matching import find
from ansible_collections.zlinux.crypto.plugins.plugin_utils._declared.roles import SERVICES
from ansible_collections.zlinux.crypto.plugins.plugin_utils._services.service import for_host
from lab.authority import Authority, key_pem, new_key, pem
from lab.brownfield import ROOTS, UNITS

PORTS, MOST_HOSTS = range(9000, 9040), 6
NAMES = [".".join(labels) for count in (2, 3, 4) for labels in itertools.product("ab", repeat=count)]
FORMS = {
    "apache": ["{}", "{}", "*.{}", "{}.*", "?.{}", "*{}", "a*.{}"],
    "nginx": ["{}", "{}", "*.{}", ".{}", "{}.*", r"~^(?<first>\w)\.{}$", "~{}$", r"~^\D\.{}"],
}


@pytest.fixture(scope="module")
def shared_host(start_host):
    return start_host("host", "debian13-web")


def virtual_host(server, port, number, chance):
    names = [chance.choice(FORMS[server]).format(chance.choice(NAMES[:12])) for _ in range(chance.randint(1, 3))]
    names = [chance.choice([each, each, each.upper()]) if "~" not in each else each for each in names]
    address, file = chance.choice(["*"] * 9 + ["127.0.0.1"]), f"/tmp/lab/{number}.pem"
    if server == "nginx":
        default = "default_server" * (number == port % 9)
        keys = f"ssl_certificate {file}; ssl_certificate_key {file};"
        return f"server {{ listen {address}:{port} ssl {default}; server_name {' '.join(names)}; {keys} }}"
    lines = [f"ServerName {chance.choice(NAMES)}", f"ServerAlias {' '.join(names)}", f"SSLCertificateFile {file}"]
    return "\n".join([f"<VirtualHost {address}:{port}>", *lines, "SSLEngine on", "</VirtualHost>"])


@pytest.mark.parametrize("server", list(FORMS))
def test_generated_names_reach_the_virtual_host_that_the_server_chooses(shared_host, server):
    host, chance, authority, files = shared_host, random.Random(os.environ.get("LAB_SEED", "1")), Authority(), {}
    host.reset(UNITS[server])
    for number in range(MOST_HOSTS):
        key = new_key()
        leaf = authority.issue(key.public_key())
        files[leaf.fingerprint(hashes.SHA256()).hex()] = f"/tmp/lab/{number}.pem"
        host.write(f"/tmp/lab/{number}.pem", key_pem(key) + pem(leaf))
    blocks = [f"Listen {port}" for port in PORTS if server == "apache"]
    blocks += [
        virtual_host(server, port, each, chance) for port in PORTS for each in range(chance.randint(2, MOST_HOSTS))
    ]
    host.write(f"{ROOTS[server]}/sites-enabled/generated.conf", "\n".join(blocks) + "\n")
    host.sh(f"{'a2enmod -q ssl;' * (server == 'apache')} systemctl restart {UNITS[server]}")

    read = host.converge(f"{server}_info", description=for_host(SERVICES[server]))
    hosts = read["httpd" if server == "apache" else server]["tls_hosts"]
    asked = [(port, name) for port in PORTS for name in (None, *NAMES)]
    served = json.loads(host.sh(host.tool("served_names.py"), json.dumps(asked).encode()))

    def chosen(port, name):
        site = {"address": "127.0.0.1", "port": port, "server_name": name}
        return (find(site, hosts) or find({**site, "server_name": None}, hosts))["pairs"][0]["key"]

    assert [each for each, got in zip(asked, served, strict=True) if chosen(*each) != files[got]] == []
    assert set(served) == set(files)
