---
__zlinux_zcrypt: "{{ lookup('zlinux.crypto.resolved', 'zcrypt') }}"
