---
argument_specs:
  main:
    short_description: Bring PAV and HyperPAV aliases online
    description:
      - Brings the aliases online now and at every boot. It never formats a volume or takes a base device offline.
    options:
      zlinux_dasd_aliases:
        description: Bus ids, or ranges such as V(0.0.71fa-0.0.71fd).
        type: raw
        default: []
