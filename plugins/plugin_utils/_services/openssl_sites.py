# SPDX-License-Identifier: GPL-3.0-or-later
"""Sites of a server that uses OpenSSL, with their keys in a token, in files, or in files through ibmca."""

from ...module_utils._base import token_types
from ...module_utils._base.effects import UNKNOWN
from ...module_utils._base.shapes import Record
from ...module_utils._base.x509 import keys
from ...module_utils._system.systemd import drop_in_path
from .._ansible import warn
from .._ciphers import offload
from .._declared import hardware, roles
from .._errors import InputError, at
from .._step import Step, Steps
from . import host_choice, kept_files, rsa_key_exchange, their_openssl
from .rsa_key_exchange import Offer
from .sites import Sites, endpoints, require_two_kinds

INTERFACES = {"auto": "pkcs11_interface", "engine": "pkcs11_engine", "provider": "pkcs11_provider"}
PREFERRED = ("engine", "provider")
NOT_INSTALLED = {
    "absent": "is not on the host. Run the role zlinux.crypto.pkcs11_certificate",
    "requested": "still waits for the CA. Keep the site on its present certificate until then",
    "mismatched": "does not match its key. Supply the CA's certificate for that key",
}
# At each login SoftHSM empties the token's file and writes it again. A worker that starts just then finds no token.
# The engine looks again at the next handshake, and the provider never does.
NO_PROVIDER_FOR_SOFTHSM = (
    "the PKCS#11 provider cannot serve reliably from a SoftHSM2 token: a worker that starts while another logs in "
    "finds no token, and fails all its handshakes. Use a token of type soft, or the engine where the host has it."
)
NEEDS_PROVIDER = "with OpenSSL 3 they need the PKCS#11 provider instead of the engine"
OLD_PROVIDER = "the installed pkcs11-provider is older than 0.5, the first release that has them"
# These releases free an engine only at exit, after SoftHSM2 is unloaded, and libp11 before 0.4.13 then crashes.
# Preloading SoftHSM2 avoids that, because the library that is loaded first is unloaded last.
KEEPS_ENGINE_TO_THE_END = ("3.0.12", "3.0.13", "3.1.4", "3.1.5", "3.2.0", "3.2.1")


def _has(interface: str, server: Record, host: Record) -> bool:
    """In check mode the `components` that were chosen are not installed yet."""
    return bool(server["openssl"][INTERFACES[interface]]) or INTERFACES[interface] in host.get("components", [])


def _crashes_at_exit(token: Record, openssl: Record) -> bool:
    return token["type"] == "softhsm" and openssl["version"] in KEEPS_ENGINE_TO_THE_END


class OpensslSites(Sites):
    # The step that reads the host, and the key of its answer that describes the server.
    read_by = ("service_info", "server")
    # A role without a class of its own may have a template for the engine alone.
    takes_both_interfaces = False

    @property
    def folder(self) -> str:
        return f"/etc/zlinux-crypto/{self.role.name}"

    @property
    def uses_ibmca(self) -> bool:
        return bool(self.entries and self.inventory.flag(f"zlinux_{self.role.name}_ibmca"))

    @property
    def interface(self) -> str:
        return self.inventory.choice(f"zlinux_{self.role.name}_interface", list(INTERFACES), "auto")

    def check(self, entries: list[Record]) -> None:
        places: dict[tuple[object, ...], str] = {}
        for site in entries:
            twin = places.setdefault((site["address"], site["port"], site["server_name"]), site["name"])
            if twin != site["name"]:
                raise self.refusal(site, f"it has the same port and server_name as {twin}.")
        tokens = sorted({name for site in entries for name in site["tokens"]})
        if len(tokens) > 1:
            program = self.described["program"]
            raise InputError(f"{self.variable} uses the tokens {' and '.join(tokens)}. One {program} can use only one.")
        if entries and self.interface and tokens and self.inventory.flag(f"zlinux_{self.role.name}_ibmca"):
            raise InputError(
                f"zlinux_{self.role.name}_ibmca is for key files, and a site has its key in a token. Choose one."
            )
        for name in tokens:
            self._require_reliable(self.inventory.token_reference(name), self.interface)

    def _require_reliable(self, token: Record, interface: str) -> None:
        if (token["type"], interface) == ("softhsm", "provider"):
            raise InputError(f"{self.variable}: {NO_PROVIDER_FOR_SOFTHSM}")

    def reader(self) -> Step | None:
        return self.step(self.read_by[0]) if "adopt" in self.keys else None

    def site_steps(self) -> Steps:
        components = ["openssl", *(self.inventory.ibmca_components() if self.uses_ibmca else [])]
        components += [INTERFACES[self.interface]] if any(site["tokens"] for site in self.entries) else []
        ibmca = {"interface": "auto", **hardware.ibmca_choice(self.inventory.variable)} if self.uses_ibmca else None
        read = self.step(self.read_by[0], certificates=self.certificate_references(), ibmca=ibmca)
        # A server whose virtual hosts are adopted is installed already, perhaps from other packages.
        install = self.step("packages", components=components)
        is_there = not self.has_own_file and not all(site["include_only"] for site in self.entries)
        install = Step("packages", {"components": components}) if is_there else install
        *installed, host = yield [install, read] if self.entries else [read]
        host = {**host, "components": [each for answer in installed for each in answer.get("components", [])]}
        server = host[self.read_by[1]]
        offers = self._offers_for_provider(server, host)
        if offers and not _has("provider", server, host):
            # A host that has to stay on the engine does not refresh its package lists in every run.
            refresh = not all(each.is_served or each.is_only_possible(server) for each in offers)
            added, host = yield [Step("packages", {"components": ["pkcs11_provider_first"], "refresh": refresh}), read]
            host = {**host, "components": [each for it in (*installed, added) for each in it.get("components", [])]}
            server = host[self.read_by[1]]
        requested = {name for name, each in host["certificates"].items() if each["state"] == "requested"}
        coming = requested & set(self.inventory.issued_in_run())
        if any(coming & set(site["certificates"]) for site in self.entries if site["name"] in server["sites"]):
            return []
        return [self._change(self.plan(server, host), server)]

    def steps_once_issued(self, peers: list[Record]) -> Steps:
        """The server is installed first, since it answers the CA's challenges. Only a site that serves holds it up."""
        return self.steps(peers)

    @property
    def has_own_file(self) -> bool:
        return not all(site["adopt"] for site in self.entries)

    def plan(self, server: Record, host: Record) -> Record:
        """What the templates get. It holds no secret."""
        sites = [site for site in (self._site(entry, server, host) for entry in self.entries) if site]
        kept = kept_files.apply(self.variable, sites, server, host["certificates"])
        pairs, ibmca = [pair for site in sites for pair in site["pairs"]], host["ibmca"] or {}
        token = next((pair["token"] for pair in pairs if pair["token"]), None)
        interface = token and self.interface.replace("auto", self._best_interface(server, host))
        if token and interface:
            self._require_reliable(token, interface)
            self._require_rsa_key_exchange(interface, server, host)
        clash = interface and their_openssl.token_clash(server, sites, [pair["key"] for pair in pairs], interface)
        if clash := clash or ((token or ibmca) and their_openssl.config_clash(server["openssl"], bool(token))):
            raise InputError(f"{self.variable}: {clash}")
        pin_name, pin_format = ("pin.cnf", "openssl") if interface == "engine" else ("pin", "plain")
        pin_file = interface and {"path": f"{self.folder}/{pin_name}", "format": pin_format}
        files = [file for each in (*sites, *pairs) for file in each.pop("files")]
        files += [file for pair in pairs if pair["token"] for file in self.name_token_key(pair, interface)]
        for site in (each for each in sites if each["pairs"]):
            site.update({key: site["pairs"][0][key] for key in ("certificate_file", "key", "token")})
        site_files, edits, adopted, awaited = self.adopt(sites, server)
        for name, theirs in kept.items():
            adopted[name]["kept"] = theirs
        return {
            "sites": [site for site in sites if not site["adopt"]],
            "endpoints": endpoints(sites),
            "waiting": [each["name"] for each in self.entries if each["name"] not in [site["name"] for site in sites]],
            "token": token,
            "interface": interface,
            "preload": token["library"] if token and _crashes_at_exit(token, server["openssl"]) else None,
            "ibmca_config": ibmca.get("service_config"),
            "route": f"PKCS#11 {interface}" if token else ibmca.get("interface") and f"ibmca {ibmca['interface']}",
            "openssl_config": f"{self.folder}/openssl.cnf",
            "pin_file": pin_file,
            "pin_files": [pin_file],
            "files": [*files, *site_files],
            "tokens": sorted({name for site in sites for name in site["tokens"]}),
            # These go to `service_config` as they are.
            "options": {"validate": server.get("validate"), "edits": edits, "adopted": adopted, "awaited": awaited},
        }

    def _best_interface(self, server: Record, host: Record) -> str:
        there = [each for each in PREFERRED if _has(each, server, host)]
        if "provider" in there and self._offers_for_provider(server, host):
            return "provider"
        return [*(each for each in there if each in self.usable_interfaces(server)), *there, *PREFERRED][0]

    def _offers(self, server: Record, host: Record) -> list[Offer]:
        """The sites that offer RSA key exchange with a key in the token, also those that wait for a CA."""
        by_policy, offers = rsa_key_exchange.is_among(self.inventory.cipher_policy.suites), []
        records = host_choice.records_by_host(server)
        for site, name in ((each, name) for each in self.entries for name in each["certificates"]):
            key = host["certificates"][name]["key"]
            if key["token"] and self._spec(name, key).startswith("rsa"):
                wanted, is_served = rsa_key_exchange.offered(self.variable, site, server, records, by_policy)
                usual = by_policy or not token_types.of(key["token"]["type"]).signs_only
                decrypts = usual if key.get("decrypts") is None else key["decrypts"]
                # The user can give such a site other suites at any time, and reload the server without us.
                offers += [Offer(site, name, decrypts, is_served, wanted)] if wanted or site["include_only"] else []
        return offers

    def _offers_for_provider(self, server: Record, host: Record) -> list[Offer]:
        """Those for whose sake `auto` takes the provider, if the host can have it."""
        offers = [each for each in self._offers(server, host) if each.key_decrypts]
        needs_it = offers and self.interface == "auto" and not server["openssl"]["engine_decrypts"]
        return offers if needs_it and not self.provider_obstacle(server) else []

    def provider_obstacle(self, server: Record) -> str | None:
        """Why the provider cannot do RSA key exchange for this server."""
        if not self.takes_both_interfaces:
            return f"the role uses it only with `zlinux_{self.role.name}_interface: provider`"
        tokens = [self.inventory.token_reference(name) for site in self.entries for name in site["tokens"][:1]]
        if tokens[0]["type"] == "softhsm":
            return "it cannot serve reliably from SoftHSM2, as it can from a token of type soft"
        return OLD_PROVIDER if "rsa_key_exchange" in server["openssl"]["provider_lacks"] else None

    def _require_rsa_key_exchange(self, interface: str, server: Record, host: Record) -> None:
        """The suites would still be offered, and fail. A fault that the site has already stops no run."""
        for offer in (each for each in self._offers(server, host) if each.is_made):
            cause = self._why_not_decrypting(offer, interface, server)
            if not cause:
                continue
            own = "Take the TLS_RSA suites out of zlinux_cipher_policy"
            by_policy = offer.site["adopt_ciphers"] or not offer.site["adopt"]
            theirs = "Add `:!kRSA` to its cipher list, or set `adopt_ciphers: true` under a policy without them"
            problem = self.refusal(
                offer.site,
                f"it offers suites with RSA key exchange, which fail with its key in the token: {cause}. "
                f"Does no client need them? {own if by_policy else theirs}. The key can also stay in a file.",
            )
            if not (offer.is_served and server["route"] == f"PKCS#11 {interface}"):
                raise problem
            warn(str(problem))

    def _why_not_decrypting(self, offer: Offer, interface: str, server: Record) -> str | None:
        if not offer.key_decrypts:
            return (
                f"the key of {offer.certificate} may only sign. Under `zlinux_cipher_policy: legacy`, a key that is "
                "made or imported with a new label may also decrypt"
            )
        if interface == "provider":
            return OLD_PROVIDER if "rsa_key_exchange" in server["openssl"]["provider_lacks"] else None
        if server["openssl"]["engine_decrypts"]:
            return None
        obstacle = self.provider_obstacle(server)
        if self.interface == "engine" and not obstacle:
            return f"{NEEDS_PROVIDER}. Set zlinux_{self.role.name}_interface: auto"
        return f"{NEEDS_PROVIDER}, and {obstacle or 'no repository of the host has the package pkcs11-provider'}"

    def usable_interfaces(self, server: Record) -> list[str]:
        return list(PREFERRED)

    def name_token_key(self, pair: Record, interface: str | None) -> list[Record]:
        """For a server that does not take the key's URI as it is. Returns the files that this needs."""
        return []

    def require_room(self, site: Record, server: Record) -> None:
        """Among the `virtual_hosts` of others, if the reader lists any."""
        for other in server.get("virtual_hosts", []):
            if site["port"] in other["ports"] and (site["server_name"] in other["names"] or not other["tls"]):
                clash = f"serves {site['server_name']}" if other["tls"] else "serves plain HTTP"
                advice = " To serve it from there, set `adopt: true`." if other["tls"] else ""
                reason = f"a virtual host in {other['file']} already {clash} on port {site['port']}.{advice}"
                raise self.refusal(site, reason)

    def _change(self, plan: Record, server: Record) -> Step:
        given = {"plan": plan, "server": server, "service": self.described}
        files = [*plan["files"], *([self.file(server["config"], **given)] if self.has_own_file else [])]
        if plan["route"]:
            to_token = str(roles.FOLDER / "pkcs11_token/templates/openssl.cnf.j2")
            by_ibmca = {"path": plan["openssl_config"], "content": plan["ibmca_config"], "mode": "0644"}
            files.append(self.file(plan["openssl_config"], to_token, **given) if plan["token"] else by_ibmca)
            unit_template = str(self.role.folder / "templates/unit.conf.j2")
            files.append(self.file(drop_in_path(server["unit"], "zlinux-crypto"), unit_template, **given))
        return self.step(
            "service_config",
            unit=server["unit"],
            user=server["user"],
            log=server.get("error_log"),
            files=files,
            endpoints=plan["endpoints"],
            tokens=self.logins([plan], plan["pin_files"]),
            interface=plan["route"],
            libica=bool(plan["ibmca_config"]),
            **plan["options"],
        )

    def _site(self, site: Record, server: Record, host: Record) -> Record | None:
        """None while the site waits for a CA."""
        held = {name: host["certificates"][name] for name in site["certificates"]}
        if any(each["state"] == "requested" for each in held.values()) and site["name"] not in server["sites"]:
            return None
        for name, each in held.items():
            if each["state"] != "installed" and not self.inventory.is_check_mode:
                raise self.refusal(site, f"the certificate {name} {NOT_INSTALLED[each['state']]}.")
            self.inventory.require_servable(each["key"]["spec"], name)
        with at(f"{self.variable}.{site['name']}"):
            require_two_kinds([each["key"]["spec"] for each in held.values()])
        if not site["adopt"]:
            self.require_room(site, server)
        contents = {
            "client_ca_file": (".clients.pem", site["client_ca"]),
            "proxy_ca_file": (".backend.pem", site["proxy_ca"]),
        }
        paths = {key: text and f"{self.folder}/{site['name']}{ending}" for key, (ending, text) in contents.items()}
        return {
            **site,
            **paths,
            "pairs": [self._pair(site, name, each) for name, each in held.items()],
            "policy": {**self._policy(held, host), "groups": self._groups(site, server)},
            "files": [{"path": paths[key], "content": contents[key][1], "mode": "0644"} for key in paths if paths[key]],
        }

    def _pair(self, site: Record, name: str, held: Record) -> Record:
        """The service gets its own copy, so that a new certificate is swapped, checked and restored with the rest.

        Adopted sites can share their lines, so their copy is named after the certificate.
        """
        by_site = name == site["certificate"] and not site["adopt"]
        stem = f"{self.folder}/{site['name']}" if by_site else f"{self.folder}/by-certificate/{name}"
        return {
            "name": name,
            "stem": stem,
            "spec": self._spec(name, held["key"]),
            "certificate_file": f"{stem}.crt",
            "key": held["key"]["exact_location"],
            "token": held["key"]["token"],
            "by_hand": {"certificate_file": held["path"], "key": held["key"]["location"]},
            "files": [{"path": f"{stem}.crt", "content": held["pem"] or f"{UNKNOWN}\n", "mode": "0644"}],
        }

    def _groups(self, site: Record, server: Record) -> str | None:
        """OpenSSL picks the group before it reads the server name, so a port's default host decides for all on it."""
        if site["adopt"] and (not site["adopt_ciphers"] or self._decides_for_others(site, server)):
            return None
        return self.inventory.cipher_policy.groups.for_openssl(server["openssl"]["groups"])

    def _decides_for_others(self, site: Record, server: Record) -> bool:
        """A virtual host that the user writes may become its port's default."""
        hosts = server["tls_hosts"]
        consenting = [each for each in self.entries if each["adopt"] and each["adopt_ciphers"]]
        on_port = [each for each in hosts if any(it["port"] in (site["port"], None) for it in each["addresses"])]
        own = host_choice.require(self.variable, site, server)
        behind = on_port if site["include_only"] else host_choice.behind(own, hosts)
        ours = [host_choice.require(self.variable, each, server) for each in consenting] if behind else []
        return any(all(other is not each for each in ours) for other in behind)

    def _policy(self, held: Record, host: Record) -> Record:
        """By the first certificate. In check mode neither the key nor ibmca may be there yet."""
        name = next(iter(held), None)
        key = held[name]["key"] if name else {"token": None, "spec": None}
        path = offload.path_of((key["token"] or {}).get("type"), self.uses_ibmca)
        abilities, chosen = host["offload"].copy(), (host["ibmca"] or {}).get("algorithms")
        abilities.update({"ibmca_algorithms": chosen} if chosen else {})
        return self.inventory.cipher_policy_for(offload.Stack(abilities, path, self._spec(name, key))).render("openssl")

    def _spec(self, name: str | None, key: Record) -> str:
        return str(key["spec"] or (name and self.inventory.certificate(name)["key"]) or keys.DEFAULT_SPEC)
