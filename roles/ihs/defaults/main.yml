---
zlinux_ihs_sites: {}
zlinux_ihs_home: /opt/IBM/HTTPServer
zlinux_ihs_config: conf/httpd.conf
zlinux_ihs_unit: null
zlinux_ihs_signers: []
zlinux_ihs_fips: false
zlinux_ihs_preload: null
zlinux_ihs_symmetric_offload: null
zlinux_ihs_template: null
