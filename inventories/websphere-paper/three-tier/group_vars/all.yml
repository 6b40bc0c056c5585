---
ansible_pipelining: true
zlinux_allow: [restart_services, restart_application_servers, restart_databases, bounce_interfaces]
zlinux_qeth_devices:
  all: {buffer_count: 128}
  hipersockets: {mtu: 8192}
# On other platforms than IBM Z, use soft and token.
token_type: ica
expected_place: hardware
