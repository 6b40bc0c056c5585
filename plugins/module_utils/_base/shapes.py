# SPDX-License-Identifier: GPL-3.0-or-later
"""What the shapes of data are made of. mypy checks them, and at run time each is a plain dictionary."""

from typing import TYPE_CHECKING, Any, Dict

__all__ = ["Record", "TypedDict"]

# For data whose keys vary, or that does not leave the code that made it.
Record = Dict[str, Any]

if TYPE_CHECKING:
    from typing import TypedDict  # novermin
else:

    class TypedDict(dict):
        """Python 3.6 has none."""

        def __new__(cls, **fields: object) -> Record:
            return fields

        def __init_subclass__(cls, total: bool = True) -> None:
            pass
