---
requires_ansible: ">=2.16.0"
plugin_routing:
  # Those that change a host, need a description, or are called by the playbooks, and have no action of their own.
  modules:
    acme_orders: &shared {action_plugin: zlinux.crypto.host_module}
    apache_info: *shared
    certificate_confirmation: *shared
    cipher_suites_info: *shared
    dasd: *shared
    db2: *shared
    gskit_certificate: *shared
    gskit_keystore: *shared
    ipsec: *shared
    java_security: *shared
    managed_info: *shared
    monitor: *shared
    nginx_info: *shared
    opencryptoki: *shared
    packages: *shared
    pkcs11_certificate: *shared
    pkcs11_certificate_info: *shared
    pkcs11_pin: *shared
    pkcs11_token: *shared
    qeth: *shared
    retirement: *shared
    service_config: *shared
    stolen_key: *shared
    vse: *shared
    websphere: *shared
    zcrypt: *shared
