---
argument_specs:
  main:
    short_description: Give Java services a PKCS#11 provider, security properties and trust stores
    description:
      - Gives each service its own override of C(java.security), and checks it by starting the JVM and with handshakes.
        On a failure it restores the previous configuration.
    options:
      zlinux_java_services:
        description: The services by name. The entry point C(server) lists their settings.
        type: dict
        default: {}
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
  jvm:
    short_description: The settings shared by Java services, and by Liberty, Tomcat and WebSphere servers
    description: These are keys of each entry, not variables. Do not run this entry point.
    options:
      certificate:
        description:
          - A name in C(zlinux_certificates). A key in a token never leaves it.
          - The token's PIN must be ASCII. A key file is copied into C(keys.p12), which only the service's user can
            read, and whose password is V(changeit).
        type: str
      accelerate:
        description:
          - A name in C(zlinux_tokens). The RSA key stays in a file, and this token signs with a copy of it.
          - The JVM needs no PIN.
        type: str
      software:
        description:
          - Whether to remove the PKCS#11 providers from the provider list.
          - Without this, C(accelerate) or a key in a token, the list is not changed.
        type: bool
        default: false
      java_home:
        description: The folder of the Java runtime. By default the product's own runtime, or the C(java) on the PATH.
        type: str
      unit:
        description: The systemd service. Without one, an application server is started with its own scripts.
        type: str
      user:
        description: The user that runs the server. By default the server's owner, or root for a Java service.
        type: str
      port:
        description: The TLS port to check.
        type: int
        default: 9443
      start_seconds:
        description:
          - How long the server may take to open its port, and then to complete a handshake, before it is restored.
          - By default it has 120 seconds to open the port, and as long again while it gives no answer.
        type: int
        version_added: 2.0.0
      host:
        description: The address to connect to for that check.
        type: str
        default: localhost
      server_name:
        description: The server name to send in the handshake (SNI).
        type: str
      expect:
        description: Where the endpoint must sign. Verification reports a finding if its verdict falls short of this.
        type: str
        choices: [hardware, token, software]
      transfer:
        description: The path of a URL to fetch, to see where bulk encryption runs.
        type: str
      position:
        description:
          - The provider's position in the provider list. By default V(last), or V(first) for C(accelerate) and IBM's
            SDK.
          - In FIPS mode on RHEL, the list is C(fips.provider).
        type: str
        choices: [first, last]
      mechanisms:
        description: The only mechanisms that the provider may use. By default those for signing.
        type: list
        elements: str
      properties:
        description: Additional security properties.
        type: dict
        default: {}
      in_place:
        description:
          - Whether to edit C(java.security) itself.
          - Each replaced line is kept as a comment, and V(false) restores the file exactly. Only one service can edit a
            runtime in place.
        type: bool
        default: false
      unlimited_policy:
        description:
          - Whether to set C(crypto.policy) to unlimited. The role fails if the JVM still limits key lengths afterwards.
          - By default it is set unless the runtime or the service names another policy.
        type: bool
      policy_jars:
        description:
          - The JCE policy jars on the controller, for an SDK without C(crypto.policy).
          - They are C(local_policy.jar) and C(US_export_policy.jar). The original jars are kept beside the new ones.
        type: list
        elements: str
        default: []
      override_system_policy:
        description:
          - Permits properties that RHEL's crypto-policies sets too.
          - The rest of that policy is copied.
        type: bool
        default: false
  server:
    short_description: The additional settings of each service in zlinux_java_services
    description: These are keys of each entry, not variables. Do not run this entry point.
    options:
      port:
        description: The TLS port to check. By default no port is checked.
        type: int
      adopt:
        description:
          - Whether the token replaces the key store that the JVM names in C(javax.net.ssl.keyStore). The token must
            hold no other certificate's key.
          - It overrides that store through C(_JAVA_OPTIONS), and needs OpenJDK 9 or later (not Semeru), a unit, and a
            store with one key.
        type: bool
        default: false
        version_added: 2.0.0
      jvm_options:
        description:
          - Additional options for the JVM.
          - The test JVM gets them too, except for agents, heap sizes, logs and passwords.
        type: list
        elements: str
        default: []
      trust_store:
        description:
          - A trust store to manage. The entry point C(trust_store) of the role C(java_security) lists its settings.
        type: dict
  trust_store:
    short_description: The settings of a trust_store
    description: These are keys of each entry, not variables. Do not run this entry point.
    options:
      path:
        description:
          - The trust store's path. By default C(trust.p12) or C(trust.jks) in the service's folder under
            C(/etc/zlinux-crypto/java).
        type: str
      type:
        description: The trust store's format.
        type: str
        choices: [pkcs12, jks]
        default: pkcs12
      password:
        description: The trust store's password, in quotes. By default V(changeit).
        type: raw
      certificates:
        description: Files on the controller with certificates to trust.
        type: list
        elements: str
        default: []
      peers:
        description: Certificates of other hosts to trust. Maps a host or group to a name in its C(zlinux_certificates).
        type: dict
        default: {}
