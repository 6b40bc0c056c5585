# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds a host's listeners, probes them, and saves its result and the proposed variables on the controller."""

from urllib.parse import quote

from ansible.utils.display import Display

from ..module_utils._rules.lives import Renewing
from ..plugin_utils._ciphers import catalogue
from ..plugin_utils._discovery import listed, proposal, writing
from ..plugin_utils._inventory.variables import plain, without_nulls
from ..plugin_utils._report import evaluation, store
from ..plugin_utils._rollout import outcomes
from ..plugin_utils._rollout.actions import Action, Result


class ActionModule(Action):
    def act(self, arguments: Result) -> Result:
        found = self.execute(without_nulls(self.inventory.discovery()))
        if found.get("failed"):
            return found
        listeners = listed.named(plain(found["listeners"]))
        examined = self.execute({"endpoints": without_nulls(listed.endpoints(listeners))}, "zlinux.crypto.verification")
        if examined.get("failed"):
            return examined
        probed = listed.with_keys(examined["endpoints"], listeners)
        catalogue.name_suites(probed)
        days = self.inventory.variable("zlinux_verify_expiry_days")
        expiry = Renewing({}) if days is None else int(days)
        legacy, trusted = self.inventory.cipher_policy.legacy, self.inventory.trusted_cas()
        expectations = evaluation.Expectations([], expiry, legacy, trusted_pem=trusted)
        result = evaluation.evaluate(self.host, examined["ansible_facts"]["zlinux_crypto"], probed, expectations, [])
        proposed = proposal.make(self.inventory, listeners, plain(found["servers"]))
        listed.add_to(result, listeners, probed, proposed, found)
        location = store.folder_of(arguments.get("dest")) / "host_vars" / f"{quote(self.host, safe=':@+')}.yml"
        store.write(location, writing.text(self.host, proposed))
        Display().display(f"{self.host}: {proposed.summary} Review {location}")
        options = {"dest": arguments.get("dest"), "fail_on_error": False}
        return {**outcomes.concluded(result, options, "discover"), "proposal": str(location)}
