---
all:
  vars:
    zlinux_tokens:
      main: {type: "{{ token_type }}", user_pin: "0x7K+q2m", so_pin: So+9xW4m}
    zlinux_certificates:
      www: {token: main, key: "{{ key }}", names: [shop.example.com]}
    zlinux_cipher_policy: intermediate
    zlinux_apache_sites:
      shop: {certificate: www, expect: token}
  hosts:
    soft-ec: {lab_image: debian13, token_type: soft, key: ec-p384}
    softhsm-rsa: {lab_image: debian13, token_type: softhsm, key: rsa-3072}
    old-soft-rsa: {lab_image: debian12, token_type: soft, key: rsa-2048}
