# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether `nginx -t` and `nginx -s` still work once a key is in a token. Each of them loads every key."""

from ...module_utils._base.shapes import Record

CONSENT = "break_nginx_commands"
STOCK_NAMES = {"_", "localhost", ""}
CRASHES = "this release of OpenSSL crashes on exit with SoftHSM2, unless that is preloaded"


def obstacle(server: Record, preloads: bool) -> str | None:
    found: str | None = server["commands"]["obstacle"]
    return found or (CRASHES if preloads else None)


def loss(server: Record, why: str | None, is_shared: bool = False) -> str | None:
    """What the first key in a token would break. An nginx that serves only our sites has nobody else to run them."""
    tools = server["commands"]["tools"]
    has_others = any(each["tls"] or set(each["names"]) - STOCK_NAMES for each in server["virtual_hosts"])
    if not why or str(server["route"]).startswith("PKCS#11") or not (tools or has_others or is_shared):
        return None
    users = f", and with them {', '.join(tools)}" if tools else ", also in your own scripts and handlers"
    return f"a plain `nginx -t`, `nginx -s reload` and `nginx -s reopen` will fail{users}. The cause: {why}"
