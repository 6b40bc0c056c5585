"""cpacfstatsd.py SOCKET COUNT: stands in for the daemon, whose PAI counters exist only on a z16 or later.

The number in the file COUNT is its count of ECDSA signatures with P-256. It answers nothing but a request to print.
"""

import socket
import struct
import sys
from pathlib import Path

REQUEST, MESSAGE = struct.Struct("=IIII"), struct.Struct("=IIIiQ")
VERSION, QUERY, ANSWER, PRINT, DISABLED, ENABLED = 2, 0, 1, 0, 0, 1
ALL, PAI_USER, HOTPLUG = 5, 6, 0xFFFF
VERIFY_P256, SIGN_P256 = 128, 131


def answers(asked: int) -> list[tuple[int, int, int]]:
    signatures = int(Path(sys.argv[2]).read_text())
    values = {**dict.fromkeys(range(143), 0), SIGN_P256: signatures, VERIFY_P256: 7}
    found: list[tuple[int, int, int]] = []
    for counter in (0, 1, 2, 3, 4, 6, 7) if asked == ALL else (asked,):
        found.append((counter, ENABLED, len(values)) if counter == PAI_USER else (counter, DISABLED, 0))
        found += [(number, ENABLED, value) for number, value in values.items() if counter == PAI_USER]
    return [*found, (HOTPLUG, 0, 0)]


with socket.socket(socket.AF_UNIX) as server:
    server.bind(sys.argv[1] + "~")
    server.listen()
    Path(sys.argv[1] + "~").rename(sys.argv[1])  # whoever sees it can connect
    while True:
        with server.accept()[0] as link:
            version, kind, asked, command = REQUEST.unpack(link.recv(REQUEST.size, socket.MSG_WAITALL))
            if (version, kind, command) == (VERSION, QUERY, PRINT):
                link.sendall(b"".join(MESSAGE.pack(VERSION, ANSWER, *each) for each in answers(asked)))
