---
bugfixes:
  - apache, nginx - ``site`` repairs a host with adopted sites whose files under ``/etc/zlinux-crypto`` are missing or
    damaged, and sets up a rebuilt host whose configuration has the collection's lines already.
  - pkcs11_certificate - a certificate file that is damaged, or is for another key, is written again from the token.
  - restore_token - with ``zlinux_restore_discard_newer`` the services get the restored keys and their certificates. The
    restore used to fail while the server ran, and otherwise ``site`` made a new self-signed certificate. This also
    works for SoftHSM2.
  - site - a host that serves no TLS after it was rolled back has the outcome ``failed``, not ``restored``, and
    ``zlinux_after_host`` is not run for it.
  - apache, nginx - the server is reloaded after a repair of token files that its account could not read. Some workers
    used to go on failing.
