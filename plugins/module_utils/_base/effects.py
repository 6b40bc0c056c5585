# SPDX-License-Identifier: GPL-3.0-or-later
"""The kinds of effect that a check run predicts for the host's plan."""

KEYS, SERVICES, CLIENTS, LASTING, NOTES = "keys", "services", "clients", "lasting", "notes"
# Stands for a value that only the real run makes, such as a new key's id.
UNKNOWN = "(not-known-yet)"
