---
zlinux_nginx_sites: {}
zlinux_nginx_interface: auto
zlinux_nginx_session_cache: true
zlinux_nginx_session_timeout: 300
zlinux_nginx_ibmca: false
zlinux_nginx_template: null
