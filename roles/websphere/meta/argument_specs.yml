---
argument_specs:
  main:
    short_description: Tune WebSphere application servers and give them a token (preview)
    description:
      - This is a preview. It has been tested only against a stand-in for the product. That covers the role's changes
        and rollback, but not the product's syntax.
      - Runs wsadmin once for each server. Changing a running server needs V(restart_application_servers) in
        O(zlinux_allow).
      - It looks for the SDK in the server's C(JAVA_HOME) variable, then the node's, then the running server, then
        C(setupCmdLine.sh). A stopped standalone server is edited directly and then started.
      - If the server has C(-Djava.security.properties), that file is merged into the role's. The server's own option
        applies again once the role's is no longer needed.
    options:
      zlinux_websphere_servers:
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
    short_description: The settings of each server in zlinux_websphere_servers, besides those of every JVM
    description: These are keys of each entry, not variables. Do not run this entry point.
    options:
      profile:
        description: The profile's folder.
        type: str
        required: true
      server:
        description: The name of the application server in that profile.
        type: str
        default: server1
      ssl_config:
        description:
          - The SSL configuration that gets the protocols and suites, if they are declared.
          - C(ssl.client.props) gets them too. Before 8.5.5.21 and 9.0.5.11, only TLS 1.2 is set. If you stop declaring
            them, the server gets back those that it had, unless you have changed them by hand since.
          - In a cell they must share a protocol with every node and wsadmin, and a suite of the highest such protocol
            that works with RSA keys. C(SSL_TLSv2) counts as TLS 1.0 to 1.2, and a configuration without a list is
            assumed to have the AES suites.
        type: str
        default: NodeDefaultSSLSettings
      initial_heap_mb:
        description: The initial heap size, in MB.
        type: int
      maximum_heap_mb:
        description: The maximum heap size, in MB.
        type: int
      thread_pools:
        description: The sizes of thread pools, by name.
        type: dict
        default: {}
      jvm_properties:
        description: Custom properties of the JVM.
        type: dict
        default: {}
      security_properties:
        description:
          - Custom properties of WebSphere's security.
          - With a token, these and C(jvm_properties) get C(forceSoftwareJCEProviderForLTPA), unless the server sets it.
        type: dict
        default: {}
      default_key_size:
        description: The size in bits of the keys that WebSphere generates from now on.
        type: int
        choices: [2048, 3072, 4096]
      open_files:
        description:
          - The minimum limit of open files for the server's user. A higher limit is kept.
          - By default Linux's own 1024 is raised to 8192, and any other limit is kept.
        type: int
      admin_user:
        description:
          - The administrative user, if administrative security is on. It is written to C(soap.client.props), where
            wsadmin and stopServer read it.
          - That file gets mode 0600, and a rollback removes the user and the password from it.
        type: str
      admin_password:
        description: That user's password, in quotes.
        type: raw
