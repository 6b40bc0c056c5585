---
- name: Read the certificates of the trusted hosts
  zlinux.crypto.pkcs11_certificate_info:
    certificates:
      - name: "{{ peer.certificate }}"
  delegate_to: "{{ peer.host }}"
  loop: "{{ lookup('zlinux.crypto.resolved', 'peers', parts=__zlinux_parts) }}"
  loop_control:
    loop_var: peer
  register: __zlinux_peers
