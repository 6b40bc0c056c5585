---
variable: zlinux_apache_sites
order: 40
program: httpd
template: httpd.conf.j2
shares_port: true
reloads: true
# httpd's ports are open when its start command returns, so waiting longer would only lengthen an outage.
start_seconds: 15
# `config` is our one file, in a folder that the stock configuration includes last. `command` takes httpd's own
# arguments, with `blank` between the words of a directive. `mpm` is what a fresh installation runs.
platforms:
  debian:
    packages: [apache2]
    unit: apache2.service
    user: www-data
    config: /etc/apache2/sites-enabled/zlinux-crypto.conf
    error_log: /var/log/apache2/error.log
    command: apache2ctl
    # Its variables replace the unit's.
    variable_files: [/etc/apache2/envvars]
    blank: " "
    module_folders: [/usr/lib/apache2/modules]
    mpm: event
  redhat:
    packages: [httpd, mod_ssl]
    # The stock ssl.conf names a certificate that this unit makes. Until then `httpd -t` fails.
    after_install: [httpd-init.service]
    # mod_ssl's default host on port 443. While it is unused, our file is `config_before`, which sorts ahead of it.
    stock_host:
      file: /etc/httpd/conf.d/ssl.conf
      certificate: /etc/pki/tls/certs/localhost.crt
      logging: TransferLog logs/ssl_access_log
      log: /var/log/httpd/ssl_access_log
      config_before: /etc/httpd/conf.d/ssl-zlinux-crypto.conf
    unit: httpd.service
    user: apache
    config: /etc/httpd/conf.d/zlinux-crypto.conf
    error_log: /var/log/httpd/error_log
    command: httpd
    blank: " "
    module_folders: [/usr/lib64/httpd/modules]
    mpm: event
  suse:
    packages: [apache2]
    unit: apache2.service
    user: wwwrun
    config: /etc/apache2/vhosts.d/zlinux-crypto.conf
    error_log: /var/log/apache2/error_log
    command: start_apache2
    # start_apache2 splits its arguments at blanks. A form feed is a blank to httpd, and not to the shell.
    blank: "\f"
    # mod_ssl is always loaded, and this flag switches its port on.
    ssl_flag: SSL
    module_folders: [/usr/lib64/apache2, /usr/lib64/apache2-worker, /usr/lib64/apache2-event,
                     /usr/lib64/apache2-prefork]
    mpm: prefork
selinux:
  port_types: [http_port_t, http_cache_port_t]
  # Without these they would be etc_t, which nearly every confined service may read.
  folders:
    /etc/zlinux-crypto/apache: httpd_config_t
    /etc/zlinux-crypto/certificates: cert_t
  booleans: {opencryptoki: httpd_use_opencryptoki, relay: httpd_can_network_relay, connect: httpd_can_network_connect}
  backends: ^\s*ProxyPass +\S+ +"?(https?://[^"\s]+)
