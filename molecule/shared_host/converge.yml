---
- name: Give the hosts their pages
  hosts: all
  gather_facts: false
  become: true
  tasks:
    - name: Write a small page and a large one
      ansible.builtin.shell:
        cmd: mkdir -p /var/www/html && cd /var/www/html && echo small >small.txt && truncate -s 128M large.bin
        creates: /var/www/html/large.bin
