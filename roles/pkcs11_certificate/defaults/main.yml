---
zlinux_certificates: {}
zlinux_request_dir: zlinux-requests
