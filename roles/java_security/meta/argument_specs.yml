---
argument_specs:
  main:
    short_description: Give Java services a PKCS#11 provider, security properties and trust stores
    description:
      - Each service gets an override of its own, which is confirmed by starting the JVM and by handshakes, or put back.
    options:
      zlinux_java_services:
        description: The services by name. The entry point C(server) lists their keys.
        type: dict
        default: {}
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
  jvm:
    short_description: The keys that every Java service, Liberty server and WebSphere server has
    description: These are no variables, and the role has no tasks of this name.
    options:
      certificate:
        description: A name in C(zlinux_certificates). A key in a token never leaves it.
        type: str
      accelerate:
        description: A token that computes with a copy of an RSA key from a file.
        type: str
      software:
        description: Takes the PKCS#11 providers off the list.
        type: bool
        default: false
      java_home:
        description: The runtime. By default the product's, or C(java) on the PATH.
        type: str
      unit:
        description: Its systemd service. Without one, an application server is started by its own scripts.
        type: str
      user:
        description: Who runs it. By default the server's owner, or root for a Java service.
        type: str
      port:
        description: The port of the endpoint that is proved.
        type: int
        default: 9443
      host:
        description: Its address.
        type: str
        default: localhost
      server_name:
        description: The name to ask for.
        type: str
      expect:
        description: The verdict that verification has to reach.
        type: str
        choices: [hardware, token, software]
      transfer:
        description: The path of a URL to fetch, to see where bulk encryption runs.
        type: str
      position:
        description: The provider's place. By default V(last), or V(first) for C(accelerate) and IBM's SDK.
        type: str
        choices: [first, last]
      mechanisms:
        description: The only mechanisms that the provider may use. By default those for signing.
        type: list
        elements: str
      properties:
        description: Further security properties.
        type: dict
        default: {}
      in_place:
        description: Whether to edit C(java.security) itself.
        type: bool
        default: false
      unlimited_policy:
        description: Sets C(crypto.policy), and fails if keys stay limited.
        type: bool
        default: true
      policy_jars:
        description: The JCE policy jars on the controller, for an SDK without C(crypto.policy).
        type: list
        elements: str
        default: []
      override_system_policy:
        description: Permits properties that RHEL's crypto-policies sets too.
        type: bool
        default: false
  server:
    short_description: The further keys of each service in zlinux_java_services
    description: These are no variables, and the role has no tasks of this name.
    options:
      port:
        description: The port of the endpoint that is proved. By default it has none.
        type: int
      jvm_options:
        description: Further options for the JVM.
        type: list
        elements: str
        default: []
      trust_store:
        description: A trust store to keep. The entry point C(trust_store) of the role C(java_security) lists its keys.
        type: dict
  trust_store:
    short_description: The keys of a trust_store
    description: These are no variables, and the role has no tasks of this name.
    options:
      path:
        description: By default a file in the service's folder.
        type: str
      type:
        description: Its format.
        type: str
        choices: [pkcs12, jks]
        default: pkcs12
      password:
        description: In quotes. By default V(changeit).
        type: raw
      certificates:
        description: Files on the controller with certificates to trust.
        type: list
        elements: str
        default: []
      peers:
        description: For a host or group, the name of its certificate to trust.
        type: dict
        default: {}
