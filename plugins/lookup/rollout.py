# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the plays of a rollout need to know before they have a host."""

DOCUMENTATION = r"""
name: rollout
short_description: Read the state of the rollout in progress
version_added: 1.0.0
author: zlinux.crypto maintainers (!UNKNOWN)
description:
  - Internal. Used by the collection's playbooks. Its terms may change in any release.
options:
  _terms:
    description:
      - V(tags), V(batches), V(needs_canary) or V(stopped).
      - Any other term names an optional task, and gives its tags.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Skip later batches after a failure
  ansible.builtin.meta: end_play
  when: lookup('zlinux.crypto.rollout', 'stopped')
"""

RETURN = r"""
_raw:
  description: One value for each term.
  type: list
  elements: raw
"""

from collections.abc import Callable
from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils._inventory.variables import inventory_of
from ..plugin_utils._rollout import optional_tasks, schedule, tags


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[str], variables: dict[str, Any] | None = None, **kwargs: Any) -> list[Any]:
        answers: dict[str, Callable[[], Any]] = {
            "tags": lambda: self._tags(variables or {}),
            "batches": schedule.batches,
            "needs_canary": schedule.needs_canary,
            "stopped": lambda: bool(schedule.why_stopped()),
        }
        return [answers[term]() if term in answers else self._tags(variables or {}, term) for term in terms]

    def _tags(self, variables: dict[str, Any], optional: str | None = None) -> list[str] | str:
        # A task that runs on a host has been chosen already, and ansible-core 2.16 may refuse a list there.
        if "inventory_hostname" in variables:
            return tags.EVERYTHING
        if optional:
            return optional_tasks.tags(optional, variables.get("__zlinux_playbook"))
        return tags.of_tasks(variables, inventory_of(variables, self._templar, self._loader))
