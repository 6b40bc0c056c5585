---
# What zlinux.crypto.site leaves on a web host, from builtin modules, as the other side of each speedup.
# It has none of the safeguards, and no task that the end state does not need.
- name: Serve TLS with a key in the soft token
  hosts: all
  gather_facts: false
  become: true
  vars:
    library: /usr/lib/{{ multiarch }}/pkcs11/libopencryptoki.so
    login: --module {{ library }} --token-label main --login --pin env:USER_PIN
    key: pkcs11:token=main;object=www;type=private
    protocols: {intermediate: +TLSv1.2 +TLSv1.3, modern: +TLSv1.3}
  tasks:
    - name: Install the packages
      ansible.builtin.apt:
        name: [apache2, libengine-pkcs11-openssl, opencryptoki, opensc, openssl]

    - name: Let httpd use the token
      ansible.builtin.user:
        name: www-data
        groups: [pkcs11]
        append: true
      notify: Restart httpd

    - name: Run pkcsslotd
      ansible.builtin.systemd_service:
        name: pkcsslotd
        state: started
        enabled: true

    - name: Set up the token
      ansible.builtin.shell:
        cmd: |
          set -eo pipefail
          printf '%s\n' 87654321 main | pkcsconf -c 3 -I
          printf '%s\n' 87654321 "$SO_PIN" "$SO_PIN" | pkcsconf -c 3 -P
          printf '%s\n' "$SO_PIN" "$USER_PIN" "$USER_PIN" | pkcsconf -c 3 -u
        executable: /bin/bash
        creates: /var/lib/opencryptoki/swtok/MK_USER
      environment:
        SO_PIN: "{{ so_pin }}"
        USER_PIN: "{{ user_pin }}"

    - name: Tell OpenSSL of the token
      ansible.builtin.copy:
        dest: /etc/apache2/openssl.cnf
        mode: "0600"
        content: |
          openssl_conf = init
          [init]
          engines = engines
          [engines]
          pkcs11 = pkcs11
          [pkcs11]
          MODULE_PATH = {{ library }}
          PIN = {{ user_pin }}
      notify: Restart httpd

    - name: Make the key and its certificate
      ansible.builtin.shell:
        cmd: |
          set -e
          pkcs11-tool {{ login }} --keypairgen --key-type rsa:2048 --label www --id 01 --sensitive --private
          openssl req -x509 -engine pkcs11 -keyform engine -key '{{ key }}' -days 365 -subj /CN=shop.example.com \
            -addext subjectAltName=DNS:shop.example.com -out /etc/apache2/www.crt
          pkcs11-tool {{ login }} --write-object /etc/apache2/www.crt --type cert --label www --id 01
        creates: /etc/apache2/www.crt
      environment:
        USER_PIN: "{{ user_pin }}"
        OPENSSL_CONF: /etc/apache2/openssl.cnf
      notify: Restart httpd

    - name: Give httpd that OpenSSL configuration
      ansible.builtin.lineinfile:
        path: /etc/apache2/envvars
        line: export OPENSSL_CONF=/etc/apache2/openssl.cnf
      notify: Restart httpd

    - name: Load mod_ssl
      ansible.builtin.command:
        cmd: a2enmod ssl
        creates: /etc/apache2/mods-enabled/ssl.load
      notify: Restart httpd

    - name: Write the site
      ansible.builtin.copy:
        dest: /etc/apache2/sites-enabled/shop.conf
        mode: "0644"
        content: |
          <VirtualHost *:443>
              ServerName shop.example.com
              SSLEngine on
              SSLCertificateFile /etc/apache2/www.crt
              SSLCertificateKeyFile "{{ key }}"
              SSLProtocol -all {{ protocols[zlinux_cipher_policy] }}
              SSLCipherSuite ECDHE+AESGCM:ECDHE+CHACHA20
              SSLHonorCipherOrder on
              SSLSessionTickets off
          </VirtualHost>
      notify: Restart httpd

    - name: Run httpd
      ansible.builtin.systemd_service:
        name: apache2
        state: started
        enabled: true

  handlers:
    - name: Restart httpd
      ansible.builtin.systemd_service:
        name: apache2
        state: restarted
