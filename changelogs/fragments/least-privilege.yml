---
security_fixes:
  - >-
    A host receives only the secrets that its own steps use. ``site`` sent every host ``zlinux_acme_eab_key``,
    ``zlinux_backup_password`` and the previous PINs, and ``rollback`` and ``backup_token`` sent the SO PIN. The backup
    password now stays on the controller, which gives a host the keys of one archive.
  - >-
    The account of a service can no longer alter or delete the tokens whose group the collection added it to. ``site``
    gives it a read-only ACL entry, also on hosts that an earlier release set up, and ``verify`` reports
    ``token-writable`` until then. Other members of the group keep their rights.
minor_changes:
  - verify - the warning ``pin-guessable`` reports a token whose user PIN or SO PIN is short, a word or a pattern.
bugfixes:
  - >-
    issuance - a host that answers another host's http-01 challenge does so under its own ``zlinux_allow`` and settings.
    Its lease is released, its pending changes stay recorded, and the challenge is not its last run for ``rollback``.
  - >-
    monitor - there is no sample for a token, card, master key or endpoint that could not be read. The new alerts
    ``ZlinuxTokenUnreadable`` and ``ZlinuxPartUnreadable`` report those instead. Load ``alerts.yml`` again.
