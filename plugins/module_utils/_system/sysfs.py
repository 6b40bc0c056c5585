# SPDX-License-Identifier: GPL-3.0-or-later
"""The kernel's attributes, which are read and written in one piece."""

import os
from typing import Optional

from .._base.errors import HostError

ROOT = "/sys"
LARGEST_ATTRIBUTE = 65536  # sysfs gives one page at most


def path(*parts: str) -> str:
    return os.path.join(ROOT, *parts)


def read(location: str) -> Optional[str]:
    """None for an attribute that this kernel or this state of the device does not have."""
    try:
        # Without a file object, which costs three times the reading. Large machines have thousands of these.
        descriptor = os.open(location, os.O_RDONLY)
        try:
            return os.read(descriptor, LARGEST_ATTRIBUTE).decode("ascii", "replace").strip()
        finally:
            os.close(descriptor)
    except OSError:
        return None


def write(location: str, value: str) -> None:
    try:
        with os.fdopen(os.open(location, os.O_WRONLY | os.O_TRUNC), "wb", buffering=0) as stream:
            stream.write(value.encode() + b"\n")
    except OSError as error:
        raise HostError(f"The kernel refused {value} for {location}: {error.strerror}.") from None
