---
ansible_pipelining: true # keeps PINs out of temporary files

zlinux_cipher_policy: intermediate
zlinux_apache_sites:
  www:
    port: 443
    certificate: www
    expect: hardware

# The driver is always loaded, now and at boot. These settings are optional:
# zlinux_zcrypt_cards: {"00": online, "0a": offline}
# zlinux_zcrypt_device_group: zcrypt
