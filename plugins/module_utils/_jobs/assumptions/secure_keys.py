# SPDX-License-Identifier: GPL-3.0-or-later
"""What we expect of CCA and EP11 cards, of their tokens, and of IBM's host libraries. Nothing here logs in."""

import ctypes
import functools
import os
import re
from typing import Dict, Iterator, List, Optional

from ..._base import token_types
from ..._base.errors import HostError, NotSetUp
from ..._base.facts import KeyedQueue
from ..._hardware import ap, mainframe, master_keys
from ..._keys.pkcs11 import opencryptoki, process, secure_keys
from ..._keys.pkcs11.token import Token
from ..._system import commands, sysfs
from . import outputs

# The digits of each type's pattern, and the states of each register.
DIGITS = {"cca": {"aes": 16, "apka": 16, "asym": 32}, "ep11": {"wk": 64}}
HELD = ("invalid", "valid")
STATES = {
    "cca": {"new": ("empty", "partial", "full"), "current": HELD, "old": HELD},
    "ep11": {"new": ("empty", "uncommitted", "committed"), "current": HELD},
}
# Those that sysfs shows, of the keys that a token needs to start.
NEEDED = {"cca": ("aes", "apka"), "ep11": ("wk",)}
MECHANISMS = ("CKM_RSA_PKCS", "CKM_ECDSA")
CCA_LIBRARY = "libcsulcca.so"
# In the answer to STATCRD2.
RULES_BYTES, SERIAL = 256, slice(112, 120)


def raw_files() -> str:
    """Every queue's mkvps for the archive, with the patterns masked."""
    names = [ap.queue_name(card["id"], queue["domain"]) for card in ap.read_cards() for queue in card["queues"]]
    texts = {name: sysfs.read(ap.device_path(name) + "/mkvps") or "" for name in names}
    lines = [f"{ap.bus_path('devices')}/{name}/mkvps:{line}\n" for name in texts for line in texts[name].splitlines()]
    return re.sub(r"(?i)[0-9a-f]{8,}", lambda digits: "0" * len(digits.group()), "".join(lines))


def file_format() -> Iterator[str]:
    try:
        queues = _queues()
    except NotSetUp:
        raise
    except HostError:  # the message would quote a pattern
        yield "it has a line in an unknown format. See outputs/mkvps.txt"
        return
    for queue in queues:
        yield from (f"{queue['name']}: {difference}" for difference in _format_of(queue))


def _format_of(queue: KeyedQueue) -> Iterator[str]:
    digits, states = DIGITS[queue["mode"]], STATES[queue["mode"]]
    yield from (
        f"this kernel shows no {name.upper()} key" for name in NEEDED[queue["mode"]] if name not in queue["keys"]
    )
    for name, registers in queue["keys"].items():
        if name not in digits or set(registers) != set(states):
            yield f"{name.upper()} with the registers {', '.join(registers)} is unknown"
            continue
        for register, held in registers.items():
            if held["state"] not in (None, *states[register]):
                yield f"the state {held['state']} of {name.upper()}'s {register} register is unknown"
            if held["pattern"] and len(held["pattern"]) - 2 != digits[name]:
                yield f"{name.upper()}'s {register} pattern has {len(held['pattern']) - 2} digits, not {digits[name]}"


def cards() -> Iterator[str]:
    """A card that z/VM shares among guests is thought to answer no question about master keys."""
    where = f"{mainframe.machine()['hypervisor']}{', Secure Execution' if ap.in_secure_guest() else ''}"
    for queue in _queues():
        current = {name: each.get("current") for name, each in queue["keys"].items()}
        states = [
            f"{name.upper()} {each['state'] if each and each['state'] else 'unknown'}" for name, each in current.items()
        ]
        modes = sysfs.read(ap.device_path(queue["name"]) + "/op_modes")
        serial = f"a serial number of {len(queue['serial'] or '')} characters"
        yield f"{queue['name']} ({queue['mode']}, {where}): " + ", ".join([*states, serial, *filter(None, [modes])])


def host_libraries() -> Iterator[str]:
    _queues()
    listed = commands.run(["ldconfig", "--print-cache"]).stdout
    yield from sorted(set(re.findall(r"=> (\S*/lib(?:csulcca|ep11)\.so\S*)", listed))) or ["the linker knows neither"]


def tokens() -> Iterator[str]:
    """One starts only with valid master keys, and then offers what a TLS server needs."""
    if not secure_keys.slots():
        raise NotSetUp("There is no CCA or EP11 slot.")
    outputs.require_loadable_tokens()
    started = [token for token in opencryptoki.tokens() if token.type in token_types.SECURE]
    if not started:
        raise NotSetUp("No CCA or EP11 token starts. The module zlinux.crypto.opencryptoki_info says why.")
    for token in started:
        yield from (f"slot {token.info.slot}: {difference}" for difference in _token(token))


def _token(token: Token) -> Iterator[str]:
    own = [queue for queue in master_keys.read_queues() if queue["mode"] == token.type]
    if mainframe.is_ibm_z() and not any(map(_may_have_keys, own)):
        yield "it starts, though no queue shows valid master keys"
    offered = token.run(lambda library: library.mechanisms(token.info.slot))
    yield from (f"it does not offer {name}" for name in MECHANISMS if name not in offered)
    if (token.info.min_pin, token.info.max_pin) != token_types.of(token.type).pin_lengths:
        yield f"its PINs have {token.info.min_pin} to {token.info.max_pin} bytes"


def _may_have_keys(queue: KeyedQueue) -> bool:
    current = [queue["keys"].get(name, {}).get("current") for name in NEEDED[queue["mode"]]]
    return not any(each and each["state"] == "invalid" for each in current)


def adapter_order() -> Iterator[str]:
    """A wrong number would give a service another card than the one that was declared."""
    by_serial: Dict[str, str] = {
        each["serial"]: each["name"][:2] for each in _queues() if each["mode"] == "cca" and each["serial"]
    }
    if not by_serial:
        raise NotSetUp("No CCA card shows a serial number.")
    for expected in sorted(by_serial.values()):
        adapter = secure_keys.cca_adapters()[expected]
        serial = process.isolated(functools.partial(_serial_of, adapter), "root")
        if serial is None:
            yield f"{adapter} does not answer, and is assumed to be card {expected}"
        elif by_serial.get(serial) != expected:
            yield f"{adapter} is card {by_serial.get(serial, 'unknown')}, but was assumed to be {expected}"


def _serial_of(adapter: str) -> Optional[str]:
    """In a process of its own, since the library reads the variable once."""
    os.environ[secure_keys.ADAPTER] = adapter
    os.environ.pop(secure_keys.DOMAIN, None)
    try:
        query = ctypes.CDLL(CCA_LIBRARY).CSUACFQ
    except OSError:
        raise NotSetUp(f"IBM's {CCA_LIBRARY} is not installed.") from None
    status, reason, count, length = (ctypes.pointer(ctypes.c_long(value)) for value in (-1, 0, 1, 0))
    rules = ctypes.create_string_buffer(b"STATCRD2", RULES_BYTES)
    query(status, reason, None, None, count, rules, length, None)
    return None if status.contents.value else rules.raw[SERIAL].decode("ascii", "replace")


def _queues() -> List[KeyedQueue]:
    queues = master_keys.read_queues()
    if not queues:
        raise NotSetUp("There is no usable CCA or EP11 card.")
    return queues
