---
variable: zlinux_liberty_servers
order: 20
template: zlinux-crypto.xml.j2
product: liberty
library: JSSE
key_store: true
consent: restart_application_servers
warm_up_seconds: 30
