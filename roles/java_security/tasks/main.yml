---
- name: Read the certificates of the trusted hosts
  zlinux.crypto.pkcs11_certificate_info:
    certificates:
      - name: "{{ peer.certificate }}"
  delegate_to: "{{ peer.host }}"
  loop: "{{ lookup('zlinux.crypto.resolved', 'peers', state={'role': 'java_security'}) }}"
  loop_control:
    loop_var: peer
  register: __zlinux_peers

- name: Configure and check each JVM
  zlinux.crypto.tls_service:
    role: java_security
    peers: "{{ __zlinux_peers.results }}"
  register: zlinux_java_security_result
