---
- name: Install openCryptoki, configure the slots and run pkcsslotd
  zlinux.crypto.steps:
    role: opencryptoki
  register: zlinux_opencryptoki_result
