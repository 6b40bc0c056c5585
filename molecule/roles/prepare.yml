---
- name: Prepare
  hosts: all
  gather_facts: false
  become: true
  tasks:
    - name: Make a CA and the certificates that it issued
      ansible.builtin.command:
        argv: [python, -m, lab.issued_files, "{{ work }}"]
      delegate_to: localhost
      become: false
      changed_when: true

    - name: Give the host the application server's and a client's files
      ansible.builtin.copy:
        src: "{{ work }}/for-host/"
        dest: /srv/my files/
        mode: "0644"
        directory_mode: "0755"

    - name: Start a plain and a TLS application server
      ansible.builtin.command:
        cmd: systemd-run --working-directory="/srv/my files" {{ item }}
      loop:
        - python3 -m http.server --bind 127.0.0.1 9080
        - openssl s_server -WWW -accept 9443 -cert backend.pem
      changed_when: true
