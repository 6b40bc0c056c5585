---
argument_specs:
  main:
    short_description: Render one cipher policy for every TLS implementation
    description:
      - Checks the policy against the declared keys, and sets C(zlinux_cipher_suites) for your own templates.
      - It changes nothing on the host. The service roles apply the policy.
    options:
      zlinux_cipher_policy:
        description: V(modern), V(intermediate), V(fips), V(legacy), or a list of suites in any naming.
        type: raw
        default: intermediate
      zlinux_cipher_legacy:
        description: Accepts weak suites in a list, and TLS 1.0 and 1.1.
        type: bool
        default: false
      zlinux_tls_protocols:
        description: The protocols, such as V(TLSv1.3). By default TLS 1.2 and 1.3, as far as there are suites for them.
        type: raw
      zlinux_certificates:
        description: The certificates, as for the role C(pkcs11_certificate). The policy must suit each declared C(key).
        type: dict
