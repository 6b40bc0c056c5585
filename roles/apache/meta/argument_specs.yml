---
argument_specs:
  main:
    short_description: Serve TLS from Apache httpd with the key in a token
    description:
      - Adds mod_ssl virtual hosts in a separate file and checks them with handshakes. On a failure it restores the
        previous configuration.
      - It writes C(zlinux-crypto.conf), the files in C(/etc/zlinux-crypto/apache), and drop-ins for the unit. The first
        goes in C(sites-enabled) on Debian and Ubuntu, C(conf.d) on RHEL, and C(vhosts.d) on SLES.
    options:
      zlinux_apache_sites:
        description:
          - The sites by name. The entry point C(site) lists their settings. An empty dictionary removes all managed
            sites.
        type: dict
        default: {}
      zlinux_apache_interface:
        description:
          - How OpenSSL accesses the token. V(auto) uses the provider if a site offers RSA key exchange with a key in
            the token, or if the distribution has no engine. Otherwise it uses the engine.
        type: str
        choices: [auto, engine, provider]
        default: auto
      zlinux_apache_ibmca:
        description: Whether httpd loads ibmca for its key files. The variables of the role C(ibmca) configure it.
        type: bool
        default: false
      zlinux_apache_session_cache:
        description:
          - Whether httpd caches sessions. Null leaves it unchanged.
          - The cache is the whole server's, so V(true) adds one only if httpd has neither a C(SSLSessionCache) line nor
            an unmanaged or adopted TLS site.
        type: bool
        default: true
      zlinux_apache_session_timeout:
        description: The seconds for which a session can be resumed. Null leaves it unchanged.
        type: int
        default: 300
      zlinux_apache_template:
        description: A template on the controller to use in place of C(httpd.conf.j2), which it can extend.
        type: str
        version_added: 1.1.0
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
  site:
    short_description: The settings of each site in zlinux_apache_sites
    description: These are keys of each entry, not variables. Do not run this entry point.
    options:
      certificate:
        description: A name in C(zlinux_certificates). An adopted site without one keeps its key and certificate.
        type: str
      second_certificate:
        description:
          - A second name in C(zlinux_certificates). One certificate must have an RSA key and the other an EC key. Each
            client gets one that it supports.
          - It is verified as the endpoint C(SITE/CERTIFICATE).
        type: str
        version_added: 1.1.0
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
          - That is the virtual host that a client reaches at C(address) and C(port) by C(server_name), or without a
            name the port's default. httpd takes the first one that fits. nginx takes the exact name, then the longest
            wildcard, then the first regular expression.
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
      preamble:
        description:
          - For an adopted site that expects a PROXY header before TLS.
          - The served chain of such a site is not verified.
        type: str
        choices: [proxy_protocol]
        version_added: 2.0.0
      directives:
        description: Additional configuration lines for the site, as a block of text or a list.
        type: raw
        version_added: 1.1.0
      port:
        description: The port to listen on.
        type: int
        default: 443
      address:
        description: The IP address to listen on. By default every address.
        type: str
      server_name:
        description:
          - The site's host name. By default the certificate's first name, with its other names as aliases.
          - Sites with different names can share a port.
        type: str
      document_root:
        description: A folder to serve.
        type: str
      proxy:
        description: The URL of an application server to pass all requests to.
        type: str
      proxy_ca:
        description:
          - For an https C(proxy), a file on the controller with the CA certificate that verifies the application
            server.
        type: str
      client_auth:
        description: Whether clients must present a certificate.
        type: str
        choices: [none, optional, required]
        default: none
      client_ca:
        description: A file on the controller with the CA certificate that verifies client certificates.
        type: str
      expect:
        description: Where the endpoint must sign. Verification reports a finding if its verdict falls short of this.
        type: str
        choices: [hardware, token, software]
      transfer:
        description: The path of a URL to fetch, to see where bulk encryption runs.
        type: str
