---
argument_specs:
  main:
    short_description: Get certificates from a CA within the run
    description:
      - "Orders the certificates that have C(issuer: acme), or hands those with C(issuer: ca) to your own tasks, and
        puts the replies in use. It follows the role C(pkcs11_certificate) and those of the services."
    options:
      zlinux_acme_directory:
        description: The URL of the CA's ACME directory.
        type: str
      zlinux_acme_accept_terms:
        description: Says that you accept that CA's terms of service.
        type: bool
      zlinux_acme_ca_file:
        description: A file on the controller with the CA of that URL's own certificate, if it is not a public one.
        type: str
      zlinux_acme_account_key:
        description: A file on the controller, which may be encrypted with Ansible Vault. It is made if it is missing.
        type: str
        default: zlinux-acme-account.pem
      zlinux_acme_contact:
        description: Mail addresses for a new account.
        type: list
        elements: str
      zlinux_acme_eab_kid:
        description: The key id for external account binding.
        type: str
      zlinux_acme_eab_key:
        description: Its HMAC key, in base64.
        type: raw
      zlinux_acme_challenge:
        description: How the CA checks a name.
        type: str
        choices: [http-01, dns-01]
        default: http-01
      zlinux_acme_http_port:
        description: The port of the host on which requests for V(http-01) arrive.
        type: int
        default: 80
      zlinux_acme_dns_add:
        description: A file of tasks that add the TXT record in C(zlinux_record), and wait until it is visible.
        type: str
      zlinux_acme_dns_remove:
        description: A file of tasks that remove it. It may be gone already.
        type: str
      zlinux_acme_seconds:
        description: How long to wait for the CA to check the names and issue.
        type: int
        default: 120
      zlinux_sign_request:
        description: A file of tasks that turn C(zlinux_request) into a reply.
        type: str
      zlinux_certificates:
        description: As for the role C(pkcs11_certificate).
        type: dict
      zlinux_tokens:
        description: As for the role C(pkcs11_token).
        type: dict
