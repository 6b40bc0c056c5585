"""Seeded years of imports, renewals and replacements, on a host with key files and with a CA whose clock moves."""

import pytest

from lab.life_model import WEIGHTS, LifeModel, Ran


class FolderWorld:
    def __init__(self, fleet, ca, host):
        self._fleet, self._ca, self._host = fleet, ca, host
        ca.backdating = 3600

    def now(self):
        return self._ca.now

    def wait(self, seconds):
        self._ca.now += seconds

    def write(self, name, text):
        return str(self._host.write(f"/etc/tool/{name}", text))

    def play(self, book, declared, **variables):
        self._fleet.variables["web1"]["zlinux_certificates"] = {
            "www": {it: declared[it] for it in declared if declared[it]}
        }
        result = self._fleet.play(book, **variables)["web1"]
        assert result["status"] != "fail", result["findings"]
        return Ran(bool(result["changes"]), next((each["pem"] for each in result.get("requests", [])), None))

    def served(self):
        return self._fleet.issuance.installed()


@pytest.mark.parametrize("issuer", [None, "acme", "self"])
@pytest.mark.parametrize("seed", [1, *(pytest.param(each, marks=pytest.mark.slow) for each in (2, 3, 4))])
def test_no_sequence_goes_backwards_or_changes_a_key_unasked(fleet, ca, host, issuer, seed):
    model = LifeModel(FolderWorld(fleet, ca, host), seed, issuer)
    model.walk(3 * sum(WEIGHTS.values()))
    assert any(step.endswith("new key") for step in model.history)
