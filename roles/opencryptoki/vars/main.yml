---
__zlinux_opencryptoki: "{{ lookup('zlinux.crypto.resolved', 'opencryptoki') }}"
