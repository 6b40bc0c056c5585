---
- name: Write the decks
  zlinux.crypto.steps:
    role: vse
  register: zlinux_vse_result
