# SPDX-License-Identifier: GPL-3.0-or-later
"""The file from which an adopted site takes its key, and the lines that stand for it in the owner's configuration."""

import re

INCLUDE = "include"  # the kind of the line that names the file
INCLUDE_LINES = {"apache": "Include {}", "ihs": "Include {}", "nginx": "include {};"}
PATH = re.compile(r"/etc/zlinux-crypto/\w+/sites/[\w.-]+\.conf")
# The kinds of line that move into the file. The first three name the certificate.
CERTIFICATE_KINDS = ("sslcertificatefile", "ssl_certificate", "sslservercert")
KEY_KINDS = (
    *CERTIFICATE_KINDS,
    *("sslcertificatekeyfile", "sslcertificatechainfile", "ssl_certificate_key"),
    *("keyfile", "sslpkcsdriver", "sslstashfile"),
)
# A comment keeps the place of each of the owner's lines, so that it can be given back byte for byte.
REPLACED = "# Replaced by zlinux.crypto: "
HAD_MORE = ", with its parameters or chain"
GOES_ON = " ..."  # ends a comment whose line had more text, which now follows on the next
PLACEHOLDER = re.compile(rf"{re.escape(REPLACED)}(\w+)[^\r\n]*?(?:{re.escape(GOES_ON)}\r?\n|(?=[ \t]*(?:[\r\n]|\Z)))")
COMMENT = "#"  # the name that the parsers give such a comment


def path(role: str, site: str) -> str:
    return f"/etc/zlinux-crypto/{role}/sites/{site}.conf"


def include_line(role: str, file: str) -> str:
    return INCLUDE_LINES[role].format(file)


def is_one(file: str) -> bool:
    return bool(PATH.fullmatch(file))
