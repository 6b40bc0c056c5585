# SPDX-License-Identifier: GPL-3.0-or-later
"""What nginx needs beyond any server that uses OpenSSL: its names for a key, its listeners and its start."""

import posixpath
import re
import shlex

from ...module_utils._base.effects import UNKNOWN
from ...module_utils._base.errors import ParseError
from ...module_utils._base.parsers import nginx_conf
from ...module_utils._base.shapes import Record
from ...module_utils._base.virtual_hosts import TlsHost
from ...module_utils._keys.pkcs11 import key_uris, secure_keys
from .._errors import InputError
from . import nginx_commands, rehearsal, their_openssl
from .line_edits import Lines
from .openssl_sites import OpensslSites

FIRST_WITH_TLS13_SUITES = (1, 19, 4)
USUAL_TLS13_SUITES = {"TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"}


class Nginx(OpensslSites):
    read_by = ("nginx_info", "nginx")
    takes_both_interfaces = True
    _version: str | None = None
    _has_section = False

    def plan(self, server: Record, host: Record) -> Record:
        if self.has_own_file and not server["config"]:
            raise InputError(
                f"The http block of {server['main']} does not include {server['folders'][-1]}/*.conf. "
                "Add that line at its end."
            )
        self._version, self._has_section = server["version"], server["commands"]["has_section"]
        plan = super().plan(server, host)
        for site in plan["sites"]:
            site.update(listens=_listens(site, server), tls13_suites=self._tls13_suites(site))
        obstacle = nginx_commands.obstacle(server, bool(plan["preload"]))
        plan["reads_own_section"] = bool(plan["token"]) and self._has_section
        block = self._block_for_commands(plan, server["commands"], is_wanted=bool(plan["token"]) and not obstacle)
        changing = {server["config"], *(each["path"] for each in plan["options"]["edits"])}
        gone = None if self.has_own_file else server["config"]
        options = {
            **plan["options"],
            "validate": self._check(plan, server, with_commands=any(each["content"] for each in block)),
            "main_config": rehearsal.main_config("nginx", server, changing, without=gone),
        }
        if loss := plan["token"] and nginx_commands.loss(server, obstacle, is_shared=bool(options["adopted"])):
            options.update(needs=[nginx_commands.CONSENT], consequence=loss)
        if plan["interface"] == "engine" and self._has_section:
            plan["pin_files"].append({"path": self._plain_pin, "format": "plain"})
        start = plan["token"] and _in_foreground(server, plan["token"])
        return {**plan, "files": [*plan["files"], *block], "start": start, "options": options}

    @property
    def _plain_pin(self) -> str:
        """The engine's key lines name it, since the system's openssl.cnf must not hold the PIN."""
        return f"{self.folder}/pin"

    def _block_for_commands(self, plan: Record, system: Record, is_wanted: bool) -> list[Record]:
        """The change to the system's openssl.cnf, if it needs one."""
        template = str(self.role.folder / "templates/commands.cnf.j2")
        wanted = self.file("", template, plan=plan, system=system)["content"] if is_wanted else None
        is_stale = wanted != system["block"] and not system["obstacle"] and system["path"]
        return [{"path": system["path"], "content": wanted, "block": True}] if is_stale else []

    def _check(self, plan: Record, server: Record, with_commands: bool) -> list[str]:
        """It loads every key, so it needs what the unit has: the token's group and our OpenSSL configuration."""
        check = [server["command"], "-t", "-q", "-c", server["main"]]
        as_unit = [
            *(["env", f"OPENSSL_CONF={plan['openssl_config']}"] if plan["route"] else []),
            *([f"LD_PRELOAD={plan['preload']}"] if plan["preload"] else []),
            *check,
        ]
        # A line that someone else wrote for the engine does not name the PIN's file.
        edited = [each for each in plan["options"]["adopted"].values() if "file" in each and each["theirs"]]
        if with_commands and not their_openssl.other_token_keys(server, edited):
            plain = ["env", f"OPENSSL_CONF={server['commands']['path']}", *check]
            as_unit = ["sh", "-c", f"{shlex.join(as_unit)} && {shlex.join(plain)}"]
        in_group = ["runuser", "-u", "root", "-g", "root", "-G", plan["token"]["group"], "--"] if plan["token"] else []
        return [*in_group, *as_unit]

    def provider_obstacle(self, server: Record) -> str | None:
        """Lines that name the engine and are not ours to rewrite need our configuration to keep it."""
        if server["route"] == "PKCS#11 engine":
            edited = [each for each in server["adopted"].values() if "ssl_certificate_key" in each["theirs"]]
            for place in their_openssl.other_token_keys(server, edited):
                return f"{place} names the engine"
        return super().provider_obstacle(server)

    def name_token_key(self, pair: Record, interface: str | None) -> list[Record]:
        """nginx reads a URI itself only from 1.29 on."""
        if interface == "engine":
            for each in (pair, pair["by_hand"]):
                each["key"] = f"engine:pkcs11:{each['key']}"
            pair["key"] += f"?pin-source=file:{self._plain_pin}" if self._has_section else ""
            return []
        content = f"{UNKNOWN}\n" if UNKNOWN in pair["key"] else key_uris.pointer(pair["key"])
        pointer = {"path": f"{pair['stem']}.uri.pem", "content": content, "mode": "0644"}
        pair["key"] = pair["by_hand"]["key"] = pointer["path"]
        return [pointer]

    def require_inside_site(self, directives: str) -> None:
        try:
            nginx_conf.parse(directives, "directives")
        except ParseError as error:
            raise InputError(str(error)) from None

    def lines(self, site: Record, host: TlsHost) -> Lines:
        pairs, policy = site["pairs"], site["policy"]
        lines = {
            "ssl_certificate": [f'ssl_certificate "{each["certificate_file"]}";' for each in pairs],
            "ssl_certificate_key": [f'ssl_certificate_key "{each["key"]}";' for each in pairs],
        }
        if site["adopt_ciphers"]:
            tls13 = self._tls13_suites(site)
            lines["ssl_protocols"] = [f"ssl_protocols {' '.join(policy['protocols'])};"]
            lines["ssl_prefer_server_ciphers"] = ["ssl_prefer_server_ciphers on;"]
            lines["ssl_ciphers"] = policy["cipher_list"] and [f"ssl_ciphers {policy['cipher_list']};"]
            lines["ssl_conf_command ciphersuites"] = [f"ssl_conf_command Ciphersuites {tls13};"] if tls13 else []
        if site["adopt_ciphers"] and policy["groups"]:
            lines["ssl_ecdh_curve"] = [f"ssl_ecdh_curve {policy['groups']};"]
            # The server's own Groups command would override ssl_ecdh_curve.
            if any(each["kind"] == "ssl_conf_command groups" for each in host["lines"]):
                lines["ssl_conf_command groups"] = [f"ssl_conf_command Groups {policy['groups']};"]
        return {kind: texts for kind, texts in lines.items() if texts}

    def require_room(self, site: Record, server: Record) -> None:
        """Also refuses a site that would take requests from an existing server."""
        neighbours = [other for other in server["virtual_hosts"] if other["port"] == site["port"]]
        for address in _listens(site, server):
            sharing = [other for other in neighbours if other["address"] == address]
            covering = [other for other in neighbours if other["address"] == ("[::]" if ":" in address else "*")]
            named = [other for other in sharing if site["server_name"] in other["names"]]
            if named or (sharing and not any(other["tls"] for other in sharing)):
                problem = f"already serves {site['server_name'] if named else 'plain HTTP'} on port {site['port']}."
                problem += " To serve it from there, set `adopt: true`." if named else ""
            elif sharing and not any(other["default"] or other["before_ours"] for other in sharing):
                problem = f"would no longer be the default of port {site['port']}. Add default_server to its listen."
            elif covering and not sharing:
                problem = f"would lose its requests to {address}:{site['port']}. Leave `address` out."
            else:
                continue
            raise self.refusal(site, f"the server at {(named or sharing or covering)[0]['file']} {problem}")

    def _tls13_suites(self, site: Record) -> str | None:
        suites: str | None = site["policy"]["ciphersuites"]
        version = tuple(map(int, self._version.split("."))) if self._version else FIRST_WITH_TLS13_SUITES
        if not suites or version >= FIRST_WITH_TLS13_SUITES:
            return suites
        if set(suites.split(":")) != USUAL_TLS13_SUITES:
            raise self.refusal(
                site,
                f"nginx {self._version} cannot choose its TLS 1.3 suites, which 1.19.4 can. Update nginx, "
                "or keep all three usual TLS 1.3 suites in the policy.",
            )
        return None


def _listens(site: Record, server: Record) -> list[str]:
    """On a port that is already in use, adds no address family, since its clients would all come to our site."""
    everywhere = ["*", "[::]"] if server["ipv6"] else ["*"]
    opened = {other["address"] for other in server["virtual_hosts"] if other["port"] == site["port"]}
    return [site["bind"]] if site["address"] else [each for each in everywhere if each in opened] or everywhere


def _in_foreground(server: Record, token: Record) -> str:
    """The unit's own command with `daemon off`. As a daemon, nginx loses its workers at the first reload."""
    words = list(server["start"])
    if server["daemon"] == "on":
        raise InputError(f"With a token nginx cannot reload as a daemon. Remove `daemon on` from {server['main']}.")
    if not posixpath.basename(words[0]).startswith("nginx"):
        raise InputError(f"{server['unit']} starts nginx through {words[0]}, so `daemon off` cannot be added to it.")
    position = words.index("-g") if "-g" in words else len(words)
    others = re.sub(r"\bdaemon\s+\w+\s*;", "", "".join(words[position + 1 : position + 2])).strip()
    # Workers drop every variable that is not named, and each starts the CCA token anew.
    kept = [f"env {name};" for name in (secure_keys.ADAPTER, secure_keys.DOMAIN) if token["type"] == "cca"]
    directives = " ".join(filter(None, [None if server["daemon"] else "daemon off;", *kept, others]))
    words[position : position + 2] = ["-g", directives] if directives else []
    return " ".join(
        '"' + re.sub(r'(["\\])', r"\\\1", word) + '"' if re.search(r"[\s\"'\\;]", word) else word for word in words
    )
