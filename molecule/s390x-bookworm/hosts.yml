---
all:
  vars:
    zlinux_cipher_policy: intermediate
    # The probe stops when one counter has given its proof, and the tests ask for that of each.
    zlinux_verify_handshakes: 50
    zlinux_verify_seconds: 600
    zlinux_apache_sites:
      shop: {certificate: www, expect: hardware}
  hosts:
    old-ibmca:
      lab_image: bookworm-s390x+cca
      zlinux_apache_ibmca: true
      # The engine offers AES-GCM, which libica wrongly finds in the emulator's CPACF, and it crashes there.
      zlinux_cipher_policy: [TLS_CHACHA20_POLY1305_SHA256]
      zlinux_certificates:
        www: {key: rsa-2048, names: [shop.example.com]}
    old-token:
      lab_image: bookworm-s390x+accelerators
      zlinux_tokens:
        main: {type: ica, user_pin: Usr-7kQ2, so_pin: So+9xW4m}
      zlinux_certificates:
        www: {token: main, key: rsa-2048, names: [shop.example.com]}
