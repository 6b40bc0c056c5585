---
argument_specs:
  main:
    short_description: Tune Db2 instances and their databases (preview)
    description:
      - This is a preview. It has been tested only against a stand-in for the product. That covers the role's changes
        and rollback, but not the product's syntax.
      - Sets registry variables, configuration parameters and buffer pools, and runs AUTOCONFIGURE. M(zlinux.crypto.db2)
        has the details.
    options:
      zlinux_db2_instances:
        description:
          - The instances by owner, each with any of C(registry), C(dbm) and C(databases).
          - Write a value as you would give it to Db2. For example, C(/mirror) matches
            C(/mirror/NODE0000/LOGSTREAM0000/), and V(AUTOMATIC) matches any number that Db2 has chosen. Paths and
            labels are case-sensitive. A value may contain spaces and semicolons, but no double quotes.
          - V(true) and V(false) become the words that the setting uses. V(NULL) in quotes clears a parameter, and an
            empty string clears a registry variable.
          - A pool's size without a unit counts pages of that pool's page size. Pinned pools may take 90% of memory, and
            only those of the declared databases are counted.
          - By default C(autoconfigure) only returns advice. Advice that is applied needs a restart, and advice that
            cannot be read is refused.
        type: dict
        default: {}
      zlinux_db2_kernel_limits:
        description:
          - Whether to raise the kernel's IPC limits to Db2's minimums. By default only those that the host's own sysctl
            files do not set.
        type: bool
      zlinux_allow:
        description: The disruptive actions that are allowed. By default V(restart_services).
        type: list
        elements: str
