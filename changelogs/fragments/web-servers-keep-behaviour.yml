---
minor_changes:
  - apache - the PKCS#11 provider works under the event and worker MPMs, so httpd is no longer moved to prefork.
    ``change_mpm`` in ``zlinux_allow`` is still accepted.
  - packages - add the component ``pkcs11_provider_first`` and the option ``refresh``.
bugfixes:
  - apache, nginx - suites with RSA key exchange were offered and failed with a key in a token. ``auto`` now uses the
    provider for such sites, and the role refuses a site that would lose them.
  - apache - an adopted site keeps the DH and EC parameters of its certificate file.
  - apache, nginx - an adopted site keeps its chain exactly as it was served, and its ``ssl_stapling_file`` is not
    served with another certificate.
  - apache, nginx - the service's OpenSSL configuration extends the unit's own ``OPENSSL_CONF``. The role refuses to
    hide an engine that httpd uses, or to replace the token of an unmanaged site.
  - apache - the role adds no session cache for unmanaged or adopted sites, and loads no module that would switch an
    ``<IfModule>`` section.
