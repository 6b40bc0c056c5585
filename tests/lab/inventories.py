"""What the controller makes of an inventory, by Ansible's own loader, the resolver and the roles' argument specs."""

import json
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ansible_collections.zlinux.crypto.plugins.plugin_utils._declared import hardware, system
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory.resolver import Inventory

from . import CHECKOUT
from .authority import Authority, key_pem, new_key, pem

Record = dict[str, Any]


class Vaulted(jinja2.Undefined):
    """Each vault_ variable stands for a PIN of its own."""

    def __str__(self) -> str:
        name = str(self._undefined_name)
        return f"p{sum(name.encode()):05}" if name.startswith("vault_") else self._fail_with_undefined_error()


def hosts_of(source: Path) -> dict[str, Record]:
    """No host is contacted."""
    command = ["ansible-inventory", "--list", f"--inventory={source}"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode != 0 or done.stderr:
        raise InputError(done.stderr)
    return dict(json.loads(done.stdout)["_meta"]["hostvars"])


def resolve(written: Record) -> Record:
    variables = _rendered(written, {"inventory_hostname": "web1", **written})
    inventory = Inventory(variables.get, _any_file)
    roles = inventory.roles()
    for role in roles:
        spec = role_options(role)
        given = {name: value for name, value in variables.items() if name in spec}
        for message in ArgumentSpecValidator(spec).validate(given).error_messages:
            raise InputError(message)
    return {
        "roles": roles,
        "allow": inventory.consent(),
        "tokens": inventory.tokens(),
        "certificates": inventory.certificates(),
        "suites": inventory.cipher_suites(),
        "endpoints": inventory.endpoints(),
        "servers": {role: service.entries for role, service in inventory.services.items()},
        **{part.__name__: part(variables.get) for part in (hardware.zcrypt, hardware.ibmca)},
        **{part.__name__: part(variables.get) for part in (system.db2, system.qeth, system.dasd, system.vse)},
    }


@cache
def role_options(role: str) -> Record:
    specs = yaml.safe_load((CHECKOUT / "roles" / role / "meta" / "argument_specs.yml").read_text())
    return dict(specs["argument_specs"]["main"]["options"])


def _rendered(value: Any, variables: Record) -> Any:
    if isinstance(value, dict):
        return {key: _rendered(item, variables) for key, item in value.items()}
    if isinstance(value, list):
        return [_rendered(item, variables) for item in value]
    if isinstance(value, str) and "{{" in value:
        return jinja2.Template(value, undefined=Vaulted).render(variables, lookup=lambda *_terms: "")
    return value


@cache
def _any_file(path: str) -> bytes:
    key = new_key()
    leaf = Authority().issue(key.public_key(), "shop.example.com")
    return (pem(leaf) + (key_pem(key) if path.endswith((".p12", ".key")) else "")).encode()
