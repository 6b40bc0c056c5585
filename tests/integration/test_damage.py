"""The fault campaign's damage by hand, one kind at a time."""

import pytest

from lab import campaign_table, damage
from lab.examples import key_removal


@pytest.mark.slow
def test_damage_by_hand(subject, tmp_path):
    """What does not concern the token is shared out between the hosts."""
    own = list(damage.to_the_service().items())[["soft", "softhsm"].index(subject.kind) :: 2]
    trials = {name: (each,) for name, each in [*own, *damage.to_the_token(subject.kind).items()]}
    loss = damage.Damage(f"{key_removal(subject.kind, subject.pins[0])}; {damage.RELOAD}", "restore_token")
    latest = {"zlinux_restore_backups": {"main": "latest"}}
    trials["key deleted"] = loss, lambda: subject.run(tmp_path, "restore_token", **latest)
    for name, trial in trials.items():
        try:
            subject.suffer(tmp_path, *trial)
        except AssertionError as failure:
            raise AssertionError(f"{name}: {failure}") from None
    campaign_table.require("Damage by hand", subject.kind, len(trials))
