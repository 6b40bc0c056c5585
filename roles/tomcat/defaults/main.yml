---
zlinux_tomcat_servers: {}
