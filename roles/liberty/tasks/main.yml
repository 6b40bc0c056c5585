---
- name: Read the certificates of the trusted hosts
  zlinux.crypto.pkcs11_certificate_info:
    certificates:
      - name: "{{ peer.certificate }}"
  delegate_to: "{{ peer.host }}"
  loop: "{{ lookup('zlinux.crypto.resolved', 'peers', state={'role': 'liberty'}) }}"
  loop_control:
    loop_var: peer
  register: __zlinux_peers

- name: Configure each server and check it with handshakes
  zlinux.crypto.tls_service:
    role: liberty
    peers: "{{ __zlinux_peers.results }}"
  register: zlinux_liberty_result
