---
argument_specs:
  main:
    short_description: Serve TLS from Liberty with the key in a token
    description:
      - Adds drop-ins for the key store, suites, protocols, heap and JVM options. Changing a running server needs
        V(restart_application_servers) in O(zlinux_allow).
      - It finds the server's Java, folders and pid file in the C(server.env) files, as C(bin/server) does. A path that
        needs a command or the caller's environment is refused.
    options:
      zlinux_liberty_servers:
        description: The servers by name. The entry point C(server) lists their settings.
        type: dict
        default: {}
      zlinux_liberty_template:
        description: A template on the controller to use in place of C(zlinux-crypto.xml.j2), which it can extend.
        type: str
        version_added: 1.1.0
      zlinux_certificates:
        description: The certificates, as for the role C(pkcs11_certificate).
        type: dict
      zlinux_tokens:
        description: The tokens, as for the role C(pkcs11_token).
        type: dict
      zlinux_cipher_policy:
        description: The cipher policy, as for the role C(cipher_suites), whose other variables apply too.
        type: raw
      zlinux_allow:
        description: The disruptive actions that are allowed. By default V(restart_services).
        type: list
        elements: str
  server:
    short_description: The settings of each server in zlinux_liberty_servers, besides those of every JVM
    description: These are keys of each entry, not variables. Do not run this entry point.
    options:
      home:
        description: Liberty's installation folder.
        type: str
        required: true
      server:
        description: The server's name in Liberty. By default the entry's name.
        type: str
      certificate:
        description:
          - A name in C(zlinux_certificates).
          - The key's label must be in lower case. The key store's type is C(PKCS11-NAME), because the documented
            C(PKCS11) fails on Java 21. The PIN is in a drop-in that only the server's user can read.
        type: str
        required: true
      http_endpoint:
        description: The id of the C(httpEndpoint) that serves the certificate.
        type: str
        default: defaultHttpEndpoint
      client_auth:
        description:
          - Whether clients must present a certificate that the trust store accepts. By default as the server's own
            configuration says.
        type: str
        choices: [none, optional, required]
      port:
        description: The endpoint's HTTPS port, by default 9443. Required if the server's own configuration has another.
        type: int
      initial_heap_mb:
        description: The initial heap size, in MB.
        type: int
      maximum_heap_mb:
        description: The maximum heap size, in MB.
        type: int
      jvm_options:
        description:
          - Additional options for the JVM.
          - These and the heap sizes go in C(configDropins/overrides/jvm.options). Liberty then stops reading
            C(etc/jvm.options), so the role copies those options over.
        type: list
        elements: str
        default: []
      trust_store:
        description:
          - A trust store to manage. The entry point C(trust_store) of the role C(java_security) lists its settings.
        type: dict
