---
minor_changes:
  - replace_key - the new playbook replaces a stolen key on every host that has it, revokes its certificates, and lists
    its copies. See ``zlinux_replace_keys``.
  - issuance - add ``zlinux_acme_profile`` and ``zlinux_acme_account_key_pem``. An order names the certificate that it
    replaces, and hosts with the same key and names share one order.
  - issuance - open orders are kept on their hosts, so any controller can continue them.
  - verify, monitor - add the findings ``issuer-expiring``, ``newer-certificate-not-served``,
    ``certificate-short-lived`` and ``stolen-key-in-use``.
  - pkcs11_certificate - add ``zlinux_install_older``. Adding ``token`` to a certificate with a key file imports that
    key.
  - report - open requests and new archives are in each host's result and in the job's artifacts.
breaking_changes:
  - pkcs11_certificate - changing a certificate's ``token`` or ``label``, or removing ``token``, is refused, because it
    would serve another key. Declare a certificate with a new name, and move the sites to it.
  - pkcs11_certificate - a supplied certificate that was issued before the installed one is pending. To install it, run
    with ``-e zlinux_install_older=NAME``.
  - backup_token, rotate_pin, unlock_pin - under AWX or ansible-runner, an archive in the job's own folder is refused.
    Set ``zlinux_backup_dir`` to a folder that lasts.
  - issuance - under AWX or ansible-runner, no account key is made in the job's own folder. Set
    ``zlinux_acme_account_key_pem``.
bugfixes:
  - site, renew_certificate - a renewed certificate no longer gives way to the one in the file that it was imported
    from, and that file's expiry no longer fails ``site``.
  - site - a new key in an imported file is pending until ``renew_certificate`` serves it, and no longer fails the run.
  - renew_certificate - a renewal keeps the certificate's subject and names, can give an imported key a successor, and
    reports each certificate in ``zlinux_renew_names`` that it skips.
  - pkcs11_certificate - a first name of over 64 characters needs no ``subject``, and a renewed intermediate in
    ``chain`` takes the place of the earlier one without a warning.
  - issuance - hosts and certificates with the same names no longer get each other's certificates from a CA that reuses
    orders, and a run that would exceed Let's Encrypt's limit for one set of names is refused before its first order.
  - issuance - addresses are ordered as addresses, a challenge that stays pending shows the CA's reason, ``Retry-After``
    is honoured, and a passing status 503 is waited out.
  - retirement - ``remove_key_file`` works for a key that a renewal has replaced, and the key inventory shows that
    file's own fingerprint.
  - renew_certificate - a token's backups no longer grow with each renewed certificate.
