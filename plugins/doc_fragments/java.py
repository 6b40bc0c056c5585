# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of the modules that set up a Java runtime."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  name:
    description: The name of the provider, and of its folder under C(/etc/zlinux-crypto/java).
    type: str
    required: true
  java_home:
    description: The folder of the Java runtime. By default the product's own runtime, or the C(java) on the PATH.
    type: str
  mode:
    description:
      - With V(token) the key is in the token. With V(accelerate) the key stays in a file, and the token signs with a
        copy of it.
      - V(software) removes the PKCS#11 providers from the provider list. By default the list is not changed.
    type: str
    choices: [token, accelerate, software]
  key_label:
    description: The key's label in the token, for the mode V(token).
    type: str
  certificate:
    description:
      - The name of the certificate to serve, as managed by M(zlinux.crypto.pkcs11_certificate). If its key is in a
        file, it is copied into the PKCS#12 store C(keys.p12) in the provider's folder.
    type: str
  position:
    description:
      - The provider's position in the provider list. By default V(first) for V(accelerate) and for IBM's SDK, and
        otherwise V(last).
    type: str
    choices: [first, last]
  mechanisms:
    description: The only mechanisms that the provider may use. By default SunPKCS11 is limited to signing.
    type: list
    elements: str
  properties:
    description: Additional Java security properties to set.
    type: dict
    default: {}
  in_place:
    description:
      - Whether to edit C(java.security) itself, which affects every user of the runtime. By default the service gets
        its own override file.
    type: bool
    default: false
  override_system_policy:
    description: Permits O(properties) that Red Hat's crypto-policies also sets.
    type: bool
    default: false
  unlimited_policy:
    description:
      - Whether to enable the unlimited JCE policy. The task fails if the JVM still limits key lengths afterwards.
      - By default it is enabled unless C(crypto.policy) names another.
    type: bool
  policy_jars:
    description:
      - The contents of C(local_policy.jar) and C(US_export_policy.jar) in base64, by file name, for a Java without
        C(crypto.policy). A copy of each original is kept in the same folder.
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
    description: The name of the application server.
    type: str
    default: server1
  user:
    description: The user that runs the server. By default the profile's owner.
    type: str
"""
