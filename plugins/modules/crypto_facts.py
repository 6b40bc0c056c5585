#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: crypto_facts
short_description: Gather facts about the host's crypto stack
description:
  - Gathers the chosen subsets in one call. A missing or broken component is reported in the facts, and does not fail
    the task.
extends_documentation_fragment:
  - zlinux.crypto.common.query
options:
  gather_subset:
    description:
      - Any of V(all), V(machine), V(hardware), V(zcrypt), V(cpacf), V(libica), V(ibmca), V(offload),
        V(kernel_crypto), V(selinux), V(openssl), V(opencryptoki), V(pkcs11), V(key_inventory), V(master_keys),
        V(services), V(qeth), V(dasd), V(ipsec), V(db2) and V(vse).
      - A leading V(!) excludes a subset.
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
      description:
        - One key for each subset. A subset that could not be read holds only C(error).
        - A subset that does not apply to this host holds C(available), which is false, and the C(reason).
      type: dict
      contains:
        machine:
          description:
            - The C(distribution), C(kernel) and C(fips_mode).
            - On IBM Z the C(machine_type), C(generation), C(hypervisor) and C(lpar_name).
          type: dict
        hardware:
          description: The C(architecture), whether it is C(ibm_z), its C(cards) and the C(libica_counters).
          type: dict
        zcrypt:
          description: What M(zlinux.crypto.zcrypt_info) returns.
          type: dict
        master_keys:
          description:
            - The state and verification pattern of each master key on the online CCA and EP11 C(queues).
            - For each of the CCA and EP11 C(tokens), its C(apqns), its C(pinned) patterns, and the pattern of the
              master key that each key is C(wrapped_by).
            - C(open_changes) lists the ids of master key changes that are in progress.
          type: dict
          version_added: 1.1.0
        cpacf:
          description:
            - The CPACF C(functions) and the C(source) of that list, whether CPACF is C(enabled), and the C(cpacfstats)
              counters.
          type: dict
        libica:
          description:
            - libica's C(functions), C(fips_active), the counters of its C(users), and the units that it is
              C(loaded_by).
          type: dict
        ibmca:
          description: What M(zlinux.crypto.ibmca_info) returns.
          type: dict
        offload:
          description:
            - The host's capabilities that decide whether each part of a cipher suite runs in hardware, such as the
              C(cpacf) functions and the usable C(cards).
          type: dict
        kernel_crypto:
          description: The kernel's C(algorithms), each with its C(driver).
          type: dict
        selinux:
          description:
            - The SELinux C(mode), and recent C(denials) of access to C(/dev/z90crypt) and to libica's counters.
          type: dict
        openssl:
          description: OpenSSL's C(version) and C(config), and the paths of its C(pkcs11_engine) and C(pkcs11_provider).
          type: dict
        opencryptoki:
          description: What M(zlinux.crypto.opencryptoki_info) returns.
          type: dict
        pkcs11:
          description: The C(tokens) and C(problems) that M(zlinux.crypto.pkcs11_token_info) returns.
          type: dict
        key_inventory:
          description:
            - The C(keys), C(certificates) and C(chains) in the collection's folder and in all C(tokens) that are
              visible without a login.
            - C(problems) says what could not be read.
          type: dict
          version_added: 1.1.0
        services:
          description: The C(services) that the collection manages, and C(pending) and C(interrupted) changes.
          type: dict
        qeth:
          description: What M(zlinux.crypto.qeth_info) returns.
          type: dict
        dasd:
          description: What M(zlinux.crypto.dasd_info) returns.
          type: dict
        ipsec:
          description: What M(zlinux.crypto.ipsec_info) returns, on a host where the role C(ipsec) has run.
          type: dict
        db2:
          description: The managed C(instances), whether each is C(running), and whether the host C(has_libaio).
          type: dict
        vse:
          description: What M(zlinux.crypto.vse_info) returns.
          type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._base.shapes import Record
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.crypto_facts import gather

OPTIONS = {"gather_subset": {"type": "list", "elements": "str", "default": ["all"]}}


def read(options: Record) -> Record:
    return {"ansible_facts": {"zlinux_crypto": gather(options["gather_subset"])}}


def main() -> None:
    query.run(OPTIONS, read, with_hardware=False)


if __name__ == "__main__":
    main()
