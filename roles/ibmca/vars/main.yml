---
__zlinux_ibmca: "{{ lookup('zlinux.crypto.resolved', 'ibmca') }}"
