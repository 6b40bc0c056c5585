---
argument_specs:
  main:
    short_description: Serve TLS from Liberty with the key in a token
    description:
      - Adds drop-ins for the key store, suites, protocols, heap and JVM options. Changing a running server needs
        V(restart_application_servers) in O(zlinux_allow).
    options:
      zlinux_liberty_servers:
        description: The servers by name. The entry point C(server) lists their keys.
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
  server:
    short_description: The keys of each server in zlinux_liberty_servers, beside java_security's for every JVM
    description: These are no variables, and the role has no tasks of this name.
    options:
      home:
        description: Liberty's folder.
        type: str
        required: true
      server:
        description: The server. By default the entry's name.
        type: str
      certificate:
        description: A name in C(zlinux_certificates).
        type: str
        required: true
      http_endpoint:
        description: The endpoint that gets the key.
        type: str
        default: defaultHttpEndpoint
      client_auth:
        description: Whether clients have to show a certificate of the trust store.
        type: str
        choices: [none, optional, required]
        default: none
      initial_heap_mb:
        description: The initial heap.
        type: int
      maximum_heap_mb:
        description: The largest heap.
        type: int
      jvm_options:
        description: Further options for the JVM.
        type: list
        elements: str
        default: []
      trust_store:
        description: A trust store to keep. The entry point C(trust_store) of the role C(java_security) lists its keys.
        type: dict
