# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of the modules that set up a Java runtime."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  name:
    description: Names the provider, and the folder under C(/etc/zlinux-crypto/java).
    type: str
    required: true
  java_home:
    description: The Java runtime. By default the product's own, or the C(java) on the PATH.
    type: str
  mode:
    description:
      - With V(token) the key is in the token. With V(accelerate) it stays in a file, and the token computes with a
        copy.
      - V(software) takes PKCS#11 providers off the list. By default the list is left alone.
    type: str
    choices: [token, accelerate, software]
  key_label:
    description: The key's label in the token, for the mode V(token).
    type: str
  certificate:
    description:
      - The name of a certificate of M(zlinux.crypto.pkcs11_certificate) that is to be served. A key file becomes the
        PKCS#12 store C(keys.p12) in the folder.
    type: str
  position:
    description:
      - The provider's place in the list. By default V(first) for V(accelerate) and for IBM's SDK, else V(last).
    type: str
    choices: [first, last]
  mechanisms:
    description: The only mechanisms that the provider may use. By default SunPKCS11 is limited to signing.
    type: list
    elements: str
  properties:
    description: Further security properties.
    type: dict
    default: {}
  in_place:
    description: Edits C(java.security) itself, for every user of the runtime. By default the service gets an override.
    type: bool
    default: false
  override_system_policy:
    description: Permits O(properties) that Red Hat's crypto-policies also sets.
    type: bool
    default: false
  unlimited_policy:
    description: Switches the unlimited JCE policy on, and fails if the JVM then still limits keys.
    type: bool
    default: true
  policy_jars:
    description:
      - C(local_policy.jar) and C(US_export_policy.jar) in base64, by name, for a Java without C(crypto.policy). Each
        original is kept beside it.
    type: dict
    default: {}
"""

    PROFILE = r"""
options:
  profile:
    description: The folder of the profile whose server runs on this host.
    type: str
    required: true
  server:
    description: The application server.
    type: str
    default: server1
  user:
    description: Who runs it. By default the profile's owner.
    type: str
"""
