---
minor_changes:
  - site - wrong owners and modes of managed files, of the collection's folders and of a token's files are drift, and
    are repaired. ``verify`` reports them as ``wrong-permissions``.
  - site, verify - a private key that is gone is noticed without a login (``key-missing``), and is never replaced by a
    new one.
  - site - an error that a host had before the run fails the run, and rolls nothing back.
  - site - all mistakes in a host's variables are listed at once. A key that is left empty gets a warning.
  - rotate_pin, renew_certificate, rollback, site - after a kill the host finishes the interrupted call by itself.
  - rotate_pin, unlock_pin - they end with a backup under the new PINs.
  - report - each finding stands on its own endpoint's row, with a fix that fits a managed or an unmanaged server.
  - apache - a change after which a port stays closed is put back after 15 seconds, and no longer after two minutes.
bugfixes:
  - PIN guard - it survives an upgrade of Python, and a change of Ansible's interpreter restarts nothing.
  - site - a host that does not serve is not ``restored``, not ``in-sync``, and stays drained.
  - playbooks - the report is right whatever the default ``strategy`` is.
  - rollback - it no longer undoes an older run after the journal's counter was lost. A damaged journal stops a change
    before it is made.
  - modules - a PIN that also occurs in an answer, such as ``2048``, no longer breaks the run.
  - site - check mode no longer predicts a package or a kernel module that a real run would not install.
  - restore_token - after a key was destroyed, it no longer takes a leftover index file for a newer key.
  - restore_token - it starts a service that had failed on the broken token.
  - certificates - a missing file in ``certificate`` is reported as pending, also once a certificate is installed.
  - apache, nginx - the PKCS#11 provider is refused with SoftHSM2, where new workers failed all their handshakes at
    times. Use the engine, or a token of type ``soft``.
security_fixes:
  - modules - Ctrl-C without pipelining no longer leaves PINs in ``~/.ansible/tmp``. Remove what earlier runs left
    there.
  - site - a PIN that looks like a template is no longer quoted in the error and the report.
