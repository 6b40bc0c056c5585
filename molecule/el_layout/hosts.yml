---
all:
  hosts:
    el.example.com:
      lab_image: el-layout
      zlinux_tokens:
        main: {type: soft, user_pin: Usr-7kQ2, so_pin: So+9xW4m}
      zlinux_certificates:
        www: {token: main, key: rsa-2048, names: [el.example.com]}
      zlinux_apache_sites:
        shop: {certificate: www, expect: token}
