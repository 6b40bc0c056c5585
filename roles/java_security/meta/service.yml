---
variable: zlinux_java_services
order: 10
product: java
library: JSSE
key_store: true
secrets: [password]  # of a trust store
