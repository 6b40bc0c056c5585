---
all:
  hosts:
    z-token:
      lab_image: forky-s390x+cca
      zlinux_zcrypt_device_group: zcrypt
      zlinux_tokens:
        main: {type: ica, user_pin: Usr-7kQ2, so_pin: So+9xW4m}
      # The probe stops when one counter has given its proof, and the tests ask for that of each.
      zlinux_verify_handshakes: 50
      zlinux_verify_seconds: 600
      zlinux_certificates:
        www: {token: main, key: rsa-2048, names: [shop.example.com]}
      zlinux_apache_sites:
        shop: {certificate: www, expect: hardware}
