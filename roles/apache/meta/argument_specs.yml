---
argument_specs:
  main:
    short_description: Serve TLS from Apache httpd with the key in a token
    description:
      - Adds mod_ssl virtual hosts in one file of its own, and proves them by handshakes or puts the old state back.
    options:
      zlinux_apache_sites:
        description:
          - The sites by name, each with a C(certificate) and any of C(port), C(address), C(server_name),
            C(document_root), C(proxy), C(proxy_ca), C(client_auth), C(client_ca), C(expect) and C(transfer).
        type: dict
        default: {}
      zlinux_apache_interface:
        description:
          - How OpenSSL reaches the token. V(auto) is the engine where the distribution has it.
          - The provider needs the prefork MPM, and changing to that needs V(change_mpm) in O(zlinux_allow).
        type: str
        choices: [auto, engine, provider]
        default: auto
      zlinux_apache_ibmca:
        description: Whether httpd loads ibmca for its key files. The variables of the role C(ibmca) say how.
        type: bool
        default: false
      zlinux_apache_session_cache:
        description: Whether httpd caches sessions. A cache that is already configured is kept. Null leaves it alone.
        type: bool
        default: true
      zlinux_apache_session_timeout:
        description: The seconds for which a session can be resumed. Null leaves it alone.
        type: int
        default: 300
      zlinux_certificates:
        description: The certificates that the sites name, as for the role C(pkcs11_certificate).
        type: dict
      zlinux_tokens:
        description: The token that holds their keys, as for the role C(pkcs11_token).
        type: dict
      zlinux_cipher_policy:
        description: As for the role C(cipher_suites), whose other variables apply too.
        type: raw
      zlinux_allow:
        description: The disruptions that are permitted. By default V(restart_services).
        type: list
        elements: str
