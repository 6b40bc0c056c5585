---
major_changes:
  - discover - a new playbook finds a host's TLS listeners, judges them, and proposes the variables that adopt them.
  - "apache, nginx, ihs - ``adopt: true`` takes over an existing virtual host by changing only its key and certificate
    lines."
  - apache, nginx - a change, a renewal and a rollback reload the server gracefully, once in a run. After an upgrade,
    the first run can reload httpd once.
minor_changes:
  - "site - ``state: absent`` retires sites, certificates and tokens. Destroying a key needs ``destroy_keys`` in
    ``zlinux_allow``."
  - apache, nginx, ihs - sites take ``directives``. Those of apache and nginx take a ``second_certificate``.
  - certificates - with ``remote_src``, the certificate, the chain and the key's password can be on the host too, and
    ``remove_key_file`` removes the imported key's file.
  - site - a restart first waits up to ``zlinux_drain_seconds`` for open requests, and check mode warns of it.
  - site - ``zlinux_before_host`` and ``zlinux_after_host`` run only on hosts that change.
  - verify - the new warnings ``key-file-remains`` and ``no-longer-declared``.
bugfixes:
  - apache, nginx, ihs - an empty dictionary of sites removes the last site. Use null to leave a host's sites alone.
  - verify - a host with nothing declared is ``warn``, and no longer ``pass``.
  - certificates - a run no longer fails once the file of an imported key is gone.
  - certificates - a new certificate without a chain keeps the chain of the one before it, if that fits.
  - apache - ``a2enmod ssl`` no longer makes the configuration invalid.
  - apache, ihs - a clash with ``Listen ADDRESS:PORT`` or a virtual host without a port is refused before any change,
    and under httpd one with a nameless default host too.
