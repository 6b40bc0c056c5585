# SPDX-License-Identifier: GPL-3.0-or-later
"""SELinux's denials of cards, counters and tokens: as auditd and the kernel log them, or `ausearch -i` shows them."""

import re
from typing import List

from ..facts import Denial
from .pasted import Line

RECORD = re.compile(r"\btype=AVC\b|\bavc: +denied\b")
NO_DENIAL = re.compile(r"\bavc: +(granted|received|op=)|\bapparmor=")
# ausearch takes the quotes off, also where the name has a blank.
PROGRAM = re.compile(r' comm=(?:"([^"]*)"|(.{1,64}?)(?= \w+=))')
SOURCE, TARGET = re.compile(r" scontext=(\S+)"), re.compile(r" tcontext=\S{0,200}?:(\w+)(?::s[0-9]|\s|'|$)")
# Only the raw log has its time in seconds, and a name with a blank in hexadecimal.
RAW = re.compile(r"audit\([0-9]+\.[0-9]+:")
WATCHED_TYPES = ("crypt_device_t", "ica_tmpfs_t", "pkcs_slotd_")
# With a wrong label, only its name gives openCryptoki's shared memory away.
SEGMENT = re.compile(r' (?:name="?|path="?/dev/shm/)var\.lib\.opencryptoki')


def denials(log: str) -> List[Denial]:
    found = set()
    for number, line in enumerate(log.splitlines(), 1):
        if ("avc:" in line or "AVC" in line) and RECORD.search(line) and not NO_DENIAL.search(line):
            source, target = SOURCE.search(line), TARGET.search(line)
            if not (source and target):
                raise Line("audit log", number, line).foreign("this denial is truncated or wrapped")
            if target.group(1).startswith(WATCHED_TYPES) or SEGMENT.search(line):
                found.add((_program(line), source.group(1), target.group(1)))
    return [{"program": program, "context": context, "target": target} for program, context, target in sorted(found)]


def _program(line: str) -> str:
    named = PROGRAM.search(line)
    quoted, bare = named.groups() if named else (None, None)
    if bare and RAW.search(line) and re.fullmatch(r"(?:[0-9A-F]{2})+", bare):
        return bytes.fromhex(bare).decode("utf-8", "replace")
    return quoted or bare or "A program"
