# SPDX-License-Identifier: GPL-3.0-or-later
"""How a playbook goes through a fleet: in which batches, and when it stops."""

from typing import NamedTuple

from .. import _notes
from .._notes import Batches

MOST_HOSTS_LISTED = 5


class Job(NamedTuple):
    """What sets a playbook that changes hosts apart from the others."""

    gated: bool = True  # a canary goes first, each host is verified, and a failure stops the rest
    disturbs: bool = True  # so the hooks run
    restores_after_failure: bool = False  # of a task
    restores_after_finding: bool = False  # of the verification


JOBS = {
    "site": Job(restores_after_failure=True, restores_after_finding=True),
    # A finding about something else is no reason to serve a certificate that is about to expire.
    "renew_certificate": Job(restores_after_failure=True),
    "replace_key": Job(restores_after_failure=True),
    "rotate_pin": Job(),
    "unlock_pin": Job(),
    "restore_token": Job(),
    "backup_token": Job(gated=False, disturbs=False),
    # It is run when a service is failing, which must not stop it.
    "restore_key_file": Job(gated=False, disturbs=False),
    # One host's failure is no reason to leave the change on the others.
    "rollback": Job(gated=False),
}


def batches() -> list[str]:
    """The play's `serial`. The first batch grows by the hosts at the head of the list that did not answer."""
    asked = _batches()
    if not asked.canaries:
        return asked.sizes
    return [str(asked.canaries + sum(not answered for _host, answered in _notes.ANSWERED.items())), *asked.sizes]


def needs_canary() -> bool:
    """Whether more hosts have to be tried, until enough for the first batch have answered."""
    canaries = _batches().canaries
    if not canaries or len(_notes.BATCHES.hosts()) <= canaries:
        return False
    return canaries > sum(answered for _host, answered in _notes.ANSWERED.items()) and not why_stopped()


def why_stopped() -> str:
    """Empty while the rollout goes on."""
    invalid = sorted(set(_notes.RESULT.hosts()) - set(_notes.BATCHES.hosts()))
    if invalid:
        return f"The variables of {_listed(invalid)} are not valid, so no host was changed."
    failed = dict(_notes.STOPS_ROLLOUT.items())
    return f"The rollout stopped after {_listed(list(failed))} failed." if any(failed.values()) else ""


def count_failure(host: str, tolerated: int) -> None:
    _notes.STOPS_ROLLOUT.set(host, False)  # first, so that hosts that fail at once count each other
    _notes.STOPS_ROLLOUT.set(host, len(_notes.STOPS_ROLLOUT.hosts()) > tolerated)


def _batches() -> Batches:
    """A play has one `serial`, so one host's variables speak for all. Without a run, as for --list-hosts, none do."""
    return next(filter(None, map(_notes.BATCHES.get, _notes.BATCHES.hosts())), Batches(0, ["100%"]))


def _listed(hosts: list[str]) -> str:
    more = len(hosts) - MOST_HOSTS_LISTED
    return ", ".join(hosts[:MOST_HOSTS_LISTED]) + (f" and {more} more" if more > 0 else "")
