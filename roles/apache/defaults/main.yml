---
zlinux_apache_sites: {}
zlinux_apache_interface: auto
zlinux_apache_session_cache: true
zlinux_apache_session_timeout: 300
zlinux_apache_ibmca: false
zlinux_apache_template: null
