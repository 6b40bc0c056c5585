---
# zlinux_cipher_policy is intermediate if unset. Set here, it would look to other roles as if the inventory had set it.
zlinux_cipher_legacy: false
zlinux_tls_protocols: null
zlinux_tls_groups: null
zlinux_cipher_offload: null
zlinux_cipher_path: null
