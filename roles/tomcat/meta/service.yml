---
variable: zlinux_tomcat_servers
order: 25
product: tomcat
library: JSSE
key_store: true
consent: restart_application_servers
warm_up_seconds: 30
