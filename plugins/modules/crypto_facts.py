#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: crypto_facts
short_description: Gather facts about the host's crypto stack
version_added: 0.1.0
author: zlinux.crypto maintainers (!UNKNOWN)
description:
  - Gathers any subsets in one call. A part that is missing or broken is reported as such, and fails nothing.
extends_documentation_fragment:
  - zlinux.crypto.common
  - zlinux.crypto.common.query
options:
  gather_subset:
    description:
      - Any of V(all), V(machine), V(hardware), V(openssl), V(opencryptoki), V(pkcs11) and V(services).
      - A leading V(!) leaves a subset out.
    type: list
    elements: str
    default: [all]
"""

EXAMPLES = r"""
- name: Gather the tokens
  zlinux.crypto.crypto_facts:
    gather_subset: [pkcs11]

- name: Show their labels
  ansible.builtin.debug:
    msg: "{{ ansible_facts['zlinux_crypto']['pkcs11']['tokens'] | map(attribute='label') }}"
"""

RETURN = r"""
ansible_facts:
  description: The facts.
  returned: success
  type: dict
  contains:
    zlinux_crypto:
      description: One key for each subset. A subset that could not be read holds only C(error).
      type: dict
      contains:
        machine:
          description: The C(distribution), C(kernel) and C(fips_mode).
          type: dict
        hardware:
          description: The C(architecture), whether it is C(ibm_z), and its Crypto Express C(cards).
          type: dict
        openssl:
          description: Its C(version) and C(config), and the paths of its C(pkcs11_engine) and C(pkcs11_provider).
          type: dict
        opencryptoki:
          description: What M(zlinux.crypto.opencryptoki_info) returns.
          type: dict
        pkcs11:
          description: The C(tokens) and C(problems) that M(zlinux.crypto.pkcs11_token_info) returns.
          type: dict
        services:
          description: The C(services) that the collection manages, and C(pending) and C(interrupted) changes.
          type: dict
"""

from ..module_utils import _facts, _module

OPTIONS = {"gather_subset": {"type": "list", "elements": "str", "default": ["all"]}}


def read(options: _module.Options) -> _module.Options:
    return {"ansible_facts": {"zlinux_crypto": _facts.gather(options["gather_subset"])}}


def main() -> None:
    _module.run_query(OPTIONS, read, with_hardware=False)


if __name__ == "__main__":
    main()
