# SPDX-License-Identifier: GPL-3.0-or-later
"""What we expect of this distribution's builds of OpenSSL, libica and ibmca."""

import glob
import os
from typing import Dict, Iterator, List

from ..._base.errors import HostError, NotSetUp
from ..._base.shapes import Record
from ..._hardware import ap, libica, openssl, segments
from ..._keys.certificates import pkcs12
from ..._keys.pkcs11 import opencryptoki
from ..._proof import counters
from ..._stack.ibmca import config as ibmca_config
from ..._stack.ibmca import state as ibmca
from ..._system import accounts, commands, disk
from . import outputs

SERVICE_CONFIGS = "/etc/zlinux-crypto/*/openssl.cnf"
TOKEN_SECTION = "[zlinux_pkcs11]"
# Their engine's keys crash a program at its end, unless libp11 or the distribution works around it.
CRASHING_RELEASES = ("3.0.12", "3.0.13", "3.1.4", "3.1.5", "3.2.0", "3.2.1")
KEY_EXCHANGE_ROWS = ("ECDH", "EC-KEYGEN")


def system_config() -> Iterator[str]:
    found = openssl.describe()
    if found["version"] is None:
        raise NotSetUp("The program openssl is not installed.")
    if not found["config"]:
        yield "it is not in the folder that `openssl version -d` names"
    yield from (f"it loads the engine {engine}, which is not installed" for engine in ibmca.absent_engines())
    if commands.run(["openssl", "dgst", "-sha256", os.devnull], check=False).status:
        yield "the openssl command does not work with it"


def fips_mode() -> Iterator[str]:
    if not openssl.fips_mode():
        raise NotSetUp("The kernel is not in FIPS mode.")
    if not openssl.keeps_to_fips():
        yield "with the system's configuration OpenSSL still computes MD5, or nothing at all"
        return
    for name, text in _our_configs().items():
        if not openssl.keeps_to_fips(text):
            yield f"with {name} OpenSSL computes MD5, or nothing at all"
    if "provider" in ibmca.modules() and not libica.capabilities()["fips_active"]:
        yield "libica is not in FIPS mode, so OpenSSL will skip the ibmca provider"


def _our_configs() -> Dict[str, str]:
    """A provider that is built in takes the place of a token's, so that no PIN is read."""
    found = {}
    for path in sorted(glob.glob(SERVICE_CONFIGS)):
        start, token, rest = (disk.read_text(path) or "").partition(TOKEN_SECTION)
        if not token or "pkcs11-module-path" in rest:
            found[path] = start + (f"{token}\nidentity = base\nactivate = 1\n" if token else "")
    for interface, module in ibmca.modules().items():
        choice = ibmca_config.Choice(interface, module, ["RSA"])
        found[f"the collection's configuration for the ibmca {interface}"] = ibmca.service_config(choice)
    return found


def plugins() -> Iterator[str]:
    """Which of OpenSSL's engines and providers are where we look for them."""
    found = openssl.describe()
    if found["version"] is None:
        raise NotSetUp("The program openssl is not installed.")
    places = {"PKCS#11 engine": found["pkcs11_engine"], "PKCS#11 provider": found["pkcs11_provider"]}
    places.update({f"ibmca {kind}": ibmca.modules().get(kind) for kind in ("engine", "provider")})
    yield f"OpenSSL {found['version']}"
    yield from (f"{name}: {path or 'absent'}" for name, path in places.items())
    beside = os.path.dirname(openssl.folders().get("ENGINESDIR", "/none/none"))
    others = {path for name in ("pkcs11", "ibmca") for path in glob.glob(f"{beside}/engines*/{name}.so")}
    yield from (f"for another OpenSSL: {path}" for path in sorted(others - set(places.values())))
    if found["pkcs11_provider"]:
        lacks = ", ".join(openssl.provider_lacks(found["pkcs11_provider"]))
        yield f"the PKCS#11 provider lacks: {lacks or 'nothing that is needed'}"
    if found["pkcs11_engine"] and found["version"] in CRASHING_RELEASES:
        with open(found["pkcs11_engine"], "rb") as stream:
            has_workaround = b"Workaround for" in stream.read()
        yield f"this release has the engine bug, and libp11 {'has' if has_workaround else 'lacks'} its workaround"


def key_store_format() -> Iterator[str]:
    if not commands.which("openssl"):
        raise NotSetUp("The program openssl is not installed.")
    try:
        pkcs12.require_readable("Java or GSKit")
        yield "Java and GSKit can read what OpenSSL exports"
    except HostError as refusal:
        yield str(refusal)


def cards_for_libica(rows: Dict[str, Record]) -> Iterator[str]:
    """They differ where libica ignores a card, as it does CCA cards in a Secure Execution guest."""
    if "RSA-CRT" not in rows:
        raise NotSetUp("icainfo has no row RSA-CRT.")
    ours = [card["id"] for card in ap.clear_key_cards(ap.read_cards())]
    if bool(ours) != bool(rows["RSA-CRT"]["hardware"]):
        yield f"sysfs shows {', '.join(ours) or 'no card'} usable for RSA, but icainfo says {'no' if ours else 'yes'}"


def key_exchange_rows(rows: Dict[str, Record], users: List[Record]) -> Iterator[str]:
    """A key exchange on a card that libica does not count would pass for a signature."""
    for row in (each for each in KEY_EXCHANGE_ROWS if rows.get(each, {}).get("hardware")):
        if any(row not in user["functions"] for user in users):
            yield f"libica has {row} in hardware, and icastats has no row for it"


def counted_users() -> Iterator[str]:
    if not commands.which("icastats"):
        raise NotSetUp("The program icastats is not installed.")
    expected = set(filter(accounts.user_exists, map(accounts.user_name, segments.read(segments.LIBICA))))
    missed = expected - {user["name"] or accounts.user_name() for user in libica.read_counters()}
    if missed:
        yield f"{len(missed)} of the {len(expected)} users who have counters are not read"


def token_counters(servers: List[Record]) -> Iterator[str]:
    """Before 3.25, pkcsstats is thought to stop at a user whose group has another number."""
    outputs.read(outputs.SOURCES["pkcsstats"])  # skips a host whose tokens must not be loaded
    shown = commands.run(["pkcsstats", "--all"], check=False, env=openssl.SOFTWARE_ONLY)
    yield f"it refuses the owner or mode of {(shown.stdout + shown.stderr).count('wrong mode/owner')} users' counters"
    yield f"root is {'' if accounts.belongs_to(0, opencryptoki.GROUP) else 'not '}in {opencryptoki.GROUP}"
    for user in filter(accounts.user_exists, sorted({each["user"] for each in servers})):
        uid, gid = accounts.ids(user)
        counts = "counters" if uid in segments.read(segments.OPENCRYPTOKI) else "no counters"
        yield f"a server's user, {uid}, has the group {gid} and {counts}"


def direct_counters() -> Iterator[str]:
    try:
        outputs.require_loadable_tokens()
        found = counters.sources(opencryptoki.tokens())
    except NotSetUp:
        found = counters.sources([])
    if not found:
        raise NotSetUp("There are no counters.")
    for name, source in sorted(found.items()):
        yield f"{name}: {'read directly' if source.direct else 'read through its tool, which is slower'}"
