---
zlinux_key_file_days: 30
zlinux_erase_key_files: []
zlinux_remove_key_files_again: []
zlinux_discover_exclude_ports: []
