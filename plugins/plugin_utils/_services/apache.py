# SPDX-License-Identifier: GPL-3.0-or-later
"""What httpd needs beyond any server that uses OpenSSL: its modules, listeners and MPM, and its directives."""

from ...module_utils._base.shapes import Record
from ...module_utils._base.virtual_hosts import Edit, TlsHost, served_pairs
from .._ansible import warn
from .._errors import InputError
from . import host_choice, httpd_room, rehearsal
from .line_edits import Lines
from .openssl_sites import OpensslSites
from .sites import listens

THREADED_MPMS = ("event", "worker")
LEAVING_PREFORK = {
    "debian": "run `a2dismod mpm_prefork; a2enmod mpm_event`",
    "redhat": "replace both `mpm_prefork` with `mpm_event` in /etc/httpd/conf.modules.d/00-mpm.conf",
}


class Apache(OpensslSites):
    read_by = ("apache_info", "httpd")
    takes_both_interfaces = True

    def plan(self, server: Record, host: Record) -> Record:
        plan = super().plan(server, host)
        self._require_interface(plan["interface"], server)
        if server["mpm"] == "prefork" and server.get("caches_keys") and server["family"] in LEAVING_PREFORK:
            warn(
                "After this change httpd no longer needs the prefork MPM, and stays on it. If the collection moved it "
                f"there, you can go back: {LEAVING_PREFORK[server['family']]}, and restart httpd."
            )
        proxying = ["proxy", "proxy_http", "headers"] if any(site["proxy"] for site in plan["sites"]) else []
        modules = {name: f"{server['module_folder']}/mod_{name}.so" for name in ["ssl", "socache_shmcb", *proxying]}
        if self.has_own_file and (clash := httpd_room.module_clash(modules, server)):
            raise InputError(f"{self.variable}: {clash}")
        own = listens(plan["sites"], server["listens"])
        always = listens(plan["sites"], [*server["listens"], *server["listens_with_ssl"]])
        options = {**plan["options"], **self._check(plan["options"]["edits"], server)}
        return {
            **plan,
            "listens": [each for each in own if each in always],
            "listens_without_ssl": [each for each in own if each not in always],
            "modules": {name: server["module_files"].get(name, usual) for name, usual in modules.items()},
            "names_engine": plan["interface"] == "engine" and _lacks_engine_name(server),
            "may_add_cache": httpd_room.may_add_cache(server),
            "has_threads": True,  # also under prefork, so that the owner can change the MPM
            "options": options,
        }

    def usable_interfaces(self, server: Record) -> list[str]:
        return list(server["interfaces"])

    def provider_obstacle(self, server: Record) -> str | None:
        if "provider" not in server["interfaces"]:
            return f"the mod_ssl of httpd {server['version']} cannot use it"
        return _against_provider(server) or super().provider_obstacle(server)

    def _require_interface(self, interface: str | None, server: Record) -> None:
        """httpd's own check loads no key, so it would only fail to start."""
        httpd, others = f"httpd {server['version']}", [each for each in server["interfaces"] if each != interface]
        if interface and interface not in server["interfaces"]:
            advice = f"Set zlinux_apache_interface: {others[0]}, or use" if others else "Use"
            raise InputError(
                f"{self.variable}: the mod_ssl of {httpd} cannot load a key through the PKCS#11 {interface}. "
                f"{advice} a build that can: the engine came with 2.4.42, and the provider with 2.4.62."
            )
        obstacle = interface == "provider" and server.get("route") != "PKCS#11 provider" and _against_provider(server)
        if obstacle:
            raise InputError(f"{self.variable}: the PKCS#11 provider cannot be used, because {obstacle}.")
        if interface == "engine" and _lacks_engine_name(server) and not self.has_own_file:
            raise InputError(
                f"{self.variable}: {httpd} asks no engine for a key unless one is named. Add `SSLCryptoDevice pkcs11` "
                "to its configuration, outside any virtual host, or update it."
            )

    def _check(self, edits: list[Edit], server: Record) -> Record:
        command = server["validate"] if self.has_own_file else server["validate"][: server["validate"].index("-c")]
        if not (edits or any(each["adopt"] for each in self.entries)) or not server["main"]:
            return {"validate": command}
        main_config = rehearsal.main_config("apache", server, {each["path"] for each in edits})
        return {"validate": [*command, "-f", server["main"]], "main_config": main_config}

    def require_inside_site(self, directives: str) -> None:
        httpd_room.require_inside_site(directives)

    def require_room(self, site: Record, server: Record) -> None:
        """A site that is already served is not refused for a conflict that it has always had."""
        super().require_room(site, server)
        is_new = site["name"] not in server["sites"]
        clash = httpd_room.listen_clash(site, server["listens"]) or (is_new and httpd_room.host_clash(site, server))
        serving = [(each["address"], each["port"]) for each in self.entries if each["name"] in server["sites"]]
        if not clash and (site["address"], site["port"]) not in serving:
            clash = httpd_room.default_clash(site, server)
        if clash:
            raise self.refusal(site, clash)
        default = httpd_room.default_host(site, server)
        if default and is_new:
            warn(
                f"{self.variable}.{site['name']}: clients that send no name, as many health checks do, get the "
                f"certificate of the virtual host at {default['file']}:{default['line']}. To change that, adopt it."
            )

    def lines(self, site: Record, host: TlsHost) -> Lines:
        pairs, policy = site["pairs"], site["policy"]
        # A virtual host inherits the whole server's lines beyond the number of its own.
        inherited = sum(each["kind"] == "sslcertificatefile" for each in host["inherited"])
        named = pairs[:1] * (inherited - len(pairs)) + pairs if len(served_pairs(host)) <= len(pairs) else pairs
        lines = {
            "sslcertificatefile": [f'SSLCertificateFile "{each["certificate_file"]}"' for each in named],
            "sslcertificatekeyfile": [f'SSLCertificateKeyFile "{each["key"]}"' for each in named],
        }
        for line in host_choice.of_kind(host, "sslcertificatechainfile") if pairs else []:
            if len(pairs) > 1:
                reason = f"{line['place']} names one chain for two certificates. Append each chain to its certificate."
                raise host_choice.Refusal(self.variable, site["name"], reason)
            # Given the certificate's own file, httpd takes the rest of it as the chain.
            lines[line["kind"]] = [f'SSLCertificateChainFile "{pairs[0]["certificate_file"]}"']
        if site["adopt_ciphers"]:
            lines["sslprotocol"] = ["SSLProtocol -all +" + " +".join(policy["protocols"])]
            lines["sslhonorcipherorder"] = ["SSLHonorCipherOrder on"]
            lines["sslciphersuite"] = policy["cipher_list"] and [f"SSLCipherSuite {policy['cipher_list']}"]
            tls13 = policy["ciphersuites"] and [f"SSLCipherSuite TLSv1.3 {policy['ciphersuites']}"]
            lines["sslciphersuite tlsv1.3"] = tls13
            lines["sslopensslconfcmd groups"] = policy["groups"] and [f"SSLOpenSSLConfCmd Groups {policy['groups']}"]
        return {kind: texts for kind, texts in lines.items() if texts}


def _device(httpd: Record) -> str | None:
    return None if str(httpd["crypto_device"]).lower() == "builtin" else httpd["crypto_device"]


def _against_provider(httpd: Record) -> str | None:
    """With the provider we hide all engines from httpd."""
    if _device(httpd):
        return f"httpd has `SSLCryptoDevice {_device(httpd)}`, and can load no engine beside it"
    if httpd["openssl"].get("engine_users"):
        return f"{httpd['openssl']['engine_users'][0]} gives httpd an engine, and it can load none beside the provider"
    if httpd["mpm"] in THREADED_MPMS and "threads" in httpd["openssl"].get("provider_lacks", []):
        return f"the installed release fails handshakes under the {httpd['mpm']} MPM"
    return None


def _lacks_engine_name(httpd: Record) -> bool:
    """Any engine's name will do, such as that of ibmca."""
    return bool(httpd["engine_must_be_named"]) and not _device(httpd)
