---
# The plays of each playbook that changes hosts. It sets __zlinux_playbook to its name.
# Every play is linear, whatever Ansible's default: otherwise the report is written before all hosts have a result.
- name: Check the inventory
  hosts: "{{ zlinux_hosts | default('all') }}"
  strategy: linear
  gather_facts: false
  tasks:
    # Not on the plays, because --list-tags would show their tags as they are written.
    - name: Keep a failure for the report
      tags: &tags ["{{ lookup('zlinux.crypto.rollout', 'tags') }}"]
      block:
        - name: Check the host's variables
          zlinux.crypto.rollout:
            phase: plan
          become: true  # a few runs read the host's journal or keys here
          register: __zlinux_plan
      rescue:
        - name: Record the failure
          ansible.builtin.import_tasks: ../tasks/record_failure.yml

- name: Find a canary
  hosts: "{{ zlinux_hosts | default('all') }}"
  strategy: linear
  serial: 1
  gather_facts: false
  vars:
    __zlinux_rescue_unreachable: true
  tasks:
    - name: Look for it among several hosts
      tags: *tags
      block:
        - name: Stop at the first host that answers
          tags: ["{{ lookup('zlinux.crypto.rollout', 'canary') }}"]
          ansible.builtin.meta: end_play
          when: not lookup('zlinux.crypto.rollout', 'needs_canary')

        - name: Check that the host answers
          tags: ["{{ lookup('zlinux.crypto.rollout', 'canary') }}"]
          zlinux.crypto.rollout:
            phase: reach
          failed_when: false

- name: Change the hosts
  hosts: "{{ zlinux_hosts | default('all') }}"
  strategy: linear
  serial: "{{ lookup('zlinux.crypto.rollout', 'batches') }}"
  gather_facts: false
  become: true
  vars:
    __zlinux_rescue_unreachable: true
  tasks:
    - name: Keep a failure for the report
      tags: *tags
      block:
        - name: Skip the remaining hosts after a failure
          ansible.builtin.meta: end_play
          when: lookup('zlinux.crypto.rollout', 'stopped')

        - name: Drain the host if it will change
          tags: ["{{ lookup('zlinux.crypto.rollout', 'before') }}"]
          ansible.builtin.include_tasks: ../tasks/drain.yml
          when: __zlinux_plan.before is truthy

        - name: Do the playbook's work
          ansible.builtin.import_tasks: ../tasks/{{ __zlinux_tasks | default('work') }}.yml
      rescue:
        - name: Record the failure
          ansible.builtin.import_tasks: ../tasks/record_failure.yml

    - name: Save the host's outcome, and roll it back if it failed
      tags: *tags
      zlinux.crypto.rollout:
        phase: finish
        has_after_hook: "{{ __zlinux_plan.after is truthy }}"
      register: zlinux_result

    - name: Keep a failure for the report
      tags: *tags
      block:
        - name: Run zlinux_after_host
          tags: ["{{ lookup('zlinux.crypto.rollout', 'after') }}"]
          ansible.builtin.include_tasks:
            file: "{{ __zlinux_plan.after }}"
            apply:
              become: false
          when: __zlinux_plan.after is truthy and zlinux_result.serves and zlinux_result.disturbed
      rescue:
        - name: Record that the hook failed
          zlinux.crypto.rollout:
            phase: hook_failed
          register: zlinux_result

- name: Report
  hosts: "{{ zlinux_hosts | default('all') }}"
  strategy: linear
  gather_facts: false
  tasks:
    - name: Report
      tags: *tags
      ansible.builtin.import_tasks: ../tasks/{{ __zlinux_closing | default('report') }}.yml
