---
minor_changes:
  - discover - it reads Liberty, Tomcat and a JVM's ``javax.net.ssl`` properties, and proposes to move their keys.
  - tomcat - a new role, which gives a connector of Tomcat 9 to 11 a key in a token.
  - pkcs11_certificate - a key can be imported by its alias from a JKS, JCEKS or PKCS#12 store on the host.
  - java_security - with ``adopt``, a token replaces the key store that a JVM names in its system properties.
  - liberty - a renewal with a key in a token no longer restarts a server that polls its configuration.
bugfixes:
  - java_security, liberty, websphere - a server that opens its port long before it answers is waited for, up to
    ``start_seconds``.
  - rollback - it waits until a JVM serves again on the port that it had before.
  - liberty - ``WLP_USER_DIR`` and the like are found in the server's unit too.
