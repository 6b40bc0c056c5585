---
minor_changes:
  - site - after a card outage, it reloads or restarts the managed services that have stayed on the CPUs, and proves
    ``hardware`` again. The finding ``service-left-cards`` and the alert ``ZlinuxServiceLeftCards`` report them.
  - verify - an undecided verdict says whether other traffic, time or a missing counter is the cause. With no other
    traffic, a slow host gets up to ten times ``zlinux_verify_seconds``.
  - check_assumptions - checks that systemd knows the collection's unit settings, and notes whether OpenSSL exports
    PKCS#12 with PBMAC1.
bugfixes:
  - ihs - a chain or a ``client_ca`` without its self-signed root is refused, since GSKit cannot use it. Add the root to
    ``zlinux_ihs_signers`` or to ``client_ca``.
  - ihs, java_security - a key file is refused with the cause where OpenSSL protects PKCS#12 with PBMAC1.
  - nginx - its workers use the CCA cards that ``apqns`` chooses.
  - qeth - an offload that the device cannot change is refused, and is no longer pending after every reboot.
  - db2 - an HADR standby takes the same variables as its primary. An instance with an HADR database is not restarted.
  - issuance - ``zlinux_acme_http_port`` gets its SELinux label.
  - crypto_facts - a card's depth is right on kernels that show the real one.
