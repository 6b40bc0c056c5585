---
argument_specs:
  main:
    short_description: Serve TLS from IBM HTTP Server with the key in a token (preview)
    description:
      - This is a preview. It has been tested only against a stand-in for the product. That covers the role's changes
        and rollback, but not the product's syntax.
      - Adds SSL virtual hosts in one included file, with a key database and a PIN stash file, and checks them with
        handshakes. On a failure it restores the previous configuration.
    options:
      zlinux_ihs_sites:
        description:
          - The sites by name. The entry point C(site) lists their settings. An empty dictionary removes all managed
            sites.
        type: dict
        default: {}
      zlinux_ihs_home:
        description: The installation folder of IBM HTTP Server.
        type: str
        default: /opt/IBM/HTTPServer
      zlinux_ihs_config:
        description:
          - The main configuration file. The role adds one C(Include) line to it.
          - Everything else is in C(/etc/zlinux-crypto/ihs).
        type: str
        default: conf/httpd.conf
      zlinux_ihs_unit:
        description: The systemd service that runs it. By default C(apachectl) starts and stops it.
        type: str
      zlinux_ihs_signers:
        description: Files on the controller with more certificates of CAs, such as the root of a site's chain.
        type: list
        elements: str
        default: []
      zlinux_ihs_session_cache:
        description:
          - Whether sidd caches sessions, for the whole server. Null leaves it unchanged.
          - By default it does, unless the server has cache directives or SSL virtual hosts of its own.
        type: bool
      zlinux_ihs_session_timeout:
        description:
          - The seconds for which a session can be resumed. Null leaves it unchanged.
          - By default the server's own C(SSLV3Timeout), or else 300.
        type: int
      zlinux_ihs_fips:
        description:
          - Whether the sites get C(SSLFIPSEnable), and so only the policy's AES suites.
          - The policy V(fips) alone does not enable it. An adopted site needs C(adopt_ciphers), unless it already has
            the directive. Check the protocols in the report afterwards, since IBM's manual is unclear about which ones
            each release serves in this mode.
        type: bool
        default: false
        version_added: 1.1.0
      zlinux_ihs_preload:
        description: A library to load with C(LoadFile). For example, GSKit 8.0 on SLES 11 needed C(libcrypto.so).
        type: str
      zlinux_ihs_symmetric_offload:
        description:
          - Whether GSKit also sends bulk encryption to the token, which helped before GSKit 8.
          - It sets C(SSLAttributeSet 417).
        type: bool
      zlinux_ihs_template:
        description: A template on the controller to use in place of C(ssl.conf.j2), which it can extend.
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
  site:
    short_description: The settings of each site in zlinux_ihs_sites
    description: These are keys of each entry, not variables. Do not run this entry point.
    options:
      certificate:
        description: A name in C(zlinux_certificates). An adopted site without one keeps its key and certificate.
        type: str
      state:
        description:
          - V(absent) removes the site, the same as leaving it out. An adopted site gets its original lines back.
        type: str
        choices: [present, absent]
        default: present
        version_added: 1.1.0
      adopt:
        description:
          - Whether to take over the existing virtual host with this name and port. Only its key and certificate lines
            are changed.
        type: bool
        default: false
        version_added: 1.1.0
      include_only:
        description:
          - Whether you write the virtual host yourself, with the line that the filter C(zlinux.crypto.include_line)
            gives. The role writes only the file that this line includes, and never edits yours.
          - Otherwise the site counts as an adopted one.
        type: bool
        default: false
        version_added: 2.0.0
      adopt_ciphers:
        description: Whether an adopted site also gets the protocols and suites of C(zlinux_cipher_policy).
        type: bool
        default: false
        version_added: 1.1.0
      directives:
        description: Additional configuration lines for the site, as a block of text or a list.
        type: raw
        version_added: 1.1.0
      port:
        description:
          - The port to listen on. From version 9 on, sites can share a port, and the first site is the default.
        type: int
        default: 443
      address:
        description: The IP address to listen on. By default every address.
        type: str
      server_name:
        description: The site's host name. By default the certificate's first name, with its other names as aliases.
        type: str
      document_root:
        description: A folder to serve.
        type: str
      proxy:
        description:
          - The URL of an application server to pass all requests to.
          - It must be an http URL.
        type: str
      client_auth:
        description: Whether clients must present a certificate.
        type: str
        choices: [none, optional, required]
        default: none
      client_ca:
        description: A file on the controller with the CAs of client certificates, up to the self-signed root.
        type: str
      expect:
        description: Where the endpoint must sign. Verification reports a finding if its verdict falls short of this.
        type: str
        choices: [hardware, token, software]
      transfer:
        description: The path of a URL to fetch, to see where bulk encryption runs.
        type: str
