---
argument_specs:
  main:
    short_description: Provide keys and their certificates
    description:
      - Generates, imports or adopts keys in tokens or files, and self-signs, requests or installs their certificates.
    options:
      zlinux_certificates:
        description:
          - The certificates by name, each with any of C(token), C(label), C(key), C(names), C(subject), C(digest),
            C(days), C(issuer), C(certificate), C(chain), C(import_key), C(import_password) and C(remote_src).
        type: dict
        default: {}
      zlinux_tokens:
        description: The tokens that the certificates name, as for the role C(pkcs11_token).
        type: dict
      zlinux_request_dir:
        description: The folder on the controller in which requests for a CA are saved.
        type: path
        default: zlinux-requests
