---
all:
  hosts:
    gateway:
      lab_image: debian13-stack
  vars:
    work: "{{ lookup('ansible.builtin.env', 'LAB_WORK') }}"
    zlinux_opencryptoki_members: [admin]
    zlinux_opencryptoki_statistics: true
    zlinux_tokens:
      main: {type: soft, label: Gateway keys, user_pin: Usr-7kQ2, so_pin: So+9xW4m}
    zlinux_certificates:
      portal:
        token: main
        names: [portal.example.com]
        import_key: "{{ work }}/portal.p12"
        import_password: p12-secret
      partners: {token: main, key: ec-p256, names: [partners.example.com]}
      files: {key: rsa-2048, names: [files.example.com, 127.0.0.1]}
    zlinux_cipher_policy: fips
    zlinux_apache_sites:
      portal: {certificate: portal, proxy: "http://127.0.0.1:9080", expect: token}
      partners:
        certificate: partners
        client_auth: required
        client_ca: "{{ work }}/ca.pem"
        proxy: https://localhost:9443/
        proxy_ca: "{{ work }}/ca.pem"
        expect: token
      files: {certificate: files, address: 127.0.0.1, port: 8443, document_root: /srv/my files, transfer: /large.bin}
