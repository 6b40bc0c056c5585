---
- name: Check the collection's assumptions
  hosts: "{{ zlinux_hosts | default('all') }}"
  strategy: linear
  gather_facts: false
  become: true
  tasks:
    - name: Compare what the collection reads with what the host's tools say
      zlinux.crypto.assumptions_info:
        dest: "{{ zlinux_assumptions_dir | default('zlinux-assumptions') }}"
      register: zlinux_assumptions

    - name: Fail the hosts where an assumption does not hold
      ansible.builtin.fail:
        msg: Not every assumption holds here. Please attach {{ zlinux_assumptions.bundle }} to a bug report.
      when: "'differs' in zlinux_assumptions.checks | map(attribute='status')"
