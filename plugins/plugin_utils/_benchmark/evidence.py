# SPDX-License-Identifier: GPL-3.0-or-later
"""Which path the runs of one workload in one set-up took, from the counters around them."""

from __future__ import annotations

from ...module_utils._base.shapes import Record

MOSTLY = 0.9


def counters(runs: list[Record]) -> list[Record]:
    """Added up over the runs. `background` is what the idle gap before each run says that others added."""
    total: dict[tuple[str, str], Record] = {}
    for counter in (counter for run in runs for counter in run["counters"]):
        summed = total.setdefault((counter["source"], counter["name"]), {**counter, "rise": 0, "background": 0})
        summed.update({key: summed[key] + counter[key] for key in ("rise", "background")})
        summed["fell"] = summed.get("fell", False) or counter["rise"] < 0
    return list(total.values())


def judge(runs: list[Record], setup: str, key: str, ibm_z: bool, sees_host: bool = True) -> Record:
    """The verdicts of `verify`, and `resumed` where there was next to no private-key operation to judge."""
    transactions, resumed = (sum(run[name] for run in runs) for name in ("transactions", "resumed"))
    full, algorithm = transactions - resumed, key.partition("-")[0]
    signing = [each for each in counters(runs) if each["work"] == algorithm]
    audible = [each for each in signing if not each["fell"] and 0 <= each["background"] < full / 2]

    def tracking(place: str) -> Record | None:
        followed = (each for each in audible if each["rise"] - each["background"] >= MOSTLY * full)
        counter = next((each for each in followed if each["place"] == place), None)
        reason = counter and f"The count of {counter['name']} rose by {counter['rise']} in {full} full handshakes."
        return _verdict(place, reason) if reason else None

    if resumed >= MOSTLY * transactions:
        return _verdict("resumed", f"{resumed} of {transactions} handshakes were resumed, and needed no private key.")
    if not sees_host:
        return _verdict("unproven", "The endpoint is on another host, whose counters cannot be read from here.")
    tracked = tracking("software") or tracking("hardware")
    if tracked:
        return tracked
    cards = [each for each in signing if each["source"] == "cards"]
    if ibm_z and algorithm == "rsa" and all(not each["fell"] and each["rise"] < full / 10 for each in cards):
        requests = sum(each["rise"] for each in cards)
        return _verdict("software", f"The key is RSA, and cards took {requests} requests in {full} full handshakes.")
    return tracking("token") or _by_setup(setup, algorithm, ibm_z, drowned=len(audible) < len(signing))


def _by_setup(setup: str, algorithm: str, ibm_z: bool, drowned: bool) -> Record:
    if setup == "token":
        return _verdict("token", "No counter shows it, but the server was given only the token's name for the key.")
    if setup != "live" and not ibm_z:
        return _verdict("software", "The key is in a file, and the host has no IBM Z hardware.")
    if drowned:
        return _verdict("unproven", "Other traffic drowned a counter, or something reset it.")
    if setup == "software" and algorithm == "ec":
        return _verdict("software", "The server was kept off CPACF and the cards.")
    return _verdict("unproven", "No counter followed the handshakes.")


def _verdict(verdict: str, reason: str) -> Record:
    return {"verdict": verdict, "reason": reason}
