---
__zlinux_httpd: "{{ __zlinux_apache_state.httpd }}"

__zlinux_apache_files:
  - path: "{{ __zlinux_httpd.config }}"
    content: "{{ lookup('ansible.builtin.template', 'httpd.conf.j2') }}"
    mode: "0644"

__zlinux_apache_openssl_files:
  - path: "{{ __zlinux_apache.openssl_config }}"
    content: >-
      {{ lookup('ansible.builtin.template', 'openssl.cnf.j2') if __zlinux_apache.token
         else __zlinux_apache.ibmca_config }}
    mode: "0644"
  - path: /etc/systemd/system/{{ __zlinux_httpd.unit }}.d/zlinux-crypto.conf
    content: "{{ lookup('ansible.builtin.template', 'unit.conf.j2') }}"
    mode: "0644"
