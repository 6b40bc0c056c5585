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
        description: The instances by owner, each with any of C(registry), C(dbm) and C(databases).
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
