---
zlinux_opencryptoki_members: []
zlinux_opencryptoki_slots: []
zlinux_opencryptoki_statistics: null
