---
# Every host of the batch finishes one of these before any starts the next. Each registers __zlinux_done anew.
- name: Go on with the services that trust other hosts, and may have to answer the CA
  ansible.builtin.include_role: &after_peers
    name: zlinux.crypto.java_security
    tasks_from: after_peers
  when: __zlinux_done.rest.waits_for == 'peers' and 'issuance' in __zlinux_done.rest.parts

- name: Ask the CA, and go on with its certificates
  ansible.builtin.include_role:
    name: zlinux.crypto.issuance
    rolespec_validate: false  # done for all hosts before the first was touched
  vars:
    __zlinux_work: "{{ __zlinux_done.rest }}"
  when: __zlinux_done.rest.waits_for | default('') == 'ca'

- name: Go on with the services that trust other hosts
  ansible.builtin.include_role: *after_peers
  when: __zlinux_done.rest.waits_for | default('') == 'peers'

- name: Verify the hosts whose probes reach other hosts
  ansible.builtin.include_tasks: ../tasks/after_batch.yml
  when: __zlinux_done.rest.waits_for | default('') == 'batch'
