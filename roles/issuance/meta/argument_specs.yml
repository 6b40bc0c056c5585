---
argument_specs:
  main:
    short_description: Get certificates from a CA within the run
    version_added: 1.1.0
    description:
      - Orders the certificates that have C(issuer=acme), passes the requests of those with C(issuer=ca) to your own
        tasks, and installs the replies. Run it after the role C(pkcs11_certificate) and the service roles.
    options:
      zlinux_acme_directory:
        description: The URL of the CA's ACME directory.
        type: str
      zlinux_acme_accept_terms:
        description: Set it to V(true) to accept the CA's terms of service.
        type: bool
      zlinux_acme_ca_file:
        description:
          - A file on the controller with the CA certificate that verifies the directory's URL. Needed if that is not a
            public CA.
        type: str
      zlinux_acme_account_key:
        description:
          - The file on the controller with the ACME account key. It may be encrypted with Ansible Vault, and is created
            if it is missing.
        type: str
        default: zlinux-acme-account.pem
      zlinux_acme_account_key_pem:
        description: The ACME account key itself, in PEM form. If it is set, no file is read or created.
        type: raw
        version_added: 2.0.0
      zlinux_acme_profile:
        description:
          - The CA's profile to order with, such as V(shortlived). The CA's directory lists them.
          - Let's Encrypt issues for an IP address only with V(shortlived).
        type: str
        version_added: 2.0.0
      zlinux_acme_contact:
        description: Mail addresses for a new account.
        type: list
        elements: str
      zlinux_acme_eab_kid:
        description: The key id for external account binding.
        type: str
      zlinux_acme_eab_key:
        description: The HMAC key for external account binding, in base64.
        type: raw
      zlinux_acme_challenge:
        description:
          - The challenge type with which the CA validates a name.
          - A wildcard needs V(dns-01).
        type: str
        choices: [http-01, dns-01]
        default: http-01
      zlinux_acme_http_port:
        description:
          - The port of the host on which requests for V(http-01) arrive.
          - It gets an SELinux label, as a site's port does.
        type: int
        default: 80
      zlinux_acme_dns_add:
        description: A file of tasks that add the TXT record in C(zlinux_record), and wait until it is visible.
        type: str
      zlinux_acme_dns_remove:
        description:
          - A file of tasks that remove the TXT record in C(zlinux_record). They must succeed if it is already gone.
        type: str
      zlinux_acme_seconds:
        description:
          - Seconds to wait for the CA to validate the names and issue the certificate.
          - That includes the time in which it answers with status 503 or C(Retry-After). The answers to the challenges
            are removed afterwards, so set V(600) for ZeroSSL, which can take minutes.
        type: int
        default: 120
      zlinux_sign_request:
        description:
          - A file of tasks that have your CA sign the request in C(zlinux_request), and write the certificate to its
            C(reply_file).
        type: str
      zlinux_certificates:
        description: The certificates, as for the role C(pkcs11_certificate).
        type: dict
      zlinux_tokens:
        description: The tokens, as for the role C(pkcs11_token).
        type: dict
