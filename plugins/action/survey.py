# SPDX-License-Identifier: GPL-3.0-or-later
"""Takes the converged roles out of the host's plan, and keeps httpd's state for the role that will ask for it."""

from __future__ import annotations

from ..module_utils._jobs.survey import ROLES
from ..plugin_utils._inventory.variables import without_nulls
from ..plugin_utils._rollout import schedule, this_run
from ..plugin_utils._rollout.actions import ChangeAction, Result
from ..plugin_utils._services import apache


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        planned = this_run.notes("plan", self.host)[-1]["roles"]
        roles, converged = [role for role in planned if role in ROLES], []
        # Only a real run warns of a declared slot that shows no token.
        if roles and not self.inventory.opencryptoki()["slots"]:
            converged = self._survey(roles, with_apache="apache" in planned and not self.inventory.apache_ibmca)
        stack = [role for role in planned if role not in (*converged, *schedule.SERVICE_ROLES)]
        return {"changed": False, "converged": converged, "stack": schedule.role_sequence(stack)}

    def _survey(self, roles: list[str], with_apache: bool) -> list[str]:
        inventory = self.inventory
        stack = inventory.opencryptoki()
        for_apache = apache.components(inventory) if with_apache else []
        asked = {"certificates": without_nulls(apache.certificate_references(inventory))} if with_apache else None
        components = [*(stack["components"] if "opencryptoki" in roles else []), *inventory.token_components()]
        answer = self.execute_leased(
            {
                "roles": roles,
                "components": [*components, "openssl", *for_apache],
                "opencryptoki": stack,
                "apache": asked,
                **without_nulls({"tokens": inventory.tokens(), "certificates": inventory.certificates()}),
            }
        )
        if answer.get("apache"):
            self.keep_answer("packages", {"components": for_apache}, {"actions": [], "pending": []})
            self.keep_answer("apache_info", asked, answer["apache"])
        if answer.get("apache_service"):
            self.keep_answer("service_config", {"digest": answer["apache_service"]}, {"actions": [], "pending": []})
        return list(answer.get("converged", []))
