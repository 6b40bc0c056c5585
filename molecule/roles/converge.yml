---
- name: Run opencryptoki alone
  hosts: all
  gather_facts: false
  become: true
  roles: [zlinux.crypto.opencryptoki]

- name: Run pkcs11_token alone
  hosts: all
  gather_facts: false
  become: true
  roles: [zlinux.crypto.pkcs11_token]

- name: Run pkcs11_certificate alone
  hosts: all
  gather_facts: false
  become: true
  roles: [zlinux.crypto.pkcs11_certificate]

- name: Run cipher_suites alone, and use its result
  hosts: all
  gather_facts: false
  become: true
  roles: [zlinux.crypto.cipher_suites]
  tasks:
    - name: Read the host's suites
      zlinux.crypto.cipher_suites_info:
      register: on_host

    - name: Write the Java suites that the host's OpenSSL has too
      ansible.builtin.copy:
        content: >-
          {{ zlinux_cipher_suites.ibm_jsse.suites | map('zlinux.crypto.cipher_suite_name', 'openssl')
             | select('in', on_host.openssl_suites) | join(':') }}
        dest: /srv/suites
        mode: "0644"

- name: Run apache alone
  hosts: all
  gather_facts: false
  become: true
  roles: [zlinux.crypto.apache]

- name: Run verify alone
  hosts: all
  gather_facts: false
  become: true
  roles:
    - role: zlinux.crypto.verify
      when: not ansible_check_mode
