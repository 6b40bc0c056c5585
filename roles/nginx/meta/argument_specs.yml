---
argument_specs:
  main:
    short_description: Serve TLS from nginx with the key in a token
    description:
      - Adds TLS servers in one file of its own, and proves them by handshakes or puts the old state back.
    options:
      zlinux_nginx_sites:
        description: The sites by name. The entry point C(site) lists their keys. An empty dictionary removes all.
        type: dict
        default: {}
      zlinux_nginx_interface:
        description: How OpenSSL reaches the token. V(auto) is the engine where the distribution has it.
        type: str
        choices: [auto, engine, provider]
        default: auto
      zlinux_nginx_ibmca:
        description: Whether nginx loads ibmca for its key files. The variables of the role C(ibmca) say how.
        type: bool
        default: false
      zlinux_nginx_session_cache:
        description: Whether nginx caches sessions. Null leaves it alone.
        type: bool
        default: true
      zlinux_nginx_session_timeout:
        description: The seconds for which a session can be resumed. Null leaves it alone.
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
        description: As for the role C(cipher_suites), whose other variables apply too.
        type: raw
      zlinux_allow:
        description: The disruptions that are permitted. By default V(restart_services).
        type: list
        elements: str
  site:
    short_description: The keys of each site in zlinux_nginx_sites
    description: These are no variables, and the role has no tasks of this name.
    options:
      certificate:
        description: A name in C(zlinux_certificates). An adopted site without one keeps its key and certificate.
        type: str
      second_certificate:
        description: Another name there. One of the two has an RSA key and the other an EC key, and clients get either.
        type: str
      state:
        description: V(absent) removes the site, as leaving it out does. An adopted one is given back.
        type: str
        choices: [present, absent]
        default: present
      adopt:
        description: Takes over the virtual host that has this name and port, by changing its key and certificate lines.
        type: bool
        default: false
      adopt_ciphers:
        description: An adopted site also gets the protocols and suites of C(zlinux_cipher_policy).
        type: bool
        default: false
      directives:
        description: Your own lines inside the site, as a block of text or a list.
        type: raw
      port:
        description: The port to listen on.
        type: int
        default: 443
      address:
        description: The IP address to listen on. By default every address.
        type: str
      server_name:
        description: By default the certificate's first name, with its other names as aliases.
        type: str
      document_root:
        description: A folder to serve.
        type: str
      proxy:
        description: The URL of an application server to pass all requests to.
        type: str
      proxy_ca:
        description: For an https proxy, a file on the controller with the CA that it is checked against.
        type: str
      client_auth:
        description: Whether clients have to show a certificate.
        type: str
        choices: [none, optional, required]
        default: none
      client_ca:
        description: A file on the controller with the CA of the clients' certificates.
        type: str
      expect:
        description: The verdict that verification has to reach.
        type: str
        choices: [hardware, token, software]
      transfer:
        description: The path of a URL to fetch, to see where bulk encryption runs.
        type: str
