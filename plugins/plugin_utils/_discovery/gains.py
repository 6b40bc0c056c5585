# SPDX-License-Identifier: GPL-3.0-or-later
"""What moving a site's key into a token gains on its host."""

from ...module_utils._base import token_types
from ...module_utils._base.facts import Offload
from .._ciphers.offload import CARD, CPACF, Stack, path_of

NOT_CONFINED = "Only a CCA or EP11 token keeps a key from being copied."


def of_move(key: str, token_type: str | None, host: Offload | None, is_on_hardware: bool) -> str:
    """`key` is a spec such as rsa-2048. Without a declared token, the ICA token is taken to be the choice."""
    algorithm = "RSA" if key.startswith("rsa") else "ECDSA"

    def signs_on(kind: str | None) -> str | None:
        return Stack(host, path_of(kind), key).place_of_key(algorithm) if host else None

    now = CARD if is_on_hardware and algorithm == "RSA" else signs_on(None)
    leaves_cpus = now not in (CARD, CPACF) and signs_on(token_type or "ica") == CARD
    moving = f"its {algorithm} signatures move from the CPUs to a Crypto Express card"
    if token_types.of(token_type).secure:
        confined = "a key that cannot be copied, once a renewal has replaced the imported one"
        return f"Gain: {moving}, and it gets {confined}." if leaves_cpus else f"Gain: {confined}."
    if leaves_cpus:
        return f"Gain: {moving}{'' if token_type else ', with a token of type ica'}."
    if now in (CARD, CPACF):
        why = f"{'a card' if now == CARD else 'CPACF'} already signs with this key"
    elif signs_on("ica") == CARD:
        why = "this token signs on the CPUs, where one of type ica would use the card"
    else:
        why = "the host has no card for this key"
    return f"Gain: none in speed, since {why}. {NOT_CONFINED}"
