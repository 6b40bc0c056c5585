# SPDX-License-Identifier: GPL-3.0-or-later
"""What differs between releases of ansible-core, and the few places where the collection needs more than its API.

Each such place checks that it still works, and has a public way to fall back on.
"""

import contextlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible import template
from ansible.utils.display import Display

from ..module_utils._base.masking import MASK

# From 2.19 on, only text that is marked as trusted is a template. Before, all text was, unless marked as unsafe.
TRUSTS_NOTHING = hasattr(template, "trust_as_template")
AS_TEXT = {"escape_backslashes": False, **({} if TRUSTS_NOTHING else {"convert_data": False})}
VAULTED_TYPES = ("AnsibleVaultEncryptedUnicode", "EncryptedString")

try:
    from ansible.module_utils.secrets import mask_secrets
except ImportError:  # before 2.22
    mask_secrets = None


def trusted(value: Any) -> Any:
    """Marks the text in a value as a template."""
    if isinstance(value, (dict, list)):
        return {key: trusted(value[key]) for key in value} if isinstance(value, dict) else list(map(trusted, value))
    return template.trust_as_template(value) if TRUSTS_NOTHING and isinstance(value, str) else value


def untrusted(value: Any) -> Any:
    """Keeps what came from a host from being taken for a template."""
    if TRUSTS_NOTHING:
        return value
    from ansible.utils.unsafe_proxy import wrap_var  # later releases deprecate it

    return wrap_var(value)


def plain(value: Any) -> Any:
    """The value in built-in types, whatever Ansible wrapped it in."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if type(value).__name__ in VAULTED_TYPES:
        return str(value)
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    return value


def without_nulls(value: Any) -> Any:
    """Leaves out the options that are null, which a module does not accept among its `choices`."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def decrypted(loader: Any, location: str) -> bytes:
    """The content of a file that Ansible Vault has encrypted.

    The public way puts the plain text into a temporary file, so it is used only if the loader has no vault to ask.
    """
    if decrypt := getattr(getattr(loader, "_vault", None), "decrypt", None):
        return bytes(decrypt(Path(location).read_bytes()))
    temporary = loader.get_real_file(location)
    try:
        return Path(temporary).read_bytes()
    finally:
        loader.cleanup_tmp_file(temporary)


@contextlib.contextmanager
def connection_option(connection: Any, name: str, value: object) -> Iterator[bool]:
    """Sets an option of the task's connection for a while. Yields whether the connection has taken it."""
    try:
        before = connection.get_option(name)
        connection.set_option(name, value)
    except (AttributeError, KeyError):
        yield False
        return
    try:
        yield bool(connection.get_option(name) == value)
    finally:
        connection.set_option(name, before)


def show(text: str) -> None:
    Display().display(_without_telling_gaps(text))


def warn(text: str) -> None:
    Display().warning(_without_telling_gaps(text))


def _without_telling_gaps(text: str) -> str:
    """From 2.22 on, Ansible masks a secret wherever it appears, and `rsa-$REDACTED$` gives the PIN 2048 away."""
    if mask_secrets is None or mask_secrets(text) == text:
        return text
    return re.sub(r"\S*\$REDACTED\$\S*", MASK, mask_secrets(text))
