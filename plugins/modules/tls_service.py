#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: tls_service
short_description: Configure the service that a role describes
version_added: 1.1.0
author: zlinux.crypto maintainers (!UNKNOWN)
description:
  - The one task of a service role, also of a role outside the collection. It reads the role's C(meta/service.yml),
    installs the server, renders the role's templates for the declared sites, and changes the service as
    M(zlinux.crypto.service_config) does.
options:
  role:
    description: The role whose description to use. By default the calling role.
    type: str
  peers:
    description: Internal. The results of M(zlinux.crypto.pkcs11_certificate_info) for the hosts that trust stores name.
    type: list
    elements: dict
attributes:
  check_mode:
    description: Reports what would change. Writes nothing and does not log in to any token.
    support: full
  diff_mode:
    description: Shows what changes, without secrets.
    support: full
"""

EXAMPLES = r"""
- name: Serve the declared sites
  zlinux.crypto.tls_service:
  register: zlinux_stunnel_result
"""

RETURN = r"""
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list, elements: str}
pending: {description: Each pending C(change) and what it C(waits_for)., returned: always, type: list, elements: dict}
"""
