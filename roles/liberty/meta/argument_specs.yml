---
argument_specs:
  main:
    short_description: Serve TLS from Liberty with the key in a token
    description:
      - Adds drop-ins for the key store, suites, protocols, heap and JVM options. Changing a running server needs
        V(restart_application_servers) in O(zlinux_allow).
    options:
      zlinux_liberty_servers:
        description: The servers by name. C(docs/java.md) lists their keys.
        type: dict
        default: {}
      zlinux_liberty_template:
        description: A template on the controller to use in place of C(zlinux-crypto.xml.j2), which it can extend.
        type: str
      zlinux_certificates:
        description: The certificates that are named, as for the role C(pkcs11_certificate).
        type: dict
      zlinux_tokens:
        description: The tokens that are named, as for the role C(pkcs11_token).
        type: dict
      zlinux_cipher_policy:
        description: As for the role C(cipher_suites), whose other variables apply too.
        type: raw
      zlinux_allow:
        description: The disruptions that are permitted. By default V(restart_services).
        type: list
        elements: str
