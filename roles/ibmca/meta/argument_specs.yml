---
argument_specs:
  main:
    short_description: Send OpenSSL's RSA to the cards through ibmca
    description:
      - Installs ibmca, tries a configuration that enables only what helps, and gives it to services or the system.
    options:
      zlinux_ibmca_services:
        description:
          - The systemd services that load it. A list of names, or a dictionary that gives each any of C(port), C(host)
            and C(user). For httpd, use C(zlinux_apache_ibmca).
        type: raw
      zlinux_ibmca_system_wide:
        description: Whether the system's C(openssl.cnf) loads it. Null leaves that file alone.
        type: bool
      zlinux_ibmca_interface:
        description: V(auto) is the provider where it is installed.
        type: str
        choices: [auto, provider, engine]
        default: auto
      zlinux_ibmca_algorithms:
        description: Any of V(RSA), V(DH) and V(EC). By default those that help on the machine.
        type: list
        elements: str
      zlinux_ibmca_confirm_seconds:
        description: How long the host waits for the SSH login that confirms a system-wide change.
        type: int
        default: 120
      zlinux_allow:
        description: The disruptions that are permitted. By default V(restart_services).
        type: list
        elements: str
