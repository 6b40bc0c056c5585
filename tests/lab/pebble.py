# SPDX-License-Identifier: GPL-3.0-or-later
"""Pebble, the test CA of Let's Encrypt, with its DNS server. Both listen only inside the lab."""

import json
from pathlib import Path

from . import hosts
from .remote import Host, Record

PORT, DAYS = 14000, 47
EAB_KID, EAB_KEY = "lab", "a2V5LW9mLXRoZS1sYWItb25seS0wMTIzNDU2Nzg5YWJjZGVm"
BLOCKED = "blocked.example.com"
DNS_TASKS = """\
- name: Change the record in Pebble's DNS server
  ansible.builtin.command:
    argv:
      - ssh
      - -F
      - %(ssh_config)s
      - %(host)s
      - curl -sf -d @- 127.0.0.1:8055/%(verb)s-txt && echo %(verb)s >>/tmp/dns.log
    stdin: '{"host": "{{ zlinux_record.name }}.", "value": "{{ zlinux_record.value }}"} '
  delegate_to: localhost
"""


class Pebble:
    def __init__(self, name: str, work: Path, reuses_authorizations: bool = False, rejected_nonces: int = 33) -> None:
        """It rejects that percentage of good nonces, and requires external account binding."""
        self.port = hosts.free_port()
        hosts.start(name, "debian13-pebble", [f"--publish=127.0.0.1:{self.port}:{PORT}"])
        self.host, self._work = Host(name), work
        settings = {
            "listenAddress": f"{hosts.address_of(name)}:{PORT}",
            "managementListenAddress": "127.0.0.1:15000",
            **{"certificate": "/srv/api.crt", "privateKey": "/srv/api.key", "httpPort": 80, "tlsPort": 443},
            **{"externalAccountBindingRequired": True, "externalAccountMACKeys": {EAB_KID: EAB_KEY}},
            **{"domainBlocklist": [BLOCKED], "certificateValidityPeriod": DAYS * 86400},
            "retryAfter": {"authz": 1, "order": 1},
        }
        self.host.write("/srv/pebble.json", json.dumps({"pebble": settings}))
        only_dns = "-http01 '' -https01 '' -tlsalpn01 '' -doh '' -defaultIPv4 '' -defaultIPv6 ''"
        choices = f"-E PEBBLE_WFE_NONCEREJECT={rejected_nonces} -E PEBBLE_AUTHZREUSE={100 * reuses_authorizations}"
        environment = f"-E PEBBLE_VA_NOSLEEP=1 {choices}"
        self.host.sh(
            "cd /srv; openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=pebble -keyout api.key -out api.crt "
            f"-addext subjectAltName=IP:127.0.0.1,IP:{hosts.address_of(name)} 2>/dev/null\n"
            f"systemd-run --unit=dns pebble-challtestsrv {only_dns} -dns01 127.0.0.1:8053 -management 127.0.0.1:8055\n"
            f"systemd-run --unit=pebble {environment} pebble -config /srv/pebble.json -dnsserver 127.0.0.1:8053"
        )
        self.root = self.host.sh(
            "curl -sfk --retry 20 --retry-delay 1 --retry-connrefused https://127.0.0.1:15000/roots/0"
        )
        (work / "root.pem").write_text(self.root + "\n")
        (work / "api.pem").write_text(self.host.sh("cat /srv/api.crt") + "\n")
        for verb in ("set", "clear"):
            (work / f"{verb}.yml").write_text(DNS_TASKS % {"ssh_config": hosts.SSH_CONFIG, "host": name, "verb": verb})

    @property
    def variables(self) -> Record:
        return {
            "zlinux_acme_directory": f"https://127.0.0.1:{self.port}/dir",
            "zlinux_acme_accept_terms": True,
            "zlinux_acme_ca_file": "api.pem",
            "zlinux_acme_contact": ["pki@example.com"],
            **{"zlinux_acme_eab_kid": EAB_KID, "zlinux_acme_eab_key": EAB_KEY},
            **{"zlinux_acme_dns_add": "set.yml", "zlinux_acme_dns_remove": "clear.yml"},
            "zlinux_verify_ca_file": "root.pem",
        }

    def point(self, name: str, host: Host) -> None:
        record = json.dumps({"host": name + ".", "addresses": [hosts.address_of(host.name)]})
        self.host.sh(f"for verb in clear add; do curl -sf -d '{record}' 127.0.0.1:8055/$verb-a; done")

    def count(self, words: str) -> int:
        """The number of lines in Pebble's log with these words."""
        return int(self.host.sh(f"journalctl --sync; journalctl -q -u pebble | grep -c '{words}' || true"))

    def status_of(self, serial: int) -> Record:
        """Its `Status`, and the `Reason` of a revocation."""
        return dict(json.loads(self.host.sh(f"curl -sfk https://127.0.0.1:15000/cert-status-by-serial/{serial:x}")))

    @property
    def orders(self) -> int:
        return self.count("Added order")
