# SPDX-License-Identifier: GPL-3.0-or-later
"""IBM HTTP Server and GSKit. They are asked about throwaway files, and never about a token or a site."""

import glob
import os
import re
from typing import Callable, Iterator, List, Tuple

from ..._base.errors import NotSetUp
from ..._base.x509 import certificates
from ..._services.ihs import configuration, gskit, key_database, server, trial
from ..._system import commands, disk, processes

USUAL_PLACES = (
    server.DEFAULT_HOME,
    "/opt/IBM/HTTPServer*",
    "/opt/ibm/HTTPServer*",
    "/opt/IBM/*/HTTPServer*",
    "/opt/IHS*",
)
LABEL = "a label"
TLS12, TLS13 = "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384", "TLS_AES_256_GCM_SHA384"
CHACHA = "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256"


def run(check: Callable[..., None], keep: Callable[[str, str, str], None]) -> None:
    found = homes()
    if not found:
        check("IBM HTTP Server and GSKit", _absent)
    for number, home in enumerate(found, 1):
        suffix = f" ({number})" if len(found) > 1 else ""
        with disk.scratch("assumptions") as folder:
            product = Product(home, folder, keep, number)
            check(f"GSKit: an empty key database{suffix}", product.empty_database)
            check(f"GSKit: a chain whose CA is already there{suffix}", product.chain)
            check(f"IBM HTTP Server: the list of suites{suffix}", product.suites)
            check(f"IBM HTTP Server: the collection's directives{suffix}", product.lines)
            check(f"IBM HTTP Server and GSKit{suffix}", product.answers, on_details="noted")


def homes() -> List[str]:
    # Its programs are run as root, so a running one counts only if root started it.
    pids = [each.pid for each in processes.running() if each.name == "httpd" and _is_roots(each.pid)]
    running = [os.path.dirname(os.path.dirname(os.path.realpath(f"/proc/{pid}/exe"))) for pid in pids]
    places = {*running, *(os.path.realpath(path) for each in USUAL_PLACES for path in glob.glob(each))}
    return sorted(
        home for home in places if all(os.path.exists(f"{home}/bin/{x}") for x in ("gskcapicmd", "apachectl"))
    )


def _is_roots(pid: int) -> bool:
    return bool(re.search(r"(?m)^Uid:\s+0\s", processes.read(pid, "status")))


def _absent() -> List[str]:
    raise NotSetUp("IBM HTTP Server is not in its usual folders, and is not running.")


class Product:
    def __init__(self, home: str, folder: str, keep: Callable[[str, str, str], None], number: int) -> None:
        self._home, self._folder, self._keep, self._number = home, folder, keep, number
        self._database = os.path.join(folder, "key.kdb")
        self._notes: List[str] = []

    def empty_database(self) -> Iterator[str]:
        program = gskit.tool(self._home)
        key_database.open_copy(program, self._database, None)
        listed = gskit.listing(program, self._database)
        self._save("gskit-empty-list", "gskcapicmd -cert -list", listed)
        self._notes.append(f"listing an empty key database ends with status {listed.status}")
        if key_database.labels(program, self._database):
            yield "a new key database has certificates, each of which would be trusted as a CA for clients"
        missing = commands.run([program, "-cert", "-list", "-db", self._database + ".kdb", "-stashed"], check=False)
        if missing.status == 0:
            yield "listing a key database that does not exist ends with status 0"

    def chain(self) -> Iterator[str]:
        def at(name: str) -> str:
            return os.path.join(self._folder, name)

        program = gskit.tool(self._home)
        request = ["openssl", "req", "-new", "-newkey", "rsa:2048", "-nodes", "-config", at("request.cnf")]
        sections = "[req]\ndistinguished_name=name\n[name]\n[ca]\nbasicConstraints=critical,CA:true\n"
        disk.write_state(at("request.cnf"), disk.FileState(sections.encode()))
        authority = ["-x509", "-extensions", "ca", "-subj", "/CN=Throwaway CA", "-keyout", at("ca.key")]
        commands.run([*request, *authority, "-out", at("ca.crt")])
        asked = commands.run([*request, "-subj", "/CN=localhost", "-keyout", at("own.key")]).raw
        signing = ["openssl", "x509", "-req", "-CA", at("ca.crt"), "-CAkey", at("ca.key"), "-set_serial", "2"]
        issuer = disk.read_text(at("ca.crt")) or ""
        disk.write_state(at("own.crt"), disk.FileState(commands.run(signing, stdin=asked).raw + issuer.encode()))
        key_database.fill(program, self._database, {"signer": certificates.from_pem(issuer)[0]}, {})
        key_database.import_key(program, self._database, LABEL, at("own.crt"), at("own.key"))
        self._save("gskit-list", "gskcapicmd -cert -list", gskit.listing(program, self._database))
        present = key_database.labels(program, self._database)
        yield from (f"{label!r} is not listed after the import" for label in ("signer", LABEL) if label not in present)

    def suites(self) -> Iterator[str]:
        answer = self._ask("DUMP_SSL_CIPHERS", [])
        self._save("ihs-suites", "apachectl -t -DDUMP_SSL_CIPHERS", answer)
        listed = trial.suites_in(answer.stdout + answer.stderr) if answer.status == 0 else []
        yield from (f"it does not list {each}" for each in self._wanted if each not in listed)
        self._notes.append(f"it lists {len(listed)} suites, {'with' if CHACHA in listed else 'without'} {CHACHA}")
        if CHACHA not in listed and CHACHA in self._site([f"SSLCipherSpec ALL +{CHACHA}"]).stdout:
            yield f"it serves {CHACHA}, which it does not list"

    def lines(self) -> Iterator[str]:
        specs = ["ALL NONE", *(f"{'TLSv13' if each == TLS13 else 'ALL'} +{each}" for each in self._wanted)]
        answer = self._site([f"SSLCipherSpec {each}" for each in specs])
        self._save("ihs-config", "apachectl -t -DDUMP_SSL_CONFIG", answer)
        if answer.status != 0:
            yield f"a site with a quoted label and SSLCipherSpec {', '.join(specs)} is refused: {answer.complaint}"
            return
        shown = trial.suites_in(" ".join(re.findall(r"(?m)^Ciphers for TLSv1[23]:.*", answer.stdout)))
        yield from (f"SSLCipherSpec does not add {each}" for each in self._wanted if each not in shown)
        yield from (f"SSLCipherSpec ALL NONE leaves {each}" for each in shown if each not in self._wanted)
        if not re.search(r"(?mi)^FIPS enabled: *(1|yes)", self._site(["SSLFIPSEnable"]).stdout):
            yield "SSLFIPSEnable in a virtual host does not switch FIPS on"
        if self._version >= server.FIRST_WITH_SNI and self._site([], shared=True).status != 0:
            yield "two sites on one port, the first with `SSLEnable SNI`, are refused"

    def answers(self) -> Iterator[str]:
        yield f"version: {'.'.join(map(str, self._version))}"
        yield from self._notes
        unknown = self._site(["SSLCipherSpec ALL +TLS_RSA_WITH_NO_SUCH_CIPHER"])
        yield f"checking a suite that does not exist ends with status {unknown.status}"

    @property
    def _version(self) -> Tuple[int, ...]:
        return tuple(map(int, server.version_of(self._home).split(".")))

    @property
    def _wanted(self) -> List[str]:
        return [TLS12, TLS13] if self._version >= server.FIRST_WITH_TLS13 else [TLS12]

    def _site(self, lines: List[str], shared: bool = False) -> commands.Finished:
        def host(name: str, enable: str) -> List[str]:
            key = [f'KeyFile "{self._database}"', f'SSLServerCert "{LABEL}"']
            return ["<VirtualHost *:443>", f"ServerName {name}.example.com", enable, *key, *lines, "</VirtualHost>"]

        hosts = [*host("a", "SSLEnable SNI"), *host("b", "SSLEnable")] if shared else host("a", "SSLEnable")
        return self._ask("DUMP_SSL_CONFIG", hosts)

    def _ask(self, dump: str, lines: List[str]) -> commands.Finished:
        top = configuration.Reader(self._home, server.INCLUDED).tree(os.path.join(self._home, "conf/httpd.conf"))
        return trial.ask(self._home, top, dump, lines)

    def _save(self, name: str, command: str, answer: commands.Finished) -> None:
        self._keep(f"{name}-{self._number}", command, answer.stdout + answer.stderr)
