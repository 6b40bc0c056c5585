"""The fault campaign's kills in a renewal with a new key, and in the confirmation that destroys the old one."""

import pytest

from lab import campaign_table


@pytest.mark.slow
def test_kill_at_each_step_of_a_renewal(subject):
    kills = subject.sweep(subject.renewal) + subject.sweep(subject.renewal, call=1)
    assert kills >= 50
    campaign_table.require("Kill in a renewal", subject.kind, kills)
