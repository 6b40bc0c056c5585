---
zlinux_ibmca_services: null
zlinux_ibmca_system_wide: null
zlinux_ibmca_interface: auto
zlinux_ibmca_algorithms: null
zlinux_ibmca_confirm_seconds: 120
