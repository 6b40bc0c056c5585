#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: tls_service
short_description: Configure a service as the inventory declares it
version_added: 1.1.0
description:
  - Internal. Used by each service role. It installs the service, reads the host's state, renders the role's templates
    and passes them to M(zlinux.crypto.service_config) or the product's own module.
  - Set only O(role) and O(peers). The action plugin sets the other options when it reads the host's state.
extends_documentation_fragment:
  - zlinux.crypto.common
  - zlinux.crypto.common.described
  - zlinux.crypto.keys.certificate_references
  - zlinux.crypto.common.ibmca_wishes
options:
  role:
    description: A role of the collection that has a C(meta/service.yml).
    type: str
  peers:
    description: The results of M(zlinux.crypto.pkcs11_certificate_info) for the hosts that trust stores name.
    type: list
    elements: dict
"""

EXAMPLES = r"""
- name: Serve the declared sites
  zlinux.crypto.tls_service:
    role: "{{ role_name }}"
"""

RETURN = ""

from ..module_utils._jobs import entry
from ..module_utils._stack import service_state as step


def main() -> None:
    entry.run_query(
        {**step.OPTIONS, "role": {"type": "str"}, "peers": {"type": "list", "elements": "dict"}}, step.query
    )


if __name__ == "__main__":
    main()
