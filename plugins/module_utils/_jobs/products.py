# SPDX-License-Identifier: GPL-3.0-or-later
"""What whole operations need of the products that keep settings, a token's PIN or keys in their own way."""

from .._services.liberty import key_stores
from .._services.websphere import converge as websphere

PIN_STORES = {"websphere": websphere.set_pin}
UNDOERS = websphere.UNDOERS
KEY_STORES = key_stores
