---
ancestor: null
releases:
  1.0.0:
    changes:
      known_issues:
        - Nothing has run on IBM Z hardware, or on RHEL, SLES or Ubuntu. See ``docs/testing.md``.
      major_changes:
        - Roles for services - ``apache``, ``ihs``, ``liberty``, ``websphere``, ``db2``
          and ``vse``.
        - Roles for the crypto stack - ``opencryptoki``, ``pkcs11_token``, ``pkcs11_certificate``,
          ``ibmca``, ``cipher_suites`` and ``java_security``.
        - Roles for the machine - ``zcrypt``, ``qeth``, ``dasd`` and ``ipsec``.
        - The playbook ``audit`` gives the same findings from saved command output,
          with no access to the host.
        - The playbook ``check_assumptions`` compares the collection with a machine's
          own tools, for a bug report.
        - The playbook ``rollback`` undoes runs from the host's journal, and keeps
          keys and PINs.
        - The playbook ``site`` checks the whole inventory, converges a canary and
          then batches, verifies each host, and puts a failed one back. In check mode
          it reports drift.
        - The playbooks ``rotate_pin`` and ``renew_certificate`` change PINs and certificates
          together with their services.
        - The playbooks ``unlock_pin``, ``backup_token`` and ``restore_token`` get
          a token out of trouble.
        - The role and playbook ``benchmark`` compare software, CPACF and cards on
          scratch servers.
        - The role and playbook ``verify`` give each endpoint a verdict, and each
          host its findings.
      minor_changes:
        - An unknown ``zlinux_`` variable stops a run, unless ``zlinux_own_variables``
          lists it.
        - Facts about cards, CPACF and libica, and the filters ``parse_output`` and
          ``cipher_suite_name``.
        - The playbook ``site`` takes role names as tags, and runs your own tasks
          before and after each host.
        - The playbooks run under ansible-runner, and there is metadata for an execution
          environment.
        - The report comes as HTML, JSON, JUnit and CSV. The playbook ``report`` merges
          the results of several controllers.
        - Where SELinux is in use, httpd gets the port labels, folder labels and booleans
          that it needs.
      release_summary: The first release. It sets up TLS on the crypto stack of Linux
        on IBM Z, and proves with counters where each handshake's private-key operation
        runs.
    fragments:
      - 1.0.0.yml
    release_date: '2026-12-25'
  1.1.0:
    changes:
      bugfixes:
        - A restart of a server that its own scripts run, such as IBM HTTP Server, no
          longer fails now and then because its pid file is missing.
        - The PIN guard survives an upgrade of Python, and a change of Ansible's interpreter
          restarts nothing.
        - apache - ``zlinux_apache_session_cache`` set to ``false`` works where another
          file sets up a cache.
        - apache - httpd still starts after ``a2enmod ssl``, and on SLES after the
          flag ``SSL`` is set.
        - apache - on RHEL, new sites go before mod_ssl's unused default host, and
          a mod_ssl that was never started no longer stops the run.
        - apache - the PKCS#11 provider is refused with SoftHSM2, where new workers
          sometimes failed every handshake. Use the engine, or a token of type ``soft``.
        - apache - the engine works with httpd 2.4.62, and an interface that mod_ssl
          lacks is refused before a change.
        - apache - under an enforcing SELinux, httpd was denied openCryptoki's shared
          memory after a reboot or a restart of pkcsslotd.
        - apache - with SoftHSM2 and OpenSSL 3.0.12, 3.0.13, 3.1.4, 3.1.5, 3.2.0 or
          3.2.1, httpd crashed as it stopped.
        - apache, ihs - a clash with ``Listen ADDRESS:PORT`` or with a port's default
          host is refused before any change.
        - apache, ihs - an empty dictionary of sites removes the last site. Use null
          to leave a host's sites alone.
        - audit, parse_output - output that is quoted with ``>`` read as "no devices".
          Text that a parser does not understand is now an error. More forms of ``lsdasd``,
          ``lsqeth`` and SELinux denials are read.
        - certificates - a run no longer fails once an imported key's file is gone,
          and a missing ``certificate`` file is reported as pending.
        - certificates - the PEM labels ``TRUSTED CERTIFICATE`` and ``CMS`` are read,
          and SHA-1 is refused in RSA-PSS too.
        - certificates - the chain is found among cross-signed, renewed and surplus
          certificates, and is kept for a new certificate that comes without one.
        - cipher_suites - the suggestion for a mistyped suite could be a weaker or
          an excluded one.
        - db2 - a change to or from circular logging and ``NEWLOGPATH`` are refused,
          since they lock the database out or cannot be undone.
        - db2 - all that AUTOCONFIGURE changes is checked, can be rolled back, and
          is pending until a restart.
        - db2 - each database must open after a restart, or its settings are restored.
          Values are compared as Db2 shows them, so a converged instance is not restarted
          again.
        - ibmca - an engine that ``openssl.cnf`` names but that is not installed is
          left out, and variables and includes in that file are followed. CCA cards
          do not count in a Secure Execution guest.
        - ihs - it wrote suites that the server may not have, such as ChaCha20 on
          8.5.5.
        - ihs, java_security, liberty, websphere - run alone, they ignored ``zlinux_cipher_offload``.
        - java_security, liberty, websphere - a service's own ``-Djava.security.properties``
          was lost, and is now merged. Semeru's FIPS mode, which allows no token,
          is refused together with one.
        - modules - a PIN that also occurs in a result, such as ``2048``, broke the
          run.
        - opencryptoki - a slot with a ``usergroup`` can be set up, and a slot without
          a token is explained from the log.
        - packages - SLES gets ``openssl-ibmca``. A held lock of dnf or zypper is
          waited for, and zypper runs again after it has updated itself.
        - playbooks - the report was wrong under another default ``strategy``.
        - qeth, dasd - settings that the initial RAM disk or ``rd.znet=`` would undo
          at boot are reported.
        - restore_token - it starts a service that had failed on the broken token,
          sets the SELinux labels of restored files, and no longer takes a leftover
          index file for a newer key.
        - rollback - it undid an older run after the journal's counter was lost. A
          damaged journal now stops a change before it is made.
        - service_config - a task on a role's unit leaves the role's files alone.
          ``owner`` keeps several tasks apart.
        - services - a failed move from a token to a key file, another token or the
          provider left the service down. It is now restored with its PIN.
        - site - a host that does not serve is no longer reported as ``restored``
          or ``in-sync``, and stays drained.
        - site - a private key that is gone is noticed without a login, and is never
          replaced by a new one.
        - site - a task that you add to a role runs on converged hosts too.
        - site - check mode predicted packages and kernel modules that a real run
          would not install.
        - verify - EC keys in CCA and EP11 tokens can be ``hardware``, and reading
          the counters no longer moves the cards'.
        - verify - OpenSSL's own blinding on the card left a key file ``unproven``.
        - 'verify - ``expect: token`` is met by an ICA token that signs in software,
          with a warning.'
        - verify - a host with nothing declared is ``warn`` instead of ``pass``, and
          a declared certificate that no endpoint serves gets its expiry warning.
        - verify - a proxy in front of a token, another user of the card, or a key
          exchange on the card could earn a verdict.
        - verify - facts that cannot be read give one finding, and no false ones.
        - verify - it missed users with libica 3 and 4.0.3 to 4.2.0, and a token's
          counters where a user's group has another number, as on SLES.
        - websphere - it finds the server's real SDK, keeps the web chain's trust
          store and client authentication, and refuses protocols and suites that would
          cut a node off from its cell.
      known_issues:
        - Nothing has run on IBM Z hardware, or on RHEL, SLES or Ubuntu. The roles
          ``ihs``, ``websphere``, ``db2`` and ``vse`` are previews. See ``docs/testing.md``.
      major_changes:
        - CCA and EP11 tokens take ``apqns`` and pinned ``master_keys``. Facts, the
          audit and the report show each card's master keys, and ``zlinux_master_key_group``
          compares them between hosts.
        - Cipher policies include key exchange groups, with a post-quantum hybrid
          group first where the host allows it. ``zlinux_tls_groups`` overrides them,
          and the report shows which endpoints are ready.
        - apache, nginx - a change, a renewal or a rollback reloads the server gracefully,
          once in a run.
        - 'apache, nginx, ihs - ``adopt: true`` takes over an existing virtual host,
          and changes only its key and certificate lines.'
        - backup_token, restore_token - an encrypted archive is fetched to the controller,
          and can rebuild a bare host.
        - 'certificates - ``issuer: acme`` orders and renews a certificate within
          a run, with its key in the token. ``zlinux_sign_request`` does the same
          for a CA without ACME.'
        - discover - the new playbook finds a host's TLS listeners, verifies them,
          and proposes the variables that adopt them.
        - monitor - the new role writes Prometheus metrics and installs ``zlinux-crypto
          check`` for Nagios. It comes with alert rules and a Grafana dashboard.
        - nginx - the new role serves ``zlinux_nginx_sites`` with the key in a token
          or through ibmca.
        - report - it lists all keys and certificates, on the page, in ``keys.csv``
          and in ``cbom.json`` (CycloneDX 1.7), with the changes since the last report.
        - verify - the proof works on a busy server and stops as soon as it is certain.
          ``zlinux_verify_seconds`` limits it.
      minor_changes:
        - The manual starts with tested step-by-step guides. Messages, findings and
          task names use plainer words. The ids of findings and the keys of results
          are unchanged.
        - apache - a change that leaves a port closed is rolled back after 15 seconds
          instead of two minutes.
        - apache, nginx, ihs - sites take ``directives``. Those of apache and nginx
          take a ``second_certificate``.
        - apache, nginx, ihs, liberty - ``zlinux_ROLE_template`` names your own template,
          which can extend the role's.
        - certificates - a new key in a CCA or EP11 token may only sign, and also
          decrypt under a legacy policy.
        - certificates - with ``remote_src``, the certificate, the chain and the key's
          password can be on the host. ``remove_key_file`` removes an imported key's
          file.
        - certificates, endpoints - ``owner`` and ``purpose`` describe them in the
          key inventory.
        - check_assumptions - it also checks master keys, FIPS mode, SELinux, Db2,
          IBM HTTP Server, GSKit and WebSphere. A check that has no wrong answer has
          the new status ``noted``.
        - cipher_suites - ``zlinux_cipher_policy`` takes a list as httpd, nginx, Java
          or IBM HTTP Server writes it, with exclusions and old names.
        - db2 - labels, paths, lists and options may contain blanks and semicolons.
        - ihs - from version 9 on, sites can share a port through SNI. ``zlinux_ihs_fips``
          switches on ``SSLFIPSEnable``.
        - modules - new options and return values are marked with their version in
          the reference.
        - renew_certificate, verify - by default a certificate is due in its ACME
          CA's renewal window, or else with 30 days or a third of its life left, whichever
          is less.
        - report - the page handles 10,000 hosts, has a chart of each verdict's evidence,
          and gives a fix that fits a managed or an unmanaged server.
        - restore_token - it refuses a backup of a CCA or EP11 token that was made
          under another master key.
        - roles - each registers its result, and ``ansible-doc`` shows the keys of
          sites, servers, tokens and certificates.
        - rotate_pin, unlock_pin - they end with a backup under the new PINs, and
          fetch its archive.
        - site - ``--list-tags`` lists the roles, and the role ``cipher_suites`` runs
          last.
        - 'site - ``state: absent`` retires sites, certificates and tokens. Destroying
          a key needs ``destroy_keys`` in ``zlinux_allow``.'
        - site - ``zlinux_before_host`` and ``zlinux_after_host`` run only on hosts
          that change.
        - site - a converged host takes one remote call, verification included.
        - site - a restart first waits up to ``zlinux_drain_seconds`` for open requests,
          and check mode warns of it.
        - site - all mistakes in a host's variables are listed at once, and a setting
          without a value gets a warning.
        - site - an error that a host had before the run still fails the run, but
          causes no rollback.
        - site - it repairs wrong owners and modes of managed files and of a token's
          files. ``verify`` reports them as ``wrong-permissions``.
        - site, rotate_pin, renew_certificate, rollback - a host finishes an interrupted
          change by itself.
        - verify - endpoints list under ``refuted`` the places that the counters rule
          out. An ``expect`` that is refuted is an error. One that is neither proved
          nor refuted is a warning, and causes no rollback.
        - verify - new findings include ``token-bypassed``, ``key-missing``, ``key-file-remains``,
          ``chain-incomplete`` and ``no-longer-declared``. ``selinux-denial`` also
          covers openCryptoki.
        - verify - sites that share a process and a token share their handshakes,
          so a host with many sites is much faster.
      release_summary: For hosts that are busy and already serve TLS. It finds and
        adopts running sites, changes them with a graceful reload, and proves where
        they sign under traffic. Inventories, playbooks, journals and backups of 1.0.0
        keep working. The first run reloads Apache and can restart some services,
        so read ``docs/upgrading.md`` first.
      security_fixes:
        - apache - the configuration for pkcs11-provider activated the default provider
          on a system that does without it.
        - ibmca - the provider's configuration took a service out of FIPS mode, or
          with ``system_wide`` every program. Run ``site`` on every host that uses
          it.
        - modules - Ctrl-C without pipelining left PINs in ``~/.ansible/tmp`` on the
          host. Remove what earlier runs left there.
        - site - a PIN that looks like a template was quoted in the error and the
          report.
    fragments:
      - 1.1.0.yml
    modules:
      - description: Find and check a host's TLS listeners and tokens, and propose
          variables
        name: discovery
        namespace: ''
      - description: Serve ACME http\-01 challenge responses from the host's web server
        name: http_challenge
        namespace: ''
      - description: Request new and renewed certificates from a CA
        name: issuance
        namespace: ''
      - description: List the roles that have set up a service on the host
        name: managed_info
        namespace: ''
      - description: Install the command zlinux\-crypto, and a timer that writes Prometheus
          metrics
        name: monitor
        namespace: ''
      - description: Read whether the monitor runs, and when it last wrote its metrics
        name: monitor_info
        namespace: ''
      - description: Read the state of nginx
        name: nginx_info
        namespace: ''
      - description: Remove imported key files, certificates with their keys, and
          tokens
        name: retirement
        namespace: ''
      - description: Check that the host's managed services answer
        name: serving_info
        namespace: ''
      - description: Run several modules' checks in one call, up to the first that
          would change the host
        name: survey_steps
        namespace: ''
      - description: Configure a service as the inventory declares it
        name: tls_service
        namespace: ''
      - description: Probe a host's endpoints, gather its facts, and save its result
        name: verification
        namespace: ''
    objects:
      role:
        - description: Get certificates from a CA within the run
          name: issuance
          namespace: null
        - description: Watch cards, tokens and endpoints between runs
          name: monitor
          namespace: null
        - description: Serve TLS from nginx with the key in a token
          name: nginx
          namespace: null
        - description: Remove key files, certificates and tokens
          name: retirement
          namespace: null
    release_date: '2026-12-29'
