"""The fault campaign's part on emulated s390x: moves of httpd's key to and from ibmca that fail."""

import itertools

import pytest

from lab import campaign_table, moves


@pytest.mark.slow
def test_move_that_fails(start_host, tmp_path):
    """No move starts from the provider, which cannot hash there."""
    chosen = [move for move in itertools.permutations(moves.PLACES, 2) if "ibmca" in move and move[0] != "provider"]
    moves.fail_each(start_host("host", "forky-s390x+accelerator"), tmp_path, chosen, ("ica", "soft"))
    campaign_table.require("Move of the key that fails", "ica", len(chosen))
