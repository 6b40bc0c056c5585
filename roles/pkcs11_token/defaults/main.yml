---
zlinux_tokens: {}
