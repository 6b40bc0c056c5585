# SPDX-License-Identifier: GPL-3.0-or-later
"""The forms in which services read a PIN from a file."""

import re

FORMATS = ("plain", "openssl")


def encode(form: str, pin: bytes) -> bytes:
    if form == "plain":
        return pin
    # A line for an engine's section. Inside quotes OpenSSL expands nothing, and a backslash keeps the next byte.
    return b'PIN = "' + re.sub(rb'(["\\])', rb"\\\1", pin) + b'"\n'


def decode(form: str, content: bytes) -> bytes:
    if form == "plain":
        return content
    return re.sub(rb"\\(.)", rb"\1", content.partition(b'"')[2].rpartition(b'"')[0])
