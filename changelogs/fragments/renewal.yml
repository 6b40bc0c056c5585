---
major_changes:
  - "certificates - ``issuer: acme`` orders and renews a certificate within a run, with its key in the token.
    ``zlinux_sign_request`` does that for a CA without ACME."
  - backup_token, restore_token - an encrypted archive is fetched to the controller, and rebuilds a bare host.
    ``rotate_pin`` and ``unlock_pin`` fetch one too.
minor_changes:
  - renew_certificate, verify - unless you set the days, a certificate is due in its ACME CA's window, or else with 30
    days or a third of its life left, whichever is less.
  - verify - the warning ``chain-incomplete``, and ``zlinux_verify_ca_file``.
bugfixes:
  - certificates - a chain is found among cross-signed, renewed and surplus certificates.
  - certificates - the PEM labels ``TRUSTED CERTIFICATE`` and ``CMS`` are read, and no block is dropped without a
    warning.
  - certificates - the digest of an RSA-PSS signature is seen, so SHA-1 is refused there too.
