# SPDX-License-Identifier: GPL-3.0-or-later
from __future__ import annotations

from ..plugin_utils._rollout.actions import ServiceAction


class ActionModule(ServiceAction):
    pass
