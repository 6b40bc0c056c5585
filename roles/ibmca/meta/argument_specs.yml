---
argument_specs:
  main:
    short_description: Send OpenSSL's RSA to the cards through ibmca
    description:
      - Installs ibmca, tests a configuration with only the algorithms that benefit, and enables it for chosen services
        or system-wide.
    options:
      zlinux_ibmca_services:
        description:
          - The systemd services that load ibmca. Give a list of names, or a dictionary with any of C(port), C(host) and
            C(user) for each name. For httpd and nginx, use C(zlinux_apache_ibmca) and C(zlinux_nginx_ibmca).
        type: raw
      zlinux_ibmca_system_wide:
        description: Whether the system's C(openssl.cnf) loads ibmca. Null leaves that file unchanged.
        type: bool
      zlinux_ibmca_interface:
        description:
          - How OpenSSL loads ibmca. V(auto) uses what the system already loads, and otherwise the provider if it is
            installed.
        type: str
        choices: [auto, provider, engine]
        default: auto
      zlinux_ibmca_algorithms:
        description:
          - The algorithms that ibmca handles, from V(RSA), V(DH) and V(EC). By default those that benefit on this
            machine.
        type: list
        elements: str
      zlinux_ibmca_confirm_seconds:
        description: Seconds that the host waits for the SSH login that confirms a system-wide change.
        type: int
        default: 120
      zlinux_allow:
        description: The disruptive actions that are allowed. By default V(restart_services).
        type: list
        elements: str
