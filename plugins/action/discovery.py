# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds and verifies a host's listeners, and saves its result and the proposed variables on the controller."""

from urllib.parse import quote

from ..module_utils._base.shapes import Record
from ..plugin_utils._ansible import plain, show, without_nulls
from ..plugin_utils._calls.action import Action
from ..plugin_utils._ciphers import catalogue
from ..plugin_utils._discovery import listed, proposal, writing
from ..plugin_utils._files import write
from ..plugin_utils._report import evaluation
from ..plugin_utils._results import outcomes, verification


class ActionModule(Action):
    def act(self, arguments: Record) -> Record:
        inventory = self.inventory
        found = self.execute(without_nulls(inventory.discovery()))
        if found.get("failed"):
            return found
        found = plain(found)
        listeners = found["listeners"]
        probed = listed.with_keys(found["endpoints"], listeners)
        catalogue.name_suites(probed)
        expectations = verification.undeclared_expectations(inventory)
        result = evaluation.evaluate(self.host, found["facts"], probed, expectations, [])
        proposed = proposal.make(inventory, found)
        listed.add_to(result, listeners, probed, proposed, found)
        location = self.report_folder / "host_vars" / f"{quote(self.host, safe=':@+')}.yml"
        write(location, writing.text(self.host, proposed))
        show(f"{self.host}: {proposed.summary} Review {location}")
        outcomes.save(self.report_folder, result, "discover")
        return {**outcomes.summary(result), "proposal": str(location)}
