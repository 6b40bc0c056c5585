---
requires_ansible: ">=2.16.0"
plugin_routing:
  # The modules that change a host or need something from the controller, and have no action plugin of their own.
  modules:
    apache_info: &shared {action_plugin: zlinux.crypto.host_module}
    certificate_confirmation: *shared
    certificate_renewal: *shared
    dasd: *shared
    db2: *shared
    gskit_certificate: *shared
    gskit_keystore: *shared
    ibmca: *shared
    ipsec: *shared
    java_security: *shared
    journal_info: *shared
    monitor: *shared
    nginx_info: *shared
    opencryptoki: *shared
    pkcs11_certificate: *shared
    pkcs11_certificate_info: *shared
    pkcs11_pin: *shared
    pkcs11_token: *shared
    pkcs11_token_backup: *shared
    pkcs11_token_restore: *shared
    qeth: *shared
    rollback: *shared
    service_config: *shared
    vse: *shared
    websphere: *shared
    zcrypt: *shared
