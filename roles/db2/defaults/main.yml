---
zlinux_db2_instances: {}
zlinux_db2_kernel_limits: null
