# SPDX-License-Identifier: GPL-3.0-or-later
"""A list of cipher suites as administrators have it: in the syntax of OpenSSL, of Java or of SSLCipherSpec."""

import re
from collections.abc import Iterable, Sequence

from .._errors import InputError
from . import catalogue
from .catalogue import Suite

DIRECTIVE = re.compile(r"(?i)SSL(Proxy)?CipherSuite|ssl_ciphers|Cipher(String|suites)|=")
AROUND_A_WORD = " \t\"';\\[]\u201c\u201d\u2018\u2019"
# Signalling values, which are not real suites.
SIGNALS = ("TLS_EMPTY_RENEGOTIATION_INFO_SCSV", "TLS_FALLBACK_SCSV")
# What each of OpenSSL's keywords takes out of a list of ours, by the suites' IANA names.
KEYWORDS = {
    **dict.fromkeys(("PSK", "SRP", "KRB5", "SEED", "IDEA", "RC2", "SSLV2"), "^$"),
    **dict.fromkeys(("ENULL", "NULL"), "_NULL_"),
    **dict.fromkeys(("EXP", "EXPORT"), "_EXPORT_"),
    **dict.fromkeys(("DSS", "ADSS"), "_DSS_"),
    **dict.fromkeys(("ECDSA", "AECDSA"), "_ECDSA_"),
    **dict.fromkeys(("RSA", "KRSA"), "^TLS_RSA_"),
    **dict.fromkeys(("DHE", "EDH"), "_DHE_"),
    **dict.fromkeys(("DH", "KDHE", "KEDH"), "_DHE?_"),
    **dict.fromkeys(("SHA", "SHA1"), "_SHA$"),
    **{"ANULL": "_anon_", "ADH": "_DH_anon_", "AECDH": "_ECDH_anon_", "DES": "_DES(40)?_", "LOW": "_DES_"},
    **{"SHA256": "(CBC|NULL)_SHA256$", "SHA384": "CBC_SHA384$", "AESCCM": "_CCM", "AESCCM8": "_CCM_8"},
    **{"AES128": "_AES_128_", "AES256": "_AES_256_"},
    **{word: f"_{word}" for word in ("3DES", "RC4", "MD5", "CAMELLIA", "ARIA", "CHACHA20")},
}
OTHER_KEYWORD = re.compile(
    r"ALL|DEFAULT|COMPLEMENTOF\w+|HIGH|MEDIUM|FIPS|SUITEB\w+|PROFILE=\w+|@.*|(SSL|TLS)V[\d.]+"
    r"|[AK]?(RSA|E?ECDHE?)|AES(GCM)?|CBC|(CAMELLIA|ARIA)\w+"
)
SPEC_PROTOCOL = re.compile(r"(?i)ALL|SSLv[23]|TLSv1[0-3]?")
SPEC_SHORT_CODE = re.compile(r"(?i)[0-9A-F]{2}B?|[0-9A-F]{4}")
INSTEAD = "Write a policy, such as `intermediate`, or the names that"


def suites(words: Sequence[object], start: Iterable[Suite] = ()) -> list[Suite]:
    """`start` holds the suites of a policy name that comes before these words."""
    texts = [part.strip(AROUND_A_WORD) for word in words for part in catalogue.as_text(word).split(":")]
    kept = [word for word in texts if word and word.upper() not in SIGNALS and not DIRECTIVE.fullmatch(word)]
    kept = _from_cipher_spec(kept) if _is_cipher_spec(kept) else kept
    # As in OpenSSL, a later name can restore a suite removed with `-`, but never one removed with `!`.
    excluded = {word: _matching(word) for word in kept if word.startswith(("!", "-"))}
    unwanted = {suite for each in excluded.values() for suite in each}
    listed = list(start)
    for word in kept:
        listed = (
            [each for each in listed if each not in excluded[word]]
            if word in excluded
            else [*listed, _named(word, unwanted)]
        )
    banned = {suite for word, each in excluded.items() if word.startswith("!") for suite in each}
    found = [suite for suite in dict.fromkeys(listed) if suite not in banned]
    if not found:
        raise InputError("it leaves no suite, so no client could connect. Name the suites before what you exclude.")
    return found


def is_keyword(word: str) -> bool:
    return word.upper() in KEYWORDS or bool(OTHER_KEYWORD.fullmatch(word.upper()))


def _is_cipher_spec(words: list[str]) -> bool:
    """OpenSSL has the words ALL and TLSv1 too, but none of IBM's names."""
    has_ibm_names = any(re.match(r"(?i)[+-]?(SSL|TLS)_|NONE$", word) for word in words[1:])
    return "sslcipherspec" in map(str.lower, words) or (has_ibm_names and bool(SPEC_PROTOCOL.fullmatch(words[0])))


def _from_cipher_spec(words: list[str]) -> list[str]:
    """Only after `ALL NONE`, or with plain names, does the list not depend on the server's own defaults."""
    plain: list[str] = []
    is_emptied = False
    for before, word in zip(["", *words], words, strict=False):
        if word.upper() == "NONE":
            is_emptied, plain = (True, []) if before.upper() == "ALL" else (is_emptied, plain)
        elif word.startswith(("+", "-")) and not is_emptied:
            raise InputError(
                f"ALL, + and - are the syntax of IBM HTTP Server's SSLCipherSpec, and not names: {word!r} changes "
                f"that server's own defaults. {INSTEAD} it lists with `-t -DDUMP_SSL_CONFIG`."
            )
        elif word.lower() != "sslcipherspec" and not SPEC_PROTOCOL.fullmatch(word):
            plain.append(word.removeprefix("+"))
    return plain


def _matching(exclusion: str) -> list[Suite]:
    """As in OpenSSL, a keyword leaves TLS 1.3 alone."""
    name = exclusion[1:].upper()
    if name in KEYWORDS:
        return [each for each in catalogue.SUITES if not each.tls13 and re.search(KEYWORDS[name], each.iana)]
    if suite := catalogue.named(name):
        return [suite]
    _refuse_special(name, exclusion)
    raise InputError(f"{exclusion!r} excludes no suite that is known here. Correct it, or leave it out.")


def _named(word: str, unwanted: set[Suite]) -> Suite:
    if not catalogue.named(word):
        _refuse_special(word.upper(), word)
    return catalogue.find(word, unwanted)


def _refuse_special(name: str, word: str) -> None:
    if is_keyword(name) or "+" in name:
        raise InputError(
            f"{word!r} is an OpenSSL pattern, and not the name of a suite. What it selects differs between hosts. "
            f"{INSTEAD} `openssl ciphers -s 'PATTERN'` prints."
        )
    if SPEC_SHORT_CODE.fullmatch(name):
        raise InputError(
            f"{word!r} looks like one of IBM HTTP Server's short codes. Write the suite's long name, which "
            "it lists with `-t -DDUMP_SSL_CONFIG`, or its TLS code as in '0xC02F'."
        )
    if "_FIPS_WITH_" in name:
        code = "0xFEFF" if "3DES" in name else "0xFEFE"
        raise InputError(f"{word!r} is the obsolete suite {code} of IBM's and Netscape's old servers. Leave it out.")
