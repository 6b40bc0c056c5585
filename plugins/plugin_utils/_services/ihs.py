# SPDX-License-Identifier: GPL-3.0-or-later
"""From the declared sites and the state of IBM HTTP Server to its key database, its files and its change."""

import hashlib

from ...module_utils._base.effects import UNKNOWN
from ...module_utils._base.shapes import Record
from ...module_utils._base.virtual_hosts import TlsHost
from ...module_utils._base.x509 import certificates
from ...module_utils._services.ihs import gskit, key_database, roots, token_certificate, trial
from ...module_utils._services.ihs.server import FIRST_WITH_SNI, INCLUDED
from ...module_utils._system import disk
from .._ansible import warn
from .._errors import InputError, at
from .._step import Step, Steps
from . import host_choice, httpd_room, ihs_sni, ihs_suites, rehearsal
from .adoption import Wish
from .line_edits import Lines
from .sites import Sites, endpoints, listens

FOLDER = "/etc/zlinux-crypto/ihs"
KEY_DATABASE, STASH = f"{FOLDER}/key.kdb", f"{FOLDER}/pin.sth"


class Ihs(Sites):
    def complete(self, entry: Record) -> None:
        if (entry["proxy"] or "").startswith("https:"):
            raise InputError("proxy must be an http URL. For TLS to the application server, use WebSphere's plug-in.")
        super().complete(entry)
        if entry["token"]:
            gskit.plain_label(self.inventory.certificate(entry["certificate"])["label"] or entry["certificate"])
            gskit.plain_label(self.inventory.token_reference(entry["token"])["label"] or entry["token"])

    def check(self, entries: list[Record]) -> None:
        if len({site["token"] for site in entries if site["certificate"]}) > 1:
            raise InputError(f"The sites in {self.variable} must all have their keys in one token, or all in files.")
        if len({site["client_ca"] for site in entries} - {None}) > 1:
            raise InputError(
                f"The sites in {self.variable} share one key database, so they cannot differ in client_ca."
            )
        for site in entries:
            clash = ihs_sni.clash(site, entries)
            if clash:
                raise self.refusal(site, clash)
        for certificate in self.inventory.certificates("gskit"):
            if all(site["certificate"] != certificate["name"] for site in entries):
                raise InputError(
                    f"zlinux_certificates.{certificate['name']} has `tool: gskit`, and no IHS site uses it."
                )
        for site in entries:
            self._require_client_root(site)
        supplied = {site["name"]: self._supplied_chain(site) for site in entries}
        signers = certificates.from_pem(
            "".join([*self._declared_signers(), *(site["client_ca"] or "" for site in entries)])
        )
        signers += [each for chain in supplied.values() for each in chain]
        for site in entries:
            if reason := roots.why_not_presented(site["certificate"], supplied[site["name"]], signers):
                raise self.refusal(site, reason)

    def _supplied_chain(self, site: Record) -> list[certificates.Certificate]:
        """To refuse it before it is installed. Not a leaf alone, which may find its issuers on the host."""
        declared = self.inventory.certificate(site["certificate"]) if site["certificate"] and not site["adopt"] else {}
        files = self.inventory.files
        paths = [] if declared.get("remote_src") else filter(None, map(declared.get, ("certificate", "chain")))
        chain = certificates.from_pem("".join(files.certificates(path) for path in paths if files.optional(path)))
        leaves = [each for each in chain if not any(certificates.is_issuer_named(other, each) for other in chain)]
        return [*leaves, *chain] if len(leaves) == 1 and len(chain) > 1 else []

    def _require_client_root(self, site: Record) -> None:
        trusted = certificates.from_pem(site["client_ca"] or "")
        known = [*trusted, *certificates.from_pem("".join(self._declared_signers()))] if trusted else []
        for missing in filter(None, (roots.missing_issuer(each, known) for each in trusted)):
            reason = f"GSKit accepts a client only if it has the self-signed root too. Add {missing!r} to client_ca."
            raise self.refusal(site, reason)

    def _require_roots(self, server: Record, held: Record, signers: list[str]) -> None:
        """A virtual host that keeps its own KeyFile has its CAs there."""
        known = certificates.from_pem("".join(signers))
        theirs = [site["name"] for site, host in self._adopting(self.entries, server) if host["trusts_others"]]
        for site in (each for each in self.entries if each["certificate"] and each["name"] not in theirs):
            chain = certificates.from_pem(held[site["certificate"]]["pem"] or "")
            if reason := roots.why_not_presented(site["certificate"], chain, known):
                raise self.refusal(site, reason)
        for site in (each for each in self.entries if each["client_ca"] and each["client_auth"] != "none"):
            trusted = certificates.from_pem(site["client_ca"])
            roots_only = (each for each in known if each.self_signed and each not in trusted)
            others = [each for each in roots_only if not any(certificates.is_issuer_named(it, each) for it in trusted)]
            if names := sorted({certificates.name_text(each.subject) for each in others}):
                warn(
                    f"{self.variable}.{site['name']}: GSKit also accepts clients of {', '.join(names)}, since it has "
                    "one list of CAs for its own chain and for clients. SSLClientAuthRequire can narrow that."
                )

    def _declared_signers(self) -> list[str]:
        return list(map(self.inventory.files.certificates, self.setting("signers") or []))

    @property
    def fips(self) -> bool:
        return bool(self.inventory.flag("zlinux_ihs_fips"))

    def reader(self) -> Step:
        return Step("ihs_info", {key: self.setting(key) or None for key in ("home", "config", "unit")})

    def require_inside_site(self, directives: str) -> None:
        httpd_room.require_inside_site(directives)

    def site_steps(self) -> Steps:
        read = Step("ihs_info", {**self.reader().options, "certificates": self.certificate_references()})
        host, *ciphers = yield [read, *self.cipher_steps]
        server, held = host["ihs"], host["certificates"]
        self._require_room(server)
        self._require_whole_groups(self.entries, server)
        self._require_fips_everywhere(server)
        policy = self._policy(server, self.inventory.rendered_policy("gskit", ciphers))
        signers = self._signers(held)
        self._require_roots(server, held, signers)
        steps = [self._key_database(server, signers), *self._gskit_certificates(server, signers)]
        made = yield steps if self.entries else []
        for answer in made[1:]:
            held.update(answer["certificates"])
        labels = made[0]["labels"] if made else []
        plan = self._plan(server, held, labels, policy)
        sites, has_own_file = plan["sites"], not all(site["adopt"] for site in self.entries)
        site_files, edits, adopted, awaited = self.adopt(sites, server)
        stash = {"path": STASH, "format": "sslstash", "tool": f"{server['home']}/bin/sslstash"}
        pin_files = [{"path": f"{FOLDER}/pin"}, stash]  # the first is for the guard, which cannot read a stash
        include = {"path": server["config"], "content": f"Include {INCLUDED}" if has_own_file else None, "block": True}
        own = {**plan, "sites": [site for site in sites if not site["adopt"]]}
        change = self.step(
            "service_config",
            **{key: server[key] for key in ("unit", "scripts", "user")},
            files=[*site_files, *([self.file(INCLUDED, plan=own, server=server)] if has_own_file else []), include],
            edits=edits,
            adopted=adopted,
            awaited=awaited,
            validate=[f"{server['home']}/bin/apachectl", "-t", "-f", server["config"]],
            main_config=rehearsal.main_config("ihs", server, {each["path"] for each in edits}),
            endpoints=[{**each, **_asks(site, sites)} for site in sites for each in endpoints([site])],
            tokens=self.logins(sites, pin_files),
            interface=plan["token"] and "GSKit PKCS#11",
            log=server["error_log"],
        )
        return [change]

    def wishes(self, sites: list[Record], server: Record) -> list[Wish]:
        self._require_whole_groups(sites, server)
        return [ihs_sni.narrowed(wish, server) for wish in super().wishes(sites, server)]

    def lines(self, site: Record, host: TlsHost) -> Lines:
        lines: Lines = {}
        if site["pairs"]:
            lines["sslservercert"] = [f'SSLServerCert "{site["label"]}"']
            if host["trusts_others"] and not site["token"]:
                reason = (
                    f"the virtual host at {host['place']} needs the CAs in its own KeyFile. Put its key in a token."
                )
                raise host_choice.Refusal(self.variable, site["name"], reason)
            lines.update({} if host["trusts_others"] else {"keyfile": [f'KeyFile "{KEY_DATABASE}"']})
        if site["token"]:
            lines["sslpkcsdriver"] = [f"SSLPKCSDriver {site['token']['library']}"]
            lines["sslstashfile"] = [f'SSLStashfile "{STASH}"']
        if site["adopt_ciphers"]:
            policy = site["policy"]
            lines["sslprotocoldisable"] = ["SSLProtocolDisable " + " ".join(policy["disabled_protocols"])]
            lines["sslprotocolenable"] = ["SSLProtocolEnable " + " ".join(policy["protocols"])]
            suites = [*(f"TLSv13 +{each}" for each in policy["tls13_suites"]), *(f"ALL +{s}" for s in policy["suites"])]
            lines["sslcipherspec"] = [f"SSLCipherSpec {each}" for each in ("ALL NONE", *suites)]
            lines.update({"sslfipsenable": ["SSLFIPSEnable"]} if self.fips else {})
        return lines

    def _policy(self, server: Record, rendered: Record) -> Record:
        sites = [site for site in self.entries if site["adopt_ciphers"] or not site["adopt"]]
        if not sites:
            return rendered
        adopted = [host for host in server["tls_hosts"] if "sslcipherspec" in ihs_sni.taken_over(host, server)]
        theirs = " ".join(line["text"] for host in adopted for line in host["lines"])
        running_with = [*server["written_suites"], *trial.suites_in(theirs)] if server["active"] else []
        abilities = ihs_suites.Abilities(_version(server), server["suites"], running_with, self.fips)
        keys = [self.inventory.certificate(site["certificate"])["key"] for site in sites if site["certificate"]]
        policy = ihs_suites.fitted(rendered, abilities, {key.partition("-")[0] for key in keys if key})
        for sentence in ihs_suites.omissions(self.inventory.cipher_policy, policy, abilities):
            warn(sentence)
        return policy

    def _adopting(self, sites: list[Record], server: Record) -> list[tuple[Record, TlsHost]]:
        found = [(site, host_choice.require(self.variable, site, server)) for site in sites if site["adopt"]]
        return [(site, host) for site, host in found if host["place"]]

    def _require_whole_groups(self, sites: list[Record], server: Record) -> None:
        pairs = self._adopting(sites, server)
        for site, host in pairs:
            clash = ihs_sni.adoption_clash(site, host, {each["place"]: owner for owner, each in pairs}, server)
            if clash:
                raise host_choice.Refusal(self.variable, site["name"], clash)

    def _require_fips_everywhere(self, server: Record) -> None:
        pairs = self._adopting(self.entries, server) if self.fips else []
        for site, host in pairs:
            deciding = [*ihs_sni.neighbours(host, server), host][0]
            fips = ihs_sni.details(deciding, server)["fips"]
            is_theirs = fips and "sslfipsenable" not in ihs_sni.taken_over(deciding, server)
            gets_it = fips is not False and any(each is deciding and owner["adopt_ciphers"] for owner, each in pairs)
            if not (is_theirs or gets_it):
                remedy = "Remove its SSLFIPSDisable" if fips is False else "Set adopt_ciphers for it"
                reason = f"zlinux_ihs_fips would not reach the virtual host at {deciding['place']}. {remedy}."
                raise self.refusal(site, reason)

    def _signers(self, held: Record) -> list[str]:
        chains = [each["pem"] for each in held.values()]
        chains += [each["certificate_pem"] for each in self.inventory.certificates("gskit")]
        return [
            *(certificates.to_pem([each]) for pem in chains for each in certificates.from_pem(pem or "")[1:]),
            *(site["client_ca"] for site in self.entries if site["client_ca"]),
            *self._declared_signers(),
        ]

    def _key_database(self, server: Record, signers: list[str]) -> Step:
        in_files = sorted({site["certificate"] for site in self.entries if site["certificate"] and not site["token"]})
        place = {"home": server["home"], "path": KEY_DATABASE, "reader": server["user"]}
        return Step("gskit_keystore", {**place, "signers": signers, "key_file_certificates": in_files})

    def _gskit_certificates(self, server: Record, signers: list[str]) -> list[Step]:
        place = {"home": server["home"], "request_dir": self.inventory.request_dir, "signers": signers}
        return [
            Step("gskit_certificate", {**{key: each.get(key) for key in token_certificate.OPTIONS}, **place})
            for each in self.inventory.certificates("gskit")
        ]

    def _plan(self, server: Record, held: Record, labels: list[str], policy: Record) -> Record:
        """What the template gets. It holds no secret."""
        ready = [site for site in self.entries if held.get(site["certificate"], {}).get("state") != "requested"]
        sites = [{**self._site(site, held.get(site["certificate"])), "policy": policy} for site in ready]
        sites = [{**site, "sni": ihs_sni.part_of(site, sites)} for site in sites]
        modules = {"ibm_ssl", *(["proxy", "proxy_http", "headers"] if any(site["proxy"] for site in sites) else [])}
        with at("zlinux_ihs_preload"):
            preload = self.setting("preload") and disk.plain_path(self.setting("preload"))
        return {
            "sites": sites,
            "token": next((site["token"] for site in sites if site["token"]), None),
            "listens": listens([site for site in sites if not site["adopt"]], server["listens"]),
            "modules": [name for name in sorted(modules) if f"{name}_module" not in server["modules"]],
            "policy": policy,
            "apache_2_2": _version(server) < (9,),
            "fips": self.fips,
            "preload": preload,
            "usual": _usual(server),
            "key_database": KEY_DATABASE,
            # A change to the signers changes the file, and so restarts the server.
            "signers": hashlib.sha256(" ".join(sorted(labels)).encode()).hexdigest()[:16],
            "stash": STASH,
        }

    def _require_room(self, server: Record) -> None:
        sets_ciphers = any(site["adopt_ciphers"] or not site["adopt"] for site in self.entries)
        if sets_ciphers and "sslcipherspec" in server["global_directives"]:
            raise InputError(
                f"{server['config']} has an SSLCipherSpec outside any virtual host. IBM HTTP Server would add its "
                "suites to the policy's. Move it into the virtual hosts that need it."
            )
        for site in (each for each in self.entries if not each["adopt"]):
            if ihs_sni.part_of(site, self.entries) == ihs_sni.NAMED and _version(server) < FIRST_WITH_SNI:
                reason = f"it shares port {site['port']}, and IBM HTTP Server {server['version']} has no SNI."
                raise self.refusal(site, f"{reason} Give it a port or an address of its own.")
            clash = httpd_room.listen_clash(site, server["listens"])
            if clash:
                raise self.refusal(site, clash)
            is_open = any(each["port"] == site["port"] for each in server["listens"])
            for other, listed in ((host, each) for host in server["virtual_hosts"] for each in host["addresses"]):
                apart = site["address"] and listed["address"] not in ("*", site["address"])
                if (listed["port"] == site["port"] or (is_open and not listed["port"])) and not apart:
                    raise self.refusal(
                        site,
                        f"the {'SSL' if other['tls'] else 'plain'} virtual host at {other['file']} already has port "
                        f"{site['port']}, and the first one decides the handshake. Remove it, or choose another port."
                        + (" To serve from it, set `adopt: true`." if other["tls"] else ""),
                    )

    def _site(self, site: Record, held: Record | None) -> Record:
        if held is None:
            return {**site, "pairs": []}
        name, token = site["certificate"], held["key"]["token"]
        if held["state"] != "installed" and not self.inventory.is_check_mode:
            advice = "Run the role zlinux.crypto.pkcs11_certificate."
            raise self.refusal(site, f"the certificate {name} is {held['state']}. {advice}")
        if token:
            with at(f"{self.variable}.{site['name']}"):
                label = f"{gskit.plain_label(token['label'])}:{self.inventory.certificate(name)['label'] or name}"
        else:
            label = key_database.key_label(name, (held["certificate"] or {}).get("fingerprint", UNKNOWN))
        pair = {"name": name, "certificate_file": held["path"], "by_hand": {}}
        return {**site, "token": token, "label": label, "certificate_file": held["path"], "pairs": [pair]}


def _usual(server: Record) -> Record:
    """The defaults that override nothing of the server's own. None leaves a setting as it is."""
    theirs = server["global_directives"]
    has_cache = server["tls_hosts"] or any(name.startswith("sslcache") for name in theirs)
    return {"session_cache": None if has_cache else True, "session_timeout": None if "sslv3timeout" in theirs else 300}


def _asks(site: Record, sites: list[Record]) -> Record:
    """A site that we create is ours in every setting. With SNI, one site decides the suites of a whole port."""
    has_ciphers = any(each["adopt_ciphers"] and each["port"] == site["port"] for each in sites)
    return {"asks": ["protocols", "suites", "groups"] if has_ciphers else []} if site["adopt"] else {}


def _version(server: Record) -> tuple[int, ...]:
    return tuple(map(int, server["version"].split(".")))
