# SPDX-License-Identifier: GPL-3.0-or-later
"""From the declared sites and the state of IBM HTTP Server to its key database, its files and its change."""

import hashlib

from ...module_utils._base.shapes import Record
from ...module_utils._base.x509 import certificates
from ...module_utils._services.ihs import gskit, key_database, token_certificate
from ...module_utils._services.ihs.server import INCLUDED
from ...module_utils._system import disk
from .._errors import InputError, at
from .service import Call, Steps
from .sites import Sites, endpoints, listens

FOLDER = "/etc/zlinux-crypto/ihs"
KEY_DATABASE, STASH = f"{FOLDER}/key.kdb", f"{FOLDER}/pin.sth"
FIRST_WITH_TLS13 = (9, 0, 5, 2)


class Ihs(Sites):
    def complete(self, entry: Record) -> None:
        if (entry["proxy"] or "").startswith("https:"):
            raise InputError("proxy must be an http URL. For TLS to the application server, use WebSphere's plug-in.")
        super().complete(entry)
        if entry["token"]:
            gskit.plain_label(self.inventory.certificate(entry["certificate"])["label"] or entry["certificate"])
            gskit.plain_label(self.inventory.token_reference(entry["token"])["label"] or entry["token"])

    def check(self, entries: list[Record]) -> None:
        if len({site["token"] for site in entries}) > 1:
            raise InputError(f"The sites in {self.variable} must all have their keys in one token, or all in files.")
        if len({site["client_ca"] for site in entries} - {None}) > 1:
            raise InputError(
                f"The sites in {self.variable} share one key database, so they cannot differ in client_ca."
            )
        for certificate in self.inventory.certificates("gskit"):
            if all(site["certificate"] != certificate["name"] for site in entries):
                raise InputError(
                    f"zlinux_certificates.{certificate['name']} has `tool: gskit`, and no IHS site uses it."
                )

    def steps(self, peers: list[Record]) -> Steps:
        place = {key: self.setting(key) or None for key in ("home", "config", "unit")}
        read = Call("ihs_info", {**place, "certificates": self.certificate_references()})
        host, *ciphers = yield [read, *self.cipher_calls]
        server, held = host["ihs"], host["certificates"]
        self._require_room(server)
        database, *made = yield [self._key_database(server, held), *self._gskit_certificates(server)]
        for answer in made:
            held.update(answer["certificates"])
        plan = self._plan(server, held, database["labels"], self.inventory.rendered_policy("gskit", ciphers))
        stash = {"path": STASH, "format": "sslstash", "tool": f"{server['home']}/bin/sslstash"}
        pin_files = [{"path": f"{FOLDER}/pin"}, stash]  # the first is for the guard, which cannot read a stash
        include = {"path": server["config"], "content": f"Include {INCLUDED}", "block": True}
        change = self.call(
            "service_config",
            **{key: server[key] for key in ("unit", "scripts", "user")},
            product="ihs",
            files=[self.file(INCLUDED, plan=plan, server=server), include],
            validate=[f"{server['home']}/bin/apachectl", "-t", "-f", server["config"]],
            endpoints=endpoints(plan["sites"]),
            tokens=self.logins(plan["sites"], pin_files),
            interface=plan["token"] and "GSKit PKCS#11",
            log=server["error_log"],
        )
        yield [change]

    def _key_database(self, server: Record, held: Record) -> Call:
        chains = [each["pem"] for each in held.values()]
        chains += [each["certificate_pem"] for each in self.inventory.certificates("gskit")]
        signers = [
            *(certificates.to_pem([each]) for pem in chains for each in certificates.from_pem(pem or "")[1:]),
            *(site["client_ca"] for site in self.entries if site["client_ca"]),
            *map(self.inventory.files.certificates, self.setting("signers") or []),
        ]
        in_files = sorted({site["certificate"] for site in self.entries if not site["token"]})
        place = {"home": server["home"], "path": KEY_DATABASE, "reader": server["user"]}
        return Call("gskit_keystore", {**place, "signers": signers, "key_file_certificates": in_files})

    def _gskit_certificates(self, server: Record) -> list[Call]:
        place = {
            "home": server["home"],
            "request_dir": self.inventory.variable("zlinux_request_dir") or "zlinux-requests",
        }
        return [
            Call("gskit_certificate", {**{key: each.get(key) for key in token_certificate.OPTIONS}, **place})
            for each in self.inventory.certificates("gskit")
        ]

    def _plan(self, server: Record, held: Record, labels: list[str], policy: Record) -> Record:
        """What the template gets. It holds no secret."""
        ready = [site for site in self.entries if held[site["certificate"]]["state"] != "requested"]
        sites = [self._site(site, held[site["certificate"]]) for site in ready]
        version = tuple(map(int, server["version"].split(".")))
        modules = {"ibm_ssl", *(["proxy", "proxy_http", "headers"] if any(site["proxy"] for site in sites) else [])}
        with at("zlinux_ihs_preload"):
            preload = self.setting("preload") and disk.plain_path(self.setting("preload"))
        return {
            "sites": sites,
            "token": next((site["token"] for site in sites if site["token"]), None),
            "listens": listens(sites, server["listens"]),
            "modules": [name for name in sorted(modules) if f"{name}_module" not in server["modules"]],
            "policy": policy if version >= FIRST_WITH_TLS13 else _without_tls13(policy),
            "apache_2_2": version < (9,),
            "preload": preload,
            "key_database": KEY_DATABASE,
            # A change to the signers changes the file, and so restarts the server.
            "signers": hashlib.sha256(" ".join(sorted(labels)).encode()).hexdigest()[:16],
            "stash": STASH,
        }

    def _require_room(self, server: Record) -> None:
        if "sslcipherspec" in server["global_directives"]:
            raise InputError(
                f"{server['config']} has an SSLCipherSpec outside any virtual host. IBM HTTP Server would add its "
                "suites to the policy's. Move it into the virtual hosts that need it."
            )
        for site in self.entries:
            for other, listed in ((host, each) for host in server["virtual_hosts"] for each in host["addresses"]):
                apart = site["address"] and listed["address"] not in ("*", "_default_", site["address"])
                if listed["port"] == site["port"] and not apart:
                    raise self.refusal(
                        site,
                        f"the {'SSL' if other['tls'] else 'plain'} virtual host at {other['file']} already has port "
                        f"{site['port']}, and the first one decides the handshake. Remove it, or choose another port.",
                    )

    def _site(self, site: Record, held: Record) -> Record:
        name, token = site["certificate"], held["key"]["token"]
        if held["state"] != "installed" and not self.inventory.variable("ansible_check_mode"):
            advice = "Run the role zlinux.crypto.pkcs11_certificate."
            raise self.refusal(site, f"the certificate {name} is {held['state']}. {advice}")
        if token:
            with at(f"{self.variable}.{site['name']}"):
                label = f"{gskit.plain_label(token['label'])}:{self.inventory.certificate(name)['label'] or name}"
        else:
            label = key_database.key_label(name, (held["certificate"] or {}).get("fingerprint", "new"))
        return {**site, "token": token, "label": label, "certificate_file": held["path"]}


def _without_tls13(policy: Record) -> Record:
    """An older server does not know the word, even to disable it."""
    older = {key: [each for each in policy[key] if each != "TLSv13"] for key in ("protocols", "disabled_protocols")}
    if not older["protocols"]:
        raise InputError("The cipher policy has only TLS 1.3, which IBM HTTP Server has from 9.0.5.2 on.")
    return {**policy, **older, "tls13_suites": []}


SERVICE = Ihs
