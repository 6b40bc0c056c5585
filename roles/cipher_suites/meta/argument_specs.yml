---
argument_specs:
  main:
    short_description: Render one cipher policy for every TLS implementation
    description:
      - Checks the policy against the declared keys, and sets C(zlinux_cipher_suites) for your own templates.
      - It changes nothing on the host. The service roles apply the policy.
      - In that fact, C(openssl) has C(protocols), C(cipher_list) up to TLS 1.2, and C(ciphersuites) for TLS 1.3.
        C(gskit) has C(protocols), C(disabled_protocols), C(suites) and C(tls13_suites). C(jsse), C(ibm_jsse) and
        C(iana) each have C(protocols) and C(suites). A library that has none of the suites gets null.
      - Its C(groups) has C(iana), the policy's list, and C(openssl), the setting that this host allows. Its C(offload)
        has the C(path), the C(key), and C(suites) with the place of each part and C(offload) as V(full), V(partial) or
        V(none).
    options:
      zlinux_cipher_policy:
        description:
          - V(modern), V(intermediate), V(fips), V(legacy), or a list of suites in any naming scheme.
          - By default a new endpoint gets V(intermediate), and one that exists keeps its own settings.
          - On a Java service, Liberty or WebSphere, a name replaces the protocols, suites and groups, and a list only
            the protocols and suites. O(zlinux_tls_protocols), O(zlinux_tls_groups) and O(zlinux_cipher_offload) each
            replace only their own part, which for the last is the suites and their order.
          - A list may be the C(SSLCipherSpec) lines of IBM HTTP Server, with long names.
        type: raw
      zlinux_cipher_legacy:
        description:
          - Whether to allow weak suites in a list, and TLS 1.0 and 1.1.
          - Suites with CBC, RSA key transport, DSS or CCM with a short tag are weak. NULL, export, RC4, DES, 3DES, MD5
            and anonymous suites are broken, and also need a library that still supports them.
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
          - V(modern), V(intermediate) and a list have X25519MLKEM768, x25519, secp256r1 and secp384r1, as in Mozilla's
            guideline 6.0. V(legacy) adds secp521r1. V(fips) has SecP256r1MLKEM768, SecP384r1MLKEM1024, secp256r1 and
            secp384r1. A list with DHE suites also gets ffdhe2048 to ffdhe4096.
          - If X25519MLKEM768 is not allowed, a named policy tries the hybrid groups of V(fips). If no curve is left, a
            named policy sets no groups, and your own list is an error. For TLS 1.2, include at least one curve, and the
            curve of every client certificate.
          - Apache gets C(SSLOpenSSLConfCmd Groups), and nginx C(ssl_ecdh_curve). A line in the site's C(directives)
            overrides that, and in Apache so does one outside any virtual host. A JVM with a C(port) gets
            C(jdk.tls.namedGroups) with its EC key's curve added, unless it has its own value. A new Liberty endpoint
            beside another TLS endpoint gets no groups by default.
        type: raw
        version_added: 1.1.0
      zlinux_cipher_offload:
        description:
          - V(prefer) orders suites of equal strength by how much of each runs in hardware. V(require) also removes
            suites that do not run fully in hardware. V(keep) changes nothing.
          - By default V(prefer) for a named policy, and V(keep) for a list.
          - Suites have equal strength if their protocol family, grade, forward secrecy, key length and kind of
            integrity check match. So AES-128 never moves ahead of AES-256.
        type: str
      zlinux_cipher_path:
        description:
          - How the server accesses its key, which decides what C(zlinux_cipher_suites) counts as offloaded. By default
            this follows from the first certificate.
          - V(openssl), V(ibmca), V(ica_token), V(cca_token), V(ep11_token), V(soft_token) or V(pkcs11).
          - With V(openssl) and V(soft_token), the key's operation counts as on a card only if this OpenSSL reaches the
            cards by itself. With V(ibmca) it does for the algorithms that ibmca is given, and with the other tokens it
            runs where the token computes. The rest runs on CPACF through OpenSSL, except that V(pkcs11) runs everything
            in the ICA token that it has mechanisms for.
        type: str
      zlinux_certificates:
        description: The certificates, as for the role C(pkcs11_certificate). The policy must suit each declared C(key).
        type: dict
