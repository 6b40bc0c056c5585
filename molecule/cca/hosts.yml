---
all:
  vars:
    lab_image: forky-stack+cca
    lab_products: [sh cca/install.sh, sh cca/claim_ibm_z.sh]
    zlinux_canary_size: 0
    # Its packages exist only on IBM Z.
    zlinux_zcrypt_enabled: false
    zlinux_master_key_group: shops
    zlinux_certificates:
      rsa: {token: main, key: rsa-2048, names: [rsa.example.com]}
      ec: {token: main, key: ec-p256, names: [ec.example.com]}
    zlinux_apache_sites:
      rsa: {certificate: rsa, expect: hardware}
      ec: {certificate: ec, port: 8443, expect: hardware}
  hosts:
    cca-pinned:
      zlinux_tokens:
        main:
          type: cca
          user_pin: Usr-7kQ2
          so_pin: So+9xW4m
          # Not the card that the library takes by default.
          apqns: ["0b.0005"]
          master_keys: {sym: "0xf7fed992da6869fe", aes: "0x72b3e94e69fdb549", apka: "0x05894588443c56da"}
    cca-any:
      zlinux_apache_interface: provider
      zlinux_tokens:
        main: {type: cca, user_pin: Usr-7kQ2, so_pin: So+9xW4m, apqns: [any]}
