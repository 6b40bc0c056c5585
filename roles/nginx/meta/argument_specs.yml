---
argument_specs:
  main:
    short_description: Serve TLS from nginx with the key in a token
    version_added: 1.1.0
    description:
      - Adds TLS servers in a separate file and checks them with handshakes. On a failure it restores the previous
        configuration.
      - It writes C(zlinux-crypto.conf), the files in C(/etc/zlinux-crypto/nginx), and drop-ins for the unit. The first
        goes in C(sites-enabled) or C(vhosts.d) if the C(http) block includes that folder, and otherwise in C(conf.d).
    options:
      zlinux_nginx_sites:
        description:
          - The sites by name. Their settings are those of the entry point C(site) of the role C(apache). An empty
            dictionary removes all managed sites.
        type: dict
        default: {}
      zlinux_nginx_interface:
        description:
          - How OpenSSL accesses the token. V(auto) uses the provider if a site offers RSA key exchange with a key in
            the token, or if the distribution has no engine. Otherwise it uses the engine.
        type: str
        choices: [auto, engine, provider]
        default: auto
      zlinux_nginx_ibmca:
        description: Whether nginx loads ibmca for its key files. The variables of the role C(ibmca) configure it.
        type: bool
        default: false
      zlinux_nginx_session_cache:
        description: Whether nginx caches sessions. Null leaves it unchanged.
        type: bool
        default: true
      zlinux_nginx_session_timeout:
        description: The seconds for which a session can be resumed. Null leaves it unchanged.
        type: int
        default: 300
      zlinux_nginx_template:
        description: A template on the controller to use in place of C(nginx.conf.j2), which it can extend.
        type: str
      zlinux_certificates:
        description: The certificates that the sites name, as for the role C(pkcs11_certificate).
        type: dict
      zlinux_tokens:
        description: The token that holds their keys, as for the role C(pkcs11_token).
        type: dict
      zlinux_cipher_policy:
        description: The cipher policy, as for the role C(cipher_suites), whose other variables apply too.
        type: raw
      zlinux_allow:
        description: The disruptive actions that are allowed. By default V(restart_services).
        type: list
        elements: str
