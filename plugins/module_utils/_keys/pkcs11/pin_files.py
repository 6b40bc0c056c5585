# SPDX-License-Identifier: GPL-3.0-or-later
"""The forms in which services read a PIN from a file."""

import base64
import re

FORMATS = ("plain", "openssl", "liberty", "jvm")
JVM_OPTION = b"-Djavax.net.ssl.keyStorePassword="
LIBERTY_VARIABLE = "zlinux.crypto.pin"


def xor_encoded(secret: bytes) -> str:
    """IBM's disguise for passwords. It protects nothing, but leaves no character that needs quoting."""
    return "{xor}" + base64.b64encode(bytes(byte ^ 0x5F for byte in secret)).decode()


def encode(form: str, pin: bytes) -> bytes:
    if form == "plain":
        return pin
    if form == "liberty":
        return f'<server><variable name="{LIBERTY_VARIABLE}" value="{xor_encoded(pin)}"/></server>\n'.encode()
    if form == "jvm":  # a file of options has quotes of both kinds, and no escapes
        return JVM_OPTION + b"'" + pin.replace(b"'", b"'\"'\"'") + b"'\n"
    # A line for an engine's section. Inside quotes OpenSSL expands nothing, and a backslash keeps the next byte.
    return b'PIN = "' + re.sub(rb'(["\\])', rb"\\\1", pin) + b'"\n'


def decode(form: str, content: bytes) -> bytes:
    if form == "plain":
        return content
    if form == "liberty":
        whole = re.search(rb'\{xor\}((?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?)"', content)
        return bytes(byte ^ 0x5F for byte in base64.b64decode(whole.group(1) if whole else b""))
    if form == "jvm":
        return content[len(JVM_OPTION) + 1 : -2].replace(b"'\"'\"'", b"'")
    return re.sub(rb"\\(.)", rb"\1", content.partition(b'"')[2].rpartition(b'"')[0])
