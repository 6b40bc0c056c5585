#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: packages
short_description: Install parts of the crypto stack under the distribution's package names
description:
  - Internal. Installs missing packages with apt, dnf or zypper. It has no option to upgrade or remove a package, and
    needs no facts.
extends_documentation_fragment:
  - zlinux.crypto.common.described
  - zlinux.crypto.common.change
options:
  components:
    description:
      - The components to install. V(pkcs11_interface) is OpenSSL's PKCS#11 engine if the distribution has it, and
        otherwise the provider. V(ibmca) is the package with both the ibmca engine and the provider.
      - V(pkcs11_provider_first) is the provider if the distribution has it, and otherwise the engine.
    type: list
    elements: str
    required: true
    choices: [opencryptoki, soft_token, ica_token, cca_token, ep11_token, softhsm, openssl, httpd, pkcs11_engine,
      pkcs11_provider, pkcs11_interface, zcrypt, ibmca, ibmca_provider, ibmca_engine, ethtool, db2, libaio,
      libaio_time64, pkcs11_provider_first]
  refresh:
    description: Whether the package lists may be refreshed to learn what the distribution has.
    type: bool
    default: true
    version_added: 1.2.0
"""

EXAMPLES = r"""
- name: Install openCryptoki with the ICA token
  zlinux.crypto.packages:
    components: [opencryptoki, ica_token]
"""

RETURN = r"""
packages:
  description: The names of the components' packages on this host.
  returned: success
  type: list
  elements: str
components:
  description: The components, with each that stands for a choice, such as V(pkcs11_interface), replaced by its result.
  returned: success
  type: list
  elements: str
  version_added: 1.1.0
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list, elements: str}
"""

from ..module_utils._engine import packages as step
from ..module_utils._jobs import entry


def main() -> None:
    entry.run_change(step.OPTIONS, step.converge)


if __name__ == "__main__":
    main()
