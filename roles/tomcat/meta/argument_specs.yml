---
argument_specs:
  main:
    short_description: Serve TLS from Tomcat with the key in a token
    version_added: 2.0.0
    description:
      - Gives an existing TLS connector of Tomcat 9 to 11 the declared key. Changing a running server needs
        V(restart_application_servers) in O(zlinux_allow).
      - A declared cipher policy is set in C(server.xml) too. So is C(truststoreType), which would otherwise follow the
        key store's new type.
    options:
      zlinux_tomcat_servers:
        description: The servers by name. The entry point C(server) lists their settings.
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
  server:
    short_description: The settings of each server in zlinux_tomcat_servers, besides those of every JVM
    description: These are keys of each entry, not variables. Do not run this entry point.
    options:
      base:
        description: The server's folder, C(CATALINA_BASE), which has C(conf/server.xml).
        type: str
        required: true
      home:
        description: Tomcat's installation folder, C(CATALINA_HOME). By default C(base).
        type: str
      unit:
        description: The systemd service that runs it.
        type: str
        required: true
      certificate:
        description: A name in C(zlinux_certificates).
        type: str
        required: true
      port:
        description: The port of the connector that serves the certificate.
        type: int
        default: 8443
      jvm_options:
        description: Additional options for the JVM.
        type: list
        elements: str
        default: []
