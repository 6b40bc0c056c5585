---
variable: zlinux_java_services
order: 10
library: JSSE
key_store: true
secrets: [password]  # of a trust store
