---
- name: Install ethtool
  zlinux.crypto.packages:
    components: [ethtool]

- name: Tune the devices
  zlinux.crypto.qeth:
    devices: "{{ lookup('zlinux.crypto.resolved', 'qeth') }}"
  register: zlinux_qeth_result
