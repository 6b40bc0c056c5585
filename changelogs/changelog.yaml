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
        - A restart of a server that its own scripts run, such as IBM HTTP Server,
          no longer fails now and then because its pid file is missing.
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
  2.0.0:
    changes:
      breaking_changes:
        - A change fails if clients would see a difference that the inventory does
          not ask for. Declare it, or adopt the site that it reaches.
        - A run with ``--limit`` keeps the results of the inventory's other hosts
          in the report. Give a run its own ``zlinux_report_dir`` for a report of
          its hosts alone.
        - A server that could not start again is neither reloaded nor restarted. Correct
          the file that the message names, or give a key that needs a typed password
          a password program or file.
        - A service's account can no longer write to the token. Give an application
          that stores keys there an ACL entry of its own.
        - A unit that ran before the collection's first run is no longer enabled.
          Enable it yourself.
        - The columns ``refuted``, ``groups``, ``hybrid`` and ``held_back_by`` of
          ``report.csv`` stand beside the endpoint's other columns. Read the columns
          by their headings.
        - '``site`` runs a role''s declared steps and not its task file. Move tasks
          that you added to a copy of a role into a play or a hook.'
        - backup_token, rotate_pin, unlock_pin - under AWX or ansible-runner, an archive
          in the job's own folder is refused. Set ``zlinux_backup_dir`` to a folder
          that lasts.
        - db2 - a kernel limit that the host's sysctl files set is no longer raised.
          Set ``zlinux_db2_kernel_limits`` to true.
        - db2 - an instance with an HADR database is not restarted. Restart it by
          hand.
        - ihs - a chain or a ``client_ca`` without its self-signed root is refused.
          Add the root to ``zlinux_ihs_signers`` or to ``client_ca``.
        - issuance - under AWX or ansible-runner, no account key is made in the job's
          own folder. Set ``zlinux_acme_account_key_pem``.
        - liberty - ``port`` is required if the server's own ``httpsPort`` is not
          9443. The role also stops if it cannot read a file that the configuration
          includes.
        - 'liberty, websphere, java_security - without ``zlinux_cipher_policy``, an
          endpoint that is already in use keeps its own protocols, suites and groups.
          Liberty and WebSphere get back those that an earlier release replaced, with
          a restart. Declare ``zlinux_cipher_policy: intermediate`` to keep the earlier
          result.'
        - nginx - before 1.25.2, a key in a token makes a plain ``nginx -t`` and ``nginx
          -s`` fail. If other sites or tools use that nginx, its first move to a token
          now waits for consent. To upgrade, add ``break_nginx_commands`` to ``zlinux_allow``
          for such a host, or update nginx. Hosts that already use a token need nothing.
        - pkcs11_certificate - a supplied certificate that was issued before the installed
          one is pending. To install it, run with ``-e zlinux_install_older=NAME``.
        - pkcs11_certificate - changing a certificate's ``token`` or ``label``, or
          removing ``token``, is refused, because it would serve another key. Declare
          a certificate with a new name, and move the sites to it.
        - pkcs11_token_restore - services are pointed at the restored keys only if
          the module knows their certificates. In a task of your own, pass ``certificates``.
        - retirement - ``remove_key_file`` keeps a copy for 30 days. Set ``zlinux_key_file_days``
          to 0 to erase it at once.
        - retirement - removing a certificate that has no key needs consent too. Add
          ``destroy_keys`` to ``zlinux_allow``.
      bugfixes:
        - A PKCS#11 URI that has non-ASCII letters without percent-encoding counts
          as a user of its key.
        - A key is no longer destroyed while a stopped managed service uses it and
          the certificate's file is missing.
        - A restart no longer waits for the clients of another program that holds
          a declared port.
        - A run that fails leaves online a card that it has brought online.
        - A server that was running but disabled is no longer enabled.
        - A site is no longer given back, or rolled back, to a certificate that has
          expired since.
        - A token is no longer called damaged when it is read in the instant in which
          a server's login rewrites its file.
        - A token that is declared absent is no longer taken for erased while pkcsslotd
          is stopped or its library cannot read it. Its erasure is pending, and its
          certificates wait with it.
        - A token that is declared absent with only its ``label`` no longer fails
          every run after its erasure.
        - Adoption matches names as each server does, with nginx's longest wildcard
          and regular expressions.
        - An imported key's file stays if the token has lost the key, even if a running
          server still serves it.
        - Check mode shows a certificate that is to be imported or replaced, and the
          reload or restart that follows from it.
        - The fixes of about 30 findings led nowhere in some of the states that raise
          them.
        - Units that systemd stops along with a server, through ``Requires=``, ``BindsTo=``
          or ``PartOf=``, are started again after its restart.
        - apache - TLS that comes from ``Listen ... https`` or has no virtual host
          is recognised. Of two certificates with one kind of key, the served one
          is adopted. A password program gets the arguments that httpd gives it.
        - apache - an adopted site keeps the DH and EC parameters of its certificate
          file.
        - apache - the role adds no session cache for unmanaged or adopted sites,
          and loads no module that would switch an ``<IfModule>`` section.
        - apache, nginx - ``site`` repairs a host with adopted sites whose files under
          ``/etc/zlinux-crypto`` are missing or damaged, and sets up a rebuilt host
          whose configuration has the collection's lines already.
        - apache, nginx - a key snippet that is also included outside the TLS virtual
          hosts is no longer edited.
        - apache, nginx - an adopted site keeps its chain exactly as it was served,
          and its ``ssl_stapling_file`` is not served with another certificate.
        - apache, nginx - an unmanaged site is no longer taken to use the declared
          token if its PKCS#11 URI goes on to name another, or names it only after
          the question mark.
        - apache, nginx - suites with RSA key exchange were offered and failed with
          a key in a token. ``auto`` now uses the provider for such sites, and the
          role refuses a site that would lose them.
        - apache, nginx - the server is reloaded after a repair of token files that
          its account could not read. Some workers used to go on failing.
        - apache, nginx - the service's OpenSSL configuration extends the unit's own
          ``OPENSSL_CONF``. The role refuses to hide an engine that httpd uses, or
          to replace the token of an unmanaged site.
        - apache, nginx, ihs - a line that was removed from an adopted site's file
          is no longer put back.
        - crypto_facts - a card's depth is right on kernels that show the real one.
        - db2 - a kernel limit that the host's sysctl files set is raised only with
          ``zlinux_db2_kernel_limits=true``.
        - db2 - an HADR standby takes the same variables as its primary. An instance
          with an HADR database is not restarted.
        - discover - a slow listener is waited for. One on IPv6 alone, behind the
          PROXY protocol or with ``ssl_reject_handshake`` is no longer reported as
          down.
        - ihs - a chain or a ``client_ca`` without its self-signed root is refused,
          since GSKit cannot use it. Add the root to ``zlinux_ihs_signers`` or to
          ``client_ca``.
        - ihs - an inherited ``SSLEnable``, a key database's default certificate,
          a label with blanks and ``KeyFile /prompt`` are understood.
        - ihs - the server's own session cache directives and ``SSLV3Timeout`` are
          no longer overridden by a default.
        - ihs, java_security - a key file is refused with the cause where OpenSSL
          protects PKCS#12 with PBMAC1.
        - issuance - ``zlinux_acme_http_port`` gets its SELinux label.
        - issuance - a host that answers another host's http-01 challenge does so
          under its own ``zlinux_allow`` and settings. Its lease is released, its
          pending changes stay recorded, and the challenge is not its last run for
          ``rollback``.
        - issuance - addresses are ordered as addresses, a challenge that stays pending
          shows the CA's reason, ``Retry-After`` is honoured, and a passing status
          503 is waited out.
        - issuance - hosts and certificates with the same names no longer get each
          other's certificates from a CA that reuses orders, and a run that would
          exceed Let's Encrypt's limit for one set of names is refused before its
          first order.
        - java_security - a service's own ``jdk.tls.server.protocols``, ``jdk.tls.server.cipherSuites``
          and ``crypto.policy`` are no longer overridden by a default.
        - java_security, liberty, websphere - a server that opens its port long before
          it answers is waited for, up to ``start_seconds``.
        - liberty - ``WLP_USER_DIR`` and the like are found in the server's unit too.
        - liberty - an endpoint keeps its other ``sslOptions``, and the implicit endpoint
          keeps its HTTP port.
        - monitor - there is no sample for a token, card, master key or endpoint that
          could not be read. The new alerts ``ZlinuxTokenUnreadable`` and ``ZlinuxPartUnreadable``
          report those instead. Load ``alerts.yml`` again.
        - nginx - a Lua block no longer makes the configuration unreadable.
        - nginx - a section for nginx in the system's ``openssl.cnf`` is extended.
          It used to hide the token.
        - nginx - from 1.25.2 on, ``nginx -t``, ``nginx -s``, logrotate and certbot's
          plugin work with a key in a token.
        - nginx - its workers use the CCA cards that ``apqns`` chooses.
        - nginx - with a token, ``systemctl start`` waits until nginx has opened its
          ports, and fails if it cannot.
        - pkcs11_certificate - a certificate file that is damaged, or is for another
          key, is written again from the token.
        - pkcs11_certificate - a first name of over 64 characters needs no ``subject``,
          and a renewed intermediate in ``chain`` takes the place of the earlier one
          without a warning.
        - qeth - an offload that the device cannot change is refused, and is no longer
          pending after every reboot.
        - renew_certificate - a new key no longer stops a server whose configuration
          names the certificate's own file.
        - renew_certificate - a renewal keeps the certificate's subject and names,
          can give an imported key a successor, and reports each certificate in ``zlinux_renew_names``
          that it skips.
        - renew_certificate - a token's backups no longer grow with each renewed certificate.
        - restore_token - restores a token whose SO PIN is locked, also if its keys
          are those of the backup.
        - restore_token - with ``zlinux_restore_discard_newer`` the services get the
          restored keys and their certificates. The restore used to fail while the
          server ran, and otherwise ``site`` made a new self-signed certificate. This
          also works for SoftHSM2.
        - retirement - ``remove_key_file`` works for a key that a renewal has replaced,
          and the key inventory shows that file's own fingerprint.
        - retirement - a certificate's files are removed only with ``destroy_keys``,
          and wait for the erasure of their token.
        - retirement - a key file stays if it holds a second key, or PKCS#12 entries
          that the token lacks. DH parameters stay in a PEM file whose key is removed.
        - retirement - a key file stays while a link, a relative path, a stopped service,
          a running process or a Liberty key store leads to it. The same search protects
          the certificates and tokens that have ``state=absent``.
        - rollback - a file of the collection's that ``site`` has repaired no longer
          keeps its service from going back.
        - rollback - it restores key lines that were written by hand and that ``site``
          had overwritten.
        - rollback - it waits until a JVM serves again on the port that it had before.
        - rotate_pin - an error of the file system while the PINs are being set now
          puts the earlier PINs back. The token could keep a new PIN, and its services
          were then started with the earlier one and stayed down.
        - rotate_pin - says when it leaves the SO PIN of an adopted token unchanged.
        - rotate_pin, unlock_pin, renew_certificate, restore_token, rollback and site
          no longer stop or reload a server that would not start again, because its
          configuration is not valid, a key does not match its certificate, or a password
          must be typed.
        - site - a host that serves no TLS after it was rolled back has the outcome
          ``failed``, not ``restored``, and ``zlinux_after_host`` is not run for it.
        - site - a new key in an imported file is pending until ``renew_certificate``
          serves it, and no longer fails the run.
        - site, renew_certificate - a renewed certificate no longer gives way to the
          one in the file that it was imported from, and that file's expiry no longer
          fails ``site``.
        - verify - a quote in one token's label no longer hides the counters of all
          tokens.
        - verify - a site that requires client certificates no longer gets ``no-resumption``
          for turning the probe away.
        - websphere - the server's own LTPA provider setting and limit of open files
          are no longer overridden by a default, and a unit's hard limit is no longer
          lowered.
      deprecated_features:
        - The consents ``reboot`` and ``change_mpm`` permit nothing. Remove them from
          ``zlinux_allow``.
      major_changes:
        - A service role can live in another collection or a ``roles`` folder. List
          it in ``zlinux_roles``, and every playbook configures, verifies, renews,
          rotates and rolls it back.
      minor_changes:
        - A renewal with a new key in a token is quicker, because it loads the token's
          library a third less often.
        - A run says so when its reload or restart will activate an edit of the owner's
          that had not been loaded.
        - A run that changes nothing prints fewer than 40 lines for a host, and a
          failure's cause and fix come last.
        - An endpoint's new key ``preamble`` reaches a server behind the PROXY protocol,
          or the STARTTLS of SMTP or PostgreSQL. ``discover`` finds such servers.
        - Check mode writes a plan for each host that would change, in ``plans/HOST.txt``
          and on the report's page.
        - Every reload or restart of a running server compares what clients see of
          each of its TLS listeners and names, before and after. A difference that
          the inventory did not ask for restores the host. The others are in ``client_changes``.
        - The finding ``key-outside-token`` says that no token signs for an unmanaged
          endpoint, and how to adopt it.
        - The modules work under Mitogen.
        - The output of ``site`` has a line for each role that changed something.
        - The playbooks send the steps of all roles in as few calls as their answers
          allow, changes and verification included. Runs that change something are
          quicker. A run that changes nothing is slower, because a host no longer
          keeps the previous run's calls.
        - The report's page searches values and not prose, lists certificates by expiry,
          links to hosts and keys by name, and applies its filters to every section
          and to printing.
        - '``tls_service``, ``lease``, ``benchmark_info`` and ``certificate_confirmation``
          are public modules.'
        - apache - the PKCS#11 provider works under the event and worker MPMs, so
          httpd is no longer moved to prefork. ``change_mpm`` in ``zlinux_allow``
          is still accepted.
        - apache, nginx, ihs - an adopted site takes its key and certificate from
          one included file, so renewals and new keys no longer edit its own file.
          Sites that 1.1.0 adopted move over with one reload.
        - apache, nginx, ihs - with the site's key ``include_only`` and the filter
          ``include_line``, your own role writes the virtual host.
        - check_assumptions - checks that systemd knows the collection's unit settings,
          and notes whether OpenSSL exports PKCS#12 with PBMAC1.
        - discover - it reads Liberty, Tomcat and a JVM's ``javax.net.ssl`` properties,
          and proposes to move their keys.
        - discover - the proposal says what each move gains, and lists the keys that
          no listener serves and the ports that give no answer. A certificate that
          another ACME client renews stays with that client, and is only verified.
        - issuance - add ``zlinux_acme_profile`` and ``zlinux_acme_account_key_pem``.
          An order names the certificate that it replaces, and hosts with the same
          key and names share one order.
        - issuance - open orders are kept on their hosts, so any controller can continue
          them.
        - java_security - with ``adopt``, a token replaces the key store that a JVM
          names in its system properties.
        - liberty - a renewal with a key in a token no longer restarts a server that
          polls its configuration.
        - packages - add the component ``pkcs11_provider_first`` and the option ``refresh``.
        - pkcs11_certificate - a key can be imported by its alias from a JKS, JCEKS
          or PKCS#12 store on the host.
        - pkcs11_certificate - add ``zlinux_install_older``. Adding ``token`` to a
          certificate with a key file imports that key.
        - replace_key - the new playbook replaces a stolen key on every host that
          has it, revokes its certificates, and lists its copies. See ``zlinux_replace_keys``.
        - report - open requests and new archives are in each host's result and in
          the job's artifacts.
        - retirement - a removed key file can be brought back for ``zlinux_key_file_days``,
          by default 30, with the playbook ``restore_key_file`` or with ``rollback``.
          The finding ``key-file-kept`` and the key inventory show its copy until
          ``site`` erases it, after that time or for ``zlinux_erase_key_files``. A
          file that was brought back is removed again only for ``zlinux_remove_key_files_again``.
        - rollback - verifies the endpoints that it has restored.
        - site - after a card outage, it reloads or restarts the managed services
          that have stayed on the CPUs, and proves ``hardware`` again. The finding
          ``service-left-cards`` and the alert ``ZlinuxServiceLeftCards`` report them.
        - tomcat - a new role, which gives a connector of Tomcat 9 to 11 a key in
          a token.
        - verify - an undecided verdict says whether other traffic, time or a missing
          counter is the cause. With no other traffic, a slow host gets up to ten
          times ``zlinux_verify_seconds``.
        - verify - the warning ``pin-guessable`` reports a token whose user PIN or
          SO PIN is short, a word or a pattern.
        - verify, monitor - add the findings ``issuer-expiring``, ``newer-certificate-not-served``,
          ``certificate-short-lived`` and ``stolen-key-in-use``.
      release_summary: This release is about hosts that others have configured. It
        adopts Liberty and Tomcat, compares what clients see around each change, keeps
        the owner's tools working, and writes a plan for the change ticket. Some inventories
        need a line more, so read the breaking changes and docs/upgrading.md first.
      removed_features:
        - The internal modules ``survey``, ``survey_steps``, ``packages``, ``host_result``,
          ``managed_info``, ``serving_info``, ``retirement``, ``benchmark_plan``,
          ``benchmark_driver`` and ``benchmark_result``. Use the roles.
        - The internal option ``by_life`` and the return value ``role_sequence`` of
          ``certificate_renewal``. Leave ``within_days`` out, and read ``roles``.
      security_fixes:
        - A host receives only the secrets that its own steps use. ``site`` sent every
          host ``zlinux_acme_eab_key``, ``zlinux_backup_password`` and the previous
          PINs, and ``rollback`` and ``backup_token`` sent the SO PIN. The backup
          password now stays on the controller, which gives a host the keys of one
          archive.
        - The account of a service can no longer alter or delete the tokens whose
          group the collection added it to. ``site`` gives it a read-only ACL entry,
          also on hosts that an earlier release set up, and ``verify`` reports ``token-writable``
          until then. Other members of the group keep their rights.
        - With ansible-core 2.22, Ansible's masking showed where a PIN such as ``2048``
          occurred in the output, which gave it away.
        - liberty - the role switched off the server's own client authentication and
          replaced its trust store. Both now stay unless ``client_auth`` or ``trust_store``
          is declared, and come back on servers that an earlier release set up.
    fragments:
      - certificate-life.yml
      - discovery.yml
      - do-no-harm.yml
      - java-servers.yml
      - least-privilege.yml
      - owners-settings.yml
      - pin-rollback.yml
      - removal.yml
      - renewal-reads.yml
      - repair-and-rebuild.yml
      - retirement-decisions.yml
      - sharing.yml
      - stay-on-hardware.yml
      - steps.yml
      - web-servers-keep-behaviour.yml
      - what-people-read.yml
    modules:
      - description: Choose the stolen keys of a run, and revoke their certificates
        name: key_replacement
        namespace: ''
      - description: Run the steps of roles, several in one call to the host
        name: steps
        namespace: ''
    objects:
      role:
        - description: Serve TLS from Tomcat with the key in a token
          name: tomcat
          namespace: null
    plugins:
      filter:
        - description: The line that gives your own virtual host its key and certificate
          name: include_line
          namespace: null
    release_date: '2027-01-05'
