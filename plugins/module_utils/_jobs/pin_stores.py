# SPDX-License-Identifier: GPL-3.0-or-later
"""The products that keep a token's PIN in a store of their own."""

from .._services.websphere import converge as websphere

PIN_STORES = {"websphere": websphere.set_pin}
