---
variable: zlinux_websphere_servers
order: 30
product: websphere
library: JSSE
key_store: true
consent: restart_application_servers
warm_up_seconds: 30
secrets: [admin_password]
