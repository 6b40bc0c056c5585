---
variable: zlinux_nginx_sites
order: 50
program: nginx
template: nginx.conf.j2
shares_port: true
reloads: true
sites_like: apache
# `nginx -t` loads every key, and nginx does not initialise an engine by itself.
check_logs_in: true
engine_init: 1
# Our one file goes to the first of the `folders` that the http block includes.
platforms:
  debian: &debian
    packages: [nginx]
    unit: nginx.service
    user: www-data
    command: /usr/sbin/nginx
    main: /etc/nginx/nginx.conf
    folders: [/etc/nginx/sites-enabled, /etc/nginx/conf.d]
    error_log: /var/log/nginx/error.log
  redhat:
    <<: *debian
    user: nginx
    folders: [/etc/nginx/conf.d]
  suse:
    <<: *debian
    user: nginx
    folders: [/etc/nginx/vhosts.d, /etc/nginx/conf.d]
# The policy confines nginx as it does httpd.
selinux:
  port_types: [http_port_t, http_cache_port_t]
  folders:
    /etc/zlinux-crypto/nginx: httpd_config_t
    /etc/zlinux-crypto/certificates: cert_t
  booleans: {opencryptoki: httpd_use_opencryptoki, relay: httpd_can_network_relay, connect: httpd_can_network_connect}
  backends: ^\s*proxy_pass +"?(https?://[^";\s$]+)
