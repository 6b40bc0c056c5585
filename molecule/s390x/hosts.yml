---
all:
  hosts:
    z-ibmca:
      lab_image: forky-s390x+mixed
      zlinux_zcrypt_cards: {"0a": offline}
      zlinux_apache_ibmca: true
      # The probe stops when one counter has given its proof, and the tests ask for that of each.
      zlinux_verify_handshakes: 50
      zlinux_verify_seconds: 600
      zlinux_certificates:
        www: {key: rsa-2048, names: [shop.example.com]}
      zlinux_apache_sites:
        shop: {certificate: www, expect: hardware}
