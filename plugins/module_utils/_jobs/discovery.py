# SPDX-License-Identifier: GPL-3.0-or-later
"""What `discover` reads from a host: its TLS listeners, its tokens, and a verification of every listener."""

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .._base import listener_names
from .._base.shapes import Record
from .._keys.certificates import acme_clients, importable
from .._proof import surroundings
from . import java_servers, listening, verification

OPTIONS = listening.OPTIONS


def query(options: Record) -> Record:
    found = listening.query(options)
    for each in found["listeners"]:
        pairs, password = each["pairs"], each.pop("password")
        own = [(pair, pair.get("password", password)) for pair in pairs]
        each["obstacle"] = next(filter(None, (importable.obstacle(*it) for it in own)), None)
        each["renewed_by"] = next(filter(None, (acme_clients.renewing(pair["key"]) for pair in pairs)), None)
        each["pairs"] = [{**pair, "password": importable.password_options(pair, its)} for pair, its in own]
    java_servers.describe(found["listeners"])
    tokens = [
        {
            **{key: dict(token.describe())[key] for key in ("type", "label", "slot")},
            "keys": [
                {"label": label, "key": key.spec, "fingerprint": key.fingerprint}
                for label, key in sorted(set(surroundings.visible_keys(token)))
                if not label.startswith("ca-")
            ],
        }
        for token in surroundings.readable_tokens()
    ]
    named = listener_names.named(found["listeners"])
    endpoints = [{key: each[key] for key in each if each[key] is not None} for each in listener_names.endpoints(named)]
    probing = ArgumentSpecValidator(verification.OPTIONS).validate({"endpoints": endpoints}).validated_parameters
    return {**found, "listeners": named, "tokens": tokens, **verification.query(probing)}
