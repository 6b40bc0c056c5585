---
security_fixes:
  - >-
    A host receives only the secrets that its own steps use. ``site`` sent every host ``zlinux_acme_eab_key``,
    ``zlinux_backup_password`` and the previous PINs, and ``rollback`` and ``backup_token`` sent the SO PIN. The backup
    password now stays on the controller, which gives a host the keys of one archive.
bugfixes:
  - >-
    issuance - a host that answers another host's http-01 challenge does so under its own ``zlinux_allow`` and settings.
    Its lease is released, its pending changes stay recorded, and the challenge is not its last run for ``rollback``.
  - >-
    monitor - there is no sample for a token, card, master key or endpoint that could not be read. The new alerts
    ``ZlinuxTokenUnreadable`` and ``ZlinuxPartUnreadable`` report those instead. Load ``alerts.yml`` again.
