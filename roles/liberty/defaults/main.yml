---
zlinux_liberty_servers: {}
zlinux_liberty_template: null
