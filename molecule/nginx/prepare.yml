---
- name: Prepare
  hosts: nginx-busy
  gather_facts: false
  become: true
  tasks:
    - name: Make the key of someone else's site
      ansible.builtin.command:
        cmd: openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=theirs -keyout theirs.key -out theirs.crt
        chdir: /etc/nginx
        creates: theirs.crt

    - name: Write that site, and an application
      ansible.builtin.copy:
        dest: /etc/nginx/sites-enabled/theirs
        mode: "0644"
        content: |
          server {
              listen 443 ssl;
              ssl_certificate theirs.crt;
              ssl_certificate_key theirs.key;
              location / { include proxy_params; return 200 "theirs"; }
          }
          server { listen 8080; return 200 "$http_host $http_x_forwarded_proto"; }
