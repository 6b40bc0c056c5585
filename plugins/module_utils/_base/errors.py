# SPDX-License-Identifier: GPL-3.0-or-later
"""Failures whose text is written for the administrator. None of them ever holds a secret."""


class HostError(Exception):
    """Says what is wrong and what to do about it."""


class NotSetUp(HostError):
    """Something is missing that an earlier role provides, so check mode predicts instead of failing."""


class ParseError(HostError):
    """The text is not what the parser reads."""


def cause(failure: Exception) -> str:
    """The text of a failure, with its type if it is an unexpected one."""
    return str(failure) if isinstance(failure, (HostError, OSError)) else f"{type(failure).__name__}: {failure}"
