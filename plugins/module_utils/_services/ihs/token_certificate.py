# SPDX-License-Identifier: GPL-3.0-or-later
"""A key and certificate that GSKit makes in a token. Afterwards it is a certificate like any other of ours."""

import os
from typing import Dict, List

from ..._base import effects
from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._base.x509 import certificates, der, issue
from ..._keys.certificates import converge as certificate_module
from ..._keys.certificates import installed, token_key
from ..._keys.pkcs11 import backup, discovery, pins
from ..._keys.pkcs11.token import Token
from ..._ledger.changes import Change
from ..._system import accounts, chain_checks, disk
from ..._system.disk import FileState
from . import gskit, key_database, roots

OPTIONS: Dict[str, Record] = {
    "home": {"type": "str", "default": "/opt/IBM/HTTPServer"},
    "request_dir": {"type": "path"},
    "name": {"type": "str", "required": True},
    "label": {"type": "str"},
    "token": {"type": "dict", "required": True, "no_log": False, "options": discovery.LOGIN_OPTIONS},
    "names": {"type": "list", "elements": "str", "required": True},
    "subject": {"type": "dict"},
    "key": {"type": "str", "choices": ["rsa-2048", "rsa-3072", "rsa-4096"], "default": "rsa-3072", "no_log": False},
    "digest": {"type": "str", "choices": list(issue.DIGESTS), "default": "sha256"},
    "days": {"type": "int", "default": 365},
    "issuer": {"type": "str", "choices": ["self", "ca"]},
    "certificate_pem": {"type": "str"},
    "awaited_file": {"type": "str"},
    "signers": {"type": "list", "elements": "str", "default": []},
}


def converge(change: Change, options: Record) -> Record:
    program, label = gskit.tool(options["home"]), gskit.plain_label(installed.label_of(options))
    owner = issue.identity(options["names"], options["subject"], options["digest"])
    identity = _identity(owner, options)
    token = discovery.locate_or_predict(options["token"], change.check_mode)
    gskit.plain_label(token.info.label)
    backup.recover(change)
    visible, request = token_key.look(token, label), installed.paths(options["name"]).request
    supplied = certificates.from_pem(options["certificate_pem"] or "")

    with disk.scratch("gskit") as folder:
        password = os.urandom(12).hex()
        exchange = os.path.join(folder, "exchange.pem")
        if not (visible.public_key or visible.certificate or os.path.exists(request)):
            if supplied:
                raise HostError(f"A certificate was supplied, but the {token} has no key {label!r} that asked for it.")
            if options["issuer"] == "ca":
                words = [
                    "-certreq",
                    "-create",
                    *_secondary(program, folder, [], password),
                    "-label",
                    label,
                    *identity,
                    "-file",
                    exchange,
                ]
            else:
                words = ["-cert", "-create", "-label", label, *identity, "-expire", str(options["days"])]
            if not _in_token(change, token, options, f"have GSKit make the key {label!r}", [program, *words]):
                return {"certificates": installed.describe_all([options])}
            if options["issuer"] == "ca":
                # GSKit heads it NEW CERTIFICATE REQUEST.
                made = (disk.read_text(exchange) or "").replace("NEW CERTIFICATE", "CERTIFICATE")
                change.write_own(request, made)
        elif supplied and not visible.certificate:
            (asked,) = der.from_pem("CERTIFICATE REQUEST", disk.read_text(request) or "") or [b""]
            chain = chain_checks.arrange(supplied, visible.public_key or certificates.parse_request(asked).public_key)
            chain_checks.require_usable(chain, owner.names)
            signers = certificates.from_pem("\n".join(options["signers"]))
            # Without the root, gskcapicmd complains and stores the certificate all the same.
            refusal = roots.why_not_presented(options["name"], chain, signers)
            if refusal:
                raise HostError(refusal)
            disk.write_state(exchange, FileState(certificates.to_pem(chain[:1]).encode()))
            words = [
                "-cert",
                "-receive",
                *_secondary(program, folder, [*chain[1:], *signers], password),
                "-file",
                exchange,
            ]
            if not _in_token(
                change, token, options, f"have GSKit receive the certificate {label!r}", [program, *words]
            ):
                return {"certificates": installed.describe_all([options])}

    # Until the CA has answered, the key is GSKit's alone.
    if token_key.look(token, label).certificate:
        unused = dict.fromkeys(("import_path", "import_pem", "import_password"))
        certificate_module.converge(
            change, {"certificates": [{**options, **unused, "issuer": "ca" if supplied else None}]}
        )
    elif options["issuer"] == "ca":
        certificate_module.report_awaited(change, options)
    else:
        raise HostError(
            f"The {token} shows no certificate {label!r}. If its key is waiting for a CA's answer, set `issuer: ca`."
        )
    return {"certificates": installed.describe_all([options])}


def _identity(owner: issue.Identity, options: Record) -> List[str]:
    subject = certificates.name_parts(issue.own_subject(owner))
    words = ["-dn", gskit.distinguished_name(list(subject.items())), "-size", options["key"][4:]]
    words += ["-sigalg", f"{options['digest'].upper()}WithRSA"]
    for option, is_address in (("-san_dnsname", False), ("-san_ipaddr", True)):
        names = [name for name in owner.names if issue.is_address(name) == is_address]
        words += [option, ",".join(names)] if names else []
    return words


def _secondary(program: str, folder: str, issuers: List[certificates.Certificate], password: str) -> List[str]:
    """A throwaway database for the CA's certificates, which GSKit does not look for in the token."""
    path = os.path.join(folder, "signers.kdb")
    key_database.open_copy(program, path, password)
    key_database.fill(program, path, {key_database.signer_label(each): each for each in issuers}, {})
    return ["-secondarydb", path, "-secondarydbpw", password]


def _in_token(change: Change, token: Token, options: Record, action: str, command: List[str]) -> bool:
    change.show(str(token), "", action + "\n")
    if not change.begin(f"{action} in the {token}", effects.KEYS, effects.LASTING):
        return False
    pin = pins.as_bytes(options["token"], "user_pin")
    pins.require_proved(token, pin)
    with backup.protected(change, token):
        # GSKit logs in by itself, so the token is asked first, where a refusal is remembered.
        pins.prove(token, pins.USER, pin)
        login = ["-crypto", token.library, "-tokenlabel", token.info.label, "-pw", pin.decode()]
        for group in token.groups:
            accounts.act_as_member(group)
        gskit.run(*command, *login, hidden=[pin.decode()])
    return True
