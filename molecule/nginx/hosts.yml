---
all:
  vars:
    zlinux_canary_size: 0
    zlinux_tokens:
      main: {type: soft, user_pin: "a\"$b\\ #'", so_pin: So+9xW4m}
  hosts:
    nginx-bare:
      lab_image: debian13
      zlinux_certificates:
        www: {token: main, key: rsa-2048, label: 'key "$1"; {x}', names: [shop.example.com]}
      zlinux_nginx_sites:
        shop: {certificate: www, expect: token, document_root: /var/www/html}
    nginx-busy:
      lab_image: debian13-nginx
      zlinux_nginx_interface: provider
      zlinux_certificates:
        www: {token: main, key: ec-p256, names: [shop.example.com]}
        plain: {key: ec-p256, names: [plain.example.com]}
      zlinux_nginx_sites:
        shop: {certificate: www, expect: token, proxy: "http://127.0.0.1:8080"}
        plain: {certificate: plain, port: 8443, address: 127.0.0.1}
