# SPDX-License-Identifier: GPL-3.0-or-later
"""Finding in one call which roles have nothing to do. It runs their own code in check mode, and caches nothing."""

import contextlib
import functools
from typing import Callable, Dict, List, Optional

from .._base.cache import one_look
from .._base.errors import HostError
from .._base.shapes import Record
from .._engine import packages, service_replay, service_request
from .._keys.certificates import converge as certificates
from .._keys.pkcs11 import discovery, setup
from .._ledger import records
from .._ledger.changes import Change
from .._services.apache import httpd
from .._stack import pkcsslotd

ROLES = ["opencryptoki", "pkcs11_token", "pkcs11_certificate"]


def survey(change: Change, options: Record) -> Record:
    answer: Record = {"converged": [], "apache": None, "apache_service": None}
    components = options["components"]
    # A real run clears notes that no longer hold, and check mode would not say so.
    if records.load_all("pending") or not _is_converged(change, lambda each: packages.converge(each, components)):
        return answer
    roles: Dict[str, Callable[[Change], object]] = {
        "opencryptoki": lambda each: pkcsslotd.converge(each, {**options["opencryptoki"], "slots": []}),
        "pkcs11_token": lambda each: setup.converge(each, options["tokens"]),
        "pkcs11_certificate": lambda each: _certificates(each, options["certificates"]),
    }
    with one_look():
        for role in options["roles"]:
            if not _is_converged(change, roles[role]):
                return answer
            answer["converged"].append(role)
        if options["apache"]:
            with contextlib.suppress(HostError):
                answer["apache"] = httpd.describe_for_role(options["apache"])
                answer["apache_service"] = _service_digest(change, answer["apache"]["httpd"]["unit"], options)
    return answer


def _is_converged(change: Change, converge: Callable[[Change], object]) -> bool:
    prediction = Change(change.run, True, change.allowed)
    try:
        converge(prediction)
    except HostError:
        return False  # the role meets the same failure, and reports it
    return not (prediction.actions or prediction.warnings)


def _service_digest(change: Change, unit: str, options: Record) -> Optional[str]:
    """Of options with which `service_config` would change nothing."""
    used = {each["token"]["name"] for each in options["apache"]["certificates"] if each.get("token")}
    logins = [{key: each[key] for key in discovery.LOGIN_OPTIONS} for each in options["tokens"] if each["name"] in used]
    guessed = service_replay.guess(unit, logins)
    if guessed and _is_converged(change, functools.partial(service_request.converge, options=guessed)):
        return service_replay.digest(guessed)
    return None


def _certificates(prediction: Change, declarations: List[Record]) -> None:
    if any(held["request"] for held in certificates.converge(prediction, declarations)["certificates"].values()):
        prediction.begin("save the request on the controller")
