"""What a seed puts on a host. The seed fixes everything but the keys' numbers."""

import random
from dataclasses import dataclass, replace

SEEDS = range(1, 41)
QUICK_SEEDS = (4, 10, 29)
STEPS = ("site", "renew_certificate", "rotate_pin", "rollback")
VALID_EDITS = ("new header", "new client check")
BROKEN_EDITS = ("misspelt directive", "key of another certificate", "key with a typed password")
STREAM_PORT = 9993


@dataclass(frozen=True)
class Keys:
    """The key and certificate files of one site, or of all that share a snippet."""

    name: str
    names: tuple[str, ...]
    specs: tuple[str, ...]
    form: str  # "full chain", "chain file", "one file" or "no chain"
    parameters: tuple[str, ...] = ()  # "DH" and "EC", after the first certificate


@dataclass(frozen=True)
class Site:
    name: str
    names: tuple[str, ...]
    ports: tuple[int, ...]
    keys: Keys
    key_lines: str = "own"  # or "snippet", or "inherited"
    suites: str = "stock"  # or "ECDHE", "RSA key exchange", "DHE" or "TLS 1.3 only"
    clients: str | None = None  # "required" or "optional"
    parameters: tuple[str, ...] = ()  # "DH" and "EC", by a directive
    http2: bool = False
    is_default: bool = False


@dataclass(frozen=True)
class Edit:
    """The owner makes it just before a step, and does not reload."""

    kind: str
    step: str
    site: Site

    @property
    def is_broken(self) -> bool:
        return self.kind in BROKEN_EDITS


@dataclass(frozen=True)
class Layout:
    seed: int
    server: str
    sites: tuple[Site, ...]
    stream: Site | None
    snippet_in_http: bool
    edit: Edit | None

    @property
    def listeners(self) -> tuple[Site, ...]:
        return (*self.sites, self.stream) if self.stream else self.sites

    @property
    def adoptable(self) -> list[Site]:
        """The sites that discovery has no reason to leave out."""
        is_shared_further = self.snippet_in_http or (self.stream and self.stream.key_lines == "snippet")
        return [each for each in self.sites if not (is_shared_further and each.key_lines == "snippet")]

    def reached(self, port: int, name: str | None) -> Site:
        there = [each for each in self.listeners if port in each.ports]
        return min(there, key=lambda each: (name not in each.names, not each.is_default))

    def features(self) -> set[str]:
        found = {"snippet in http"} if self.snippet_in_http else set()
        if self.stream:
            found.add(f"stream with {self.stream.key_lines} key lines")
        if self.edit:
            found |= {self.edit.kind, f"{'broken' if self.edit.is_broken else 'valid'} edit before {self.edit.step}"}
        for site in self.sites:
            found |= {site.suites, site.keys.form, f"{site.key_lines} key lines", " and ".join(site.keys.specs)}
            found |= {f"{each} parameters" for each in site.parameters}
            found |= {f"{each} parameters in the certificate file" for each in site.keys.parameters}
            flags = {
                f"client certificate {site.clients}": site.clients,
                "HTTP/2": site.http2,
                "default server": site.is_default,
                "several names": len(site.names) > 1,
                "several ports": len(site.ports) > 1,
            }
            found |= {name for name, is_set in flags.items() if is_set}
        return found


def generate(seed: int) -> Layout:
    dice, server = random.Random(seed), "apache" if seed % 2 else "nginx"
    # One site with RSA key exchange decides the interface for the whole server, so some hosts have none.
    choices = ["ECDHE", "DHE", "TLS 1.3 only", *["stock", "RSA key exchange", "RSA key exchange"] * (seed % 3 > 0)]
    names = dice.sample(["shop", "blog", "wiki", "api", "mail", "intra"], dice.randint(2, 4))
    sites = [_site(dice, server, name, dice.choice(choices), 8444 + number) for number, name in enumerate(names)]

    shared = Keys("wildcard", ("*.example.com",), ("rsa-2048",), "full chain")
    has_snippet = dice.random() < 0.5
    in_http = has_snippet and server == "nginx" and dice.random() < 0.5
    if has_snippet:
        # The first site keeps its own lines, so that each host has something to adopt.
        sites[1:3] = [replace(each, keys=shared, key_lines="snippet") for each in sites[1:3]]
    if in_http:
        sites.append(Site("docs", ("docs.example.com",), (443,), shared, "inherited", "ECDHE"))

    on_443 = [each for each in sites if each.ports == (443,)]
    if on_443 and dice.random() < 0.5:
        default = dice.choice(on_443)
        sites.remove(default)
        # httpd's default is the first that it reads.
        sites.insert(0 if server == "apache" else len(sites), replace(default, is_default=True))

    stream = None
    if server == "nginx" and dice.random() < 0.5:
        own = Keys("imap", ("imap.example.com",), ("ec-p256",), "full chain")
        keys, key_lines = (shared, "snippet") if has_snippet else (own, "own")
        stream = Site("imap", own.names, (STREAM_PORT,), keys, key_lines, "ECDHE")
    return Layout(seed, server, tuple(sites), stream, in_http, _edit(dice, seed, sites))


def _site(dice: random.Random, server: str, name: str, suites: str, own_port: int) -> Site:
    names = (f"{name}.example.com", f"www-{name}.example.com")[: dice.randint(1, 2)]
    # nginx takes the protocols from a port's default server.
    ports = (own_port,) if suites == "TLS 1.3 only" else dice.choice([(443,), (443,), (443,), (8443,), (443, 8443)])
    with_rsa = [("rsa-2048",), ("rsa-2048",), ("rsa-3072",), ("rsa-2048", "ec-p256")]
    needs_rsa = suites in ("RSA key exchange", "DHE")
    specs = dice.choice(with_rsa if needs_rsa else [*with_rsa, ("ec-p256",), ("ec-p256",), ("ec-p384",)])
    forms = ["full chain", "one file", "no chain", *["chain file"] * (server == "apache" and len(specs) == 1)]
    parameters = ("DH",) * (suites == "DHE") + ("EC",) * (dice.random() < 0.25)
    in_file = parameters if server == "apache" and dice.random() < 0.6 else ()
    return Site(
        name,
        names,
        ports,
        Keys(name, names, specs, dice.choice(forms), in_file),
        suites=suites,
        clients=dice.choice([None, None, None, "required", "optional"]),
        parameters=() if in_file else parameters,
        http2=dice.random() < 0.35,
    )


def _edit(dice: random.Random, seed: int, sites: list[Site]) -> Edit | None:
    """Kinds and steps go round, since chance would leave some out."""
    kinds = (*BROKEN_EDITS, *VALID_EDITS, None, None)
    turn = (seed - 1) // 2
    kind, site = kinds[turn % len(kinds)], dice.choice(sites)
    if kind == "new client check" and site.clients:
        kind = "new header"
    return Edit(kind, STEPS[(turn + 2) % len(STEPS)], site) if kind else None
