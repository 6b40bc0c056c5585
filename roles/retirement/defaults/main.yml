---
zlinux_discover_exclude_ports: []
