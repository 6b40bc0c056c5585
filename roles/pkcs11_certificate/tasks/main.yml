---
- name: Install OpenSSL
  zlinux.crypto.packages:
    components: [openssl]

- name: Provide the keys and certificates
  zlinux.crypto.pkcs11_certificate:
    certificates: "{{ lookup('zlinux.crypto.resolved', 'certificates') }}"
    request_dir: "{{ zlinux_request_dir }}"
  register: zlinux_pkcs11_certificate_result
