---
argument_specs:
  main:
    short_description: Render one cipher policy for every TLS implementation
    description:
      - Checks the policy against the declared keys, and sets C(zlinux_cipher_suites) for your own templates.
      - It changes nothing on the host. The service roles apply the policy.
    options:
      zlinux_cipher_policy:
        description:
          - V(modern), V(intermediate), V(fips), V(legacy), or a list of suites in any naming scheme.
          - By default a new endpoint gets V(intermediate), and one that exists keeps its own settings.
        type: raw
      zlinux_cipher_legacy:
        description: Whether to allow weak suites in a list, and TLS 1.0 and 1.1.
        type: bool
        default: false
      zlinux_tls_protocols:
        description: The protocols, such as V(TLSv1.3). By default TLS 1.2 and 1.3, if the policy has suites for them.
        type: raw
      zlinux_tls_groups:
        description:
          - The key exchange groups in order of preference, by their IANA, OpenSSL or Java names. By default those of
            the policy.
          - Groups that a host's library, FIPS mode or crypto policy does not allow are skipped on that host.
        type: raw
        version_added: 1.1.0
      zlinux_cipher_offload:
        description:
          - V(prefer) orders suites of equal strength by how much of each runs in hardware. V(require) also removes
            suites that do not run fully in hardware. V(keep) changes nothing.
          - By default V(prefer) for a named policy, and V(keep) for a list.
        type: str
      zlinux_cipher_path:
        description:
          - How the server accesses its key, which decides what C(zlinux_cipher_suites) counts as offloaded. By default
            this follows from the first certificate.
          - V(openssl), V(ibmca), V(ica_token), V(cca_token), V(ep11_token), V(soft_token) or V(pkcs11).
        type: str
      zlinux_certificates:
        description: The certificates, as for the role C(pkcs11_certificate). The policy must suit each declared C(key).
        type: dict
