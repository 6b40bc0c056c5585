---
zlinux_cipher_policy: null
zlinux_cipher_legacy: false
zlinux_tls_protocols: null
zlinux_tls_groups: null
zlinux_cipher_offload: null
zlinux_cipher_path: null
