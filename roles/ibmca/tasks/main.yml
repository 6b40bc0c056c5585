---
- name: Install ibmca
  zlinux.crypto.packages:
    components: "{{ lookup('zlinux.crypto.resolved', 'ibmca_components') }}"

- name: Test and enable ibmca
  zlinux.crypto.ibmca:
    interface: "{{ __zlinux_ibmca.interface | default(omit) }}"
    algorithms: "{{ __zlinux_ibmca.algorithms | default(omit) }}"
    services: "{{ __zlinux_ibmca.services | default(omit) }}"
    system_wide: "{{ __zlinux_ibmca.system_wide | default(omit) }}"
    confirm_seconds: "{{ __zlinux_ibmca.confirm_seconds | default(omit) }}"
  register: zlinux_ibmca_result
