---
- name: Remove the retired key files, certificates and tokens
  zlinux.crypto.retirement:
    key_files: "{{ lookup('zlinux.crypto.resolved', 'retirement').key_files | default([]) }}"
    keep_days: "{{ lookup('zlinux.crypto.resolved', 'retirement').keep_days | default(omit) }}"
    remove_again: "{{ lookup('zlinux.crypto.resolved', 'retirement').remove_again | default([]) }}"
    erase: "{{ lookup('zlinux.crypto.resolved', 'retirement').erase | default([]) }}"
    certificates: "{{ lookup('zlinux.crypto.resolved', 'retirement').certificates | default([]) }}"
    tokens: "{{ lookup('zlinux.crypto.resolved', 'retirement').tokens | default([]) }}"
    kept_tokens: "{{ lookup('zlinux.crypto.resolved', 'retirement').kept_tokens | default([]) }}"
    readers: "{{ lookup('zlinux.crypto.resolved', 'retirement').readers | default([]) }}"
    exclude_ports: "{{ lookup('zlinux.crypto.resolved', 'retirement').exclude_ports | default([]) }}"
  register: zlinux_retirement_result
