---
variable: zlinux_ihs_sites
order: 60
template: ssl.conf.j2
library: GSKit
key_store: true
