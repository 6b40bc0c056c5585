---
- name: Install httpd
  zlinux.crypto.packages:
    components: "{{ lookup('zlinux.crypto.resolved', 'apache_components') }}"

- name: Read the state of httpd and its certificates
  zlinux.crypto.apache_info:
    certificates: "{{ lookup('zlinux.crypto.resolved', 'apache_certificates') }}"
    ibmca: "{{ lookup('zlinux.crypto.resolved', 'apache_ibmca') or omit }}"
  register: __zlinux_apache_state

# A fact, because a variable would be worked out again at each of its uses.
- name: Plan the sites
  ansible.builtin.set_fact:
    __zlinux_apache: "{{ lookup('zlinux.crypto.resolved', 'apache_plan', state=__zlinux_apache_state) }}"

- name: Change httpd and prove it by handshakes
  zlinux.crypto.service_config:
    unit: "{{ __zlinux_httpd.unit }}"
    user: "{{ __zlinux_httpd.user }}"
    files: >-
      {{ __zlinux_apache.files + __zlinux_apache_files
         + (__zlinux_apache_openssl_files if __zlinux_apache.route else []) }}
    validate: "{{ __zlinux_httpd.validate }}"
    endpoints: "{{ __zlinux_apache.endpoints }}"
    tokens: "{{ lookup('zlinux.crypto.resolved', 'apache_tokens', state=__zlinux_apache) }}"
    interface: "{{ __zlinux_apache.route or omit }}"
    libica: "{{ __zlinux_apache.ibmca_config is truthy }}"
    needs: "{{ __zlinux_apache.needs }}"
    log: "{{ __zlinux_httpd.error_log }}"
