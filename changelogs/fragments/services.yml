---
minor_changes:
  - nginx - a new role serves ``zlinux_nginx_sites`` with the key in a token or through ibmca, and ``nginx_info`` reads
    its state.
  - apache, ihs, liberty, nginx - ``zlinux_ROLE_template`` names a template of your own, which can extend the role's.
  - roles - each registers its result, and ``ansible-doc`` shows the keys of sites, servers, tokens and certificates.
  - service_config - ``owner`` keeps several tasks on one unit apart, and ``down`` lists a service that could not be
    restored.
  - site - converged roles of every service are passed over, and ``--list-tags`` lists the roles. The role
    ``cipher_suites`` now runs last.
  - site - the first run after an upgrade replaces the PIN guard and its drop-in, and restarts nothing.
bugfixes:
  - services - a failed move from a token to a key file, another token or the provider is restored with its PIN, also
    after a kill or an unforeseen error. It left the service down.
  - service_config - a task on a role's unit leaves the role's files alone.
  - ihs, java_security, liberty, websphere - run alone, they honour ``zlinux_cipher_offload``.
  - site - a task that is added to a role runs on converged hosts too.
  - verify - a subset of the facts that cannot be read gives one finding, and no false one.
