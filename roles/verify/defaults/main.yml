---
zlinux_endpoints: {}
zlinux_verify_handshakes: 20
zlinux_verify_seconds: 20
zlinux_verify_fail_on_error: true
zlinux_report_dir: zlinux-report
