---
- name: Install what Db2 needs
  zlinux.crypto.packages:
    components: [db2]

- name: Tune each instance
  zlinux.crypto.db2:
    instance: "{{ instance.name }}"
    registry: "{{ instance.registry }}"
    dbm: "{{ instance.dbm }}"
    databases: "{{ instance.databases }}"
    kernel_limits: "{{ omit if zlinux_db2_kernel_limits is none else zlinux_db2_kernel_limits }}"
  loop: "{{ lookup('zlinux.crypto.resolved', 'db2') }}"
  loop_control:
    loop_var: instance
    label: "{{ instance.name }}"
  register: zlinux_db2_result
