---
variable: zlinux_ihs_sites
order: 60
template: ssl.conf.j2
shares_port: true
product: ihs
library: GSKit
key_store: true
logged_errors:
  SSL0104E: ihs-key-database
  SSL0153E: ihs-token-not-found
  SSL0154E: ihs-token-not-found
  SSL0155E: ihs-pin-refused
  SSL0222W: ihs-no-shared-suite
  SSL0223E: ihs-certificate-missing
  SSL0227E: ihs-certificate-missing
  SSL0600E: ihs-session-cache
  SSL0603E: ihs-session-cache
