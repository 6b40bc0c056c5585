---
breaking_changes:
  - nginx - before 1.25.2, a key in a token makes a plain ``nginx -t`` and ``nginx -s`` fail. If other sites or tools
    use that nginx, its first move to a token now waits for consent. To upgrade, add ``break_nginx_commands`` to
    ``zlinux_allow`` for such a host, or update nginx. Hosts that already use a token need nothing.
minor_changes:
  - apache, nginx, ihs - an adopted site takes its key and certificate from one included file, so renewals and new keys
    no longer edit its own file. Sites that 1.1.0 adopted move over with one reload.
  - apache, nginx, ihs - with the site's key ``include_only`` and the filter ``include_line``, your own role writes the
    virtual host.
bugfixes:
  - nginx - from 1.25.2 on, ``nginx -t``, ``nginx -s``, logrotate and certbot's plugin work with a key in a token.
  - nginx - a section for nginx in the system's ``openssl.cnf`` is extended. It used to hide the token.
  - apache, nginx, ihs - a line that was removed from an adopted site's file is no longer put back.
  - rollback - it restores key lines that were written by hand and that ``site`` had overwritten.
