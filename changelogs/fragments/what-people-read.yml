---
release_summary: >-
  This release is about hosts that others have configured. It adopts Liberty and Tomcat, compares what clients see around
  each change, keeps the owner's tools working, and writes a plan for the change ticket. Some inventories need a line
  more, so read the breaking changes and docs/upgrading.md first.
minor_changes:
  - Check mode writes a plan for each host that would change, in ``plans/HOST.txt`` and on the report's page.
  - A run that changes nothing prints fewer than 40 lines for a host, and a failure's cause and fix come last.
  - rollback - verifies the endpoints that it has restored.
  - The report's page searches values and not prose, lists certificates by expiry, links to hosts and keys by name, and
    applies its filters to every section and to printing.
  - The finding ``key-outside-token`` says that no token signs for an unmanaged endpoint, and how to adopt it.
breaking_changes:
  - A run with ``--limit`` keeps the results of the inventory's other hosts in the report. Give a run its own
    ``zlinux_report_dir`` for a report of its hosts alone.
  - A server that could not start again is neither reloaded nor restarted. Correct the file that the message names, or
    give a key that needs a typed password a password program or file.
  - A change fails if clients would see a difference that the inventory does not ask for. Declare it, or adopt the site
    that it reaches.
  - A service's account can no longer write to the token. Give an application that stores keys there an ACL entry of its
    own.
  - A unit that ran before the collection's first run is no longer enabled. Enable it yourself.
  - retirement - ``remove_key_file`` keeps a copy for 30 days. Set ``zlinux_key_file_days`` to 0 to erase it at once.
  - retirement - removing a certificate that has no key needs consent too. Add ``destroy_keys`` to ``zlinux_allow``.
  - ihs - a chain or a ``client_ca`` without its self-signed root is refused. Add the root to ``zlinux_ihs_signers`` or to
    ``client_ca``.
  - db2 - an instance with an HADR database is not restarted. Restart it by hand.
  - db2 - a kernel limit that the host's sysctl files set is no longer raised. Set ``zlinux_db2_kernel_limits`` to true.
  - pkcs11_token_restore - services are pointed at the restored keys only if the module knows their certificates. In a
    task of your own, pass ``certificates``.
bugfixes:
  - Check mode shows a certificate that is to be imported or replaced, and the reload or restart that follows from it.
  - The fixes of about 30 findings led nowhere in some of the states that raise them.
  - restore_token - restores a token whose SO PIN is locked, also if its keys are those of the backup.
  - A run that fails leaves online a card that it has brought online.
  - rotate_pin - says when it leaves the SO PIN of an adopted token unchanged.
