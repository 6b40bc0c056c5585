---
breaking_changes:
  - >-
    liberty, websphere, java_security - without ``zlinux_cipher_policy``, an endpoint that is already in use keeps its
    own protocols, suites and groups. Liberty and WebSphere get back those that an earlier release replaced, with a
    restart. Declare ``zlinux_cipher_policy: intermediate`` to keep the earlier result.
  - >-
    liberty - ``port`` is required if the server's own ``httpsPort`` is not 9443. The role also stops if it cannot read
    a file that the configuration includes.
security_fixes:
  - >-
    liberty - the role switched off the server's own client authentication and replaced its trust store. Both now stay
    unless ``client_auth`` or ``trust_store`` is declared, and come back on servers that an earlier release set up.
bugfixes:
  - >-
    liberty - an endpoint keeps its other ``sslOptions``, and the implicit endpoint keeps its HTTP port.
  - >-
    java_security - a service's own ``jdk.tls.server.protocols``, ``jdk.tls.server.cipherSuites`` and ``crypto.policy``
    are no longer overridden by a default.
  - >-
    websphere - the server's own LTPA provider setting and limit of open files are no longer overridden by a default,
    and a unit's hard limit is no longer lowered.
  - ihs - the server's own session cache directives and ``SSLV3Timeout`` are no longer overridden by a default.
  - db2 - a kernel limit that the host's sysctl files set is raised only with ``zlinux_db2_kernel_limits=true``.
