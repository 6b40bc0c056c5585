---
all:
  hosts:
    ihs-web:
      lab_image: debian13-java
      lab_products: [ihs 9.0.5.16, websphere 8.5.5.24]
      zlinux_allow: [restart_services, restart_application_servers]
      zlinux_cipher_policy: intermediate
      zlinux_tokens:
        main: {type: soft, label: IBM ICA tok, user_pin: Usr-7kQ2, so_pin: So+9xW4m}
      zlinux_certificates:
        www: {token: main, key: rsa-2048, names: [www.example.com], subject: {O: "Bank, Ltd"}, tool: gskit}
        app: {token: main, key: rsa-2048, names: [app.example.com]}
      zlinux_ihs_sites:
        www: {certificate: www, expect: token}
        partners: {certificate: app, port: 8443, document_root: /opt/IBM/HTTPServer/htdocs, expect: token}
      zlinux_websphere_servers:
        trade:
          profile: /opt/IBM/WebSphere/AppServer/profiles/AppSrv01
          port: 9444
          certificate: app
          expect: token
          initial_heap_mb: 64
          maximum_heap_mb: 128
          default_key_size: 4096
          thread_pools: {WebContainer: {minimum: 20, maximum: 80}}
          jvm_properties: {trade.motto: "it's \"$(safe)\" [ü]"}
