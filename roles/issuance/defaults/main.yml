---
zlinux_acme_challenge: http-01
zlinux_acme_http_port: 80
zlinux_acme_seconds: 120
zlinux_acme_account_key: zlinux-acme-account.pem
