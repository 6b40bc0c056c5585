---
minor_changes:
  - discover - the proposal says what each move gains, and lists the keys that no listener serves and the ports that
    give no answer. A certificate that another ACME client renews stays with that client, and is only verified.
  - An endpoint's new key ``preamble`` reaches a server behind the PROXY protocol, or the STARTTLS of SMTP or
    PostgreSQL. ``discover`` finds such servers.
bugfixes:
  - discover - a slow listener is waited for. One on IPv6 alone, behind the PROXY protocol or with
    ``ssl_reject_handshake`` is no longer reported as down.
  - Adoption matches names as each server does, with nginx's longest wildcard and regular expressions.
  - nginx - a Lua block no longer makes the configuration unreadable.
  - apache - TLS that comes from ``Listen ... https`` or has no virtual host is recognised. Of two certificates with
    one kind of key, the served one is adopted. A password program gets the arguments that httpd gives it.
  - ihs - an inherited ``SSLEnable``, a key database's default certificate, a label with blanks and ``KeyFile
    /prompt`` are understood.
  - verify - a site that requires client certificates no longer gets ``no-resumption`` for turning the probe away.
  - verify - a quote in one token's label no longer hides the counters of all tokens.
  - A token is no longer called damaged when it is read in the instant in which a server's login rewrites its file.
