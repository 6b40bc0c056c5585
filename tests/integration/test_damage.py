"""The fault campaign's damage by hand, one kind at a time."""

import pytest

from lab import campaign_table, damage
from lab.examples import FOLDERS, key_removal
from lab.runs import by_modules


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


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "are_replaced"), [("g-rw", True), ("o+r", False)])
def test_workers_are_replaced_only_if_the_repaired_token_had_shut_them_out(subject, tmp_path, mode, are_replaced):
    """No handshake comes between the damage and its repair, so the site's one handshake finds nothing wrong."""
    host = subject.host
    master = host.main_pid()
    host.sh(f"find {FOLDERS[subject.kind]}/ -type f | xargs chmod {mode}")
    changes = by_modules(host, tmp_path, "site", subject.declared())["changes"]
    assert (any(each.startswith("reload apache2") for each in changes), host.main_pid()) == (are_replaced, master)
    assert by_modules(host, tmp_path, "site", subject.declared())["changes"] == []
