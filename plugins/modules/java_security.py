#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: java_security
short_description: Configure and verify a JVM's PKCS#11 provider and security properties
description:
  - Writes the provider's configuration and the renumbered provider list. Then starts the JVM as O(user) to check the
    provider, the allowed key length and a signature.
  - With O(unit) it then restarts the service and checks it with handshakes, as M(zlinux.crypto.service_config) does. On
    a failure it restores the previous state.
extends_documentation_fragment:
  - zlinux.crypto.common.described
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
  - zlinux.crypto.service
  - zlinux.crypto.service.proved
  - zlinux.crypto.java
options:
  trust_store:
    description: A trust store to manage. Unmanaged entries in it are kept.
    type: dict
    suboptions:
      path:
        description:
          - The trust store's path. By default C(trust.p12) or C(trust.jks) in the service's folder under
            C(/etc/zlinux-crypto/java).
        type: str
      type:
        description: The trust store's format.
        type: str
        choices: [pkcs12, jks]
        default: pkcs12
      password:
        description: The trust store's password. By default V(changeit).
        type: str
      certificates:
        description: The certificates to trust, in PEM form.
        type: list
        elements: str
        default: []
      awaited:
        description: Certificates that do not exist yet, to report as pending.
        type: list
        elements: str
        default: []
  jvm_options:
    description: Additional options for the JVM.
    type: list
    elements: str
    default: []
  default_options:
    description:
      - System properties, as C(-DNAME=VALUE), for a new service. That is one which is neither running nor enabled when
        it is first configured, or has O(new_endpoint).
      - A service keeps those that it got, until it has a value of its own.
    type: list
    elements: str
    default: []
    version_added: 2.0.0
  new_endpoint:
    description: The product's id of an endpoint that served no TLS before O(files). It is noted for later runs.
    type: str
    version_added: 2.0.0
  refresh:
    description: Internal. A file with which a renewal makes the server read its token again, in place of a restart.
    type: dict
    version_added: 2.0.0
  options_file:
    description:
      - A file with one JVM option on each line, to which the module adds a block with its options. By default the unit
        gets them in E(JAVA_TOOL_OPTIONS).
    type: str
  own_options:
    description:
      - JVM options that the product passes before the module's options. Those in the unit and in O(options_file) are
        found automatically.
      - If they name a file with C(-Djava.security.properties), its properties are merged into the module's override
        file.
    type: list
    elements: str
    default: []
    version_added: 1.1.0
  later_options:
    description: JVM options that the product passes after the module's options, and that therefore override them.
    type: list
    elements: str
    default: []
    version_added: 1.1.0
  tls_groups:
    description:
      - The key exchange groups, for C(jdk.tls.namedGroups). If the service already sets that property, its value is
        kept.
      - Those that FIPS mode or the system's crypto policy does not allow are left out.
    type: dict
    version_added: 1.1.0
    suboptions:
      names:
        description: The groups by their IANA names, in order of preference.
        type: list
        elements: str
        required: true
        choices: [X25519MLKEM768, SecP256r1MLKEM768, SecP384r1MLKEM1024, x25519, secp256r1, secp384r1, secp521r1, x448,
          ffdhe2048, ffdhe3072, ffdhe4096, ffdhe6144, ffdhe8192]
      is_own:
        description:
          - Whether the user chose this list. If so, a hybrid group that is not allowed is not replaced with another.
        type: bool
        default: false
      is_default:
        description: Whether the groups apply only where O(default_options) would.
        type: bool
        default: false
        version_added: 2.0.0
      needs_curve:
        description:
          - Whether a protocol older than TLS 1.3 is served. If so, the curve of the certificate's key is added.
        type: bool
        default: true
"""

EXAMPLES = r"""
- name: Let a service sign in the ICA token
  zlinux.crypto.java_security:
    name: payments
    unit: payments
    user: payments
    mode: token
    key_label: www
    tokens:
      - token: {name: main, type: ica, user_pin: "{{ vault_user_pin }}"}
        pin_files:
          - {path: /etc/payments/pin, owner: payments}
    endpoints:
      - {name: payments, port: 8443}
"""

RETURN = r"""
jdk:
  description: The runtime's C(home), C(vendor), C(version) and C(security_file).
  returned: success
  type: dict
provider:
  description: The provider's name. Null without a token.
  returned: success
  type: str
keystore_type:
  description: The type to ask C(KeyStore.getInstance) for. Null without a token.
  returned: success
  type: str
jvm_options:
  description: The options that a JVM needs in order to use this configuration.
  returned: success
  type: list
confirmed:
  description: The results of the JVM check, such as C(signer) and C(aes_bits). Null unless something changed.
  returned: success
  type: dict
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list}
pending: {description: Each pending C(change) and what it C(waits_for)., returned: always, type: list}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._engine.service_request import PRODUCT_OPTION
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry
from ansible_collections.zlinux.crypto.plugins.module_utils._services.java import converge as step


def main() -> None:
    entry.run_change({**step.OPTIONS, **PRODUCT_OPTION, **entry.CONSENT_OPTIONS}, step.converge)


if __name__ == "__main__":
    main()
