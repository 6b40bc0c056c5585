---
argument_specs:
  main:
    short_description: Tune OSA and HiperSockets devices
    description:
      - Sets buffers, layer, MTU and offloads, and makes them persistent. M(zlinux.crypto.qeth) has the details.
      - They are stored in chzdev's rule, in the active NetworkManager profile, or else in
        C(40-zlinux-crypto-qeth-ID.rules). A profile in C(/run) mirrors another tool's set-up, and is not changed. A
        running device gets its routes back after a change.
    options:
      zlinux_qeth_devices:
        description:
          - The devices by interface, bus id or type, each with any of C(buffer_count), C(layer2), C(mtu),
            C(checksum_offload) and C(segmentation_offload).
          - A C(buffer_count) of V(auto) means 16, 32, 64 or 128, for a host with up to 512 MiB, 1 GiB, 2 GiB or more of
            memory.
        type: dict
        default: {}
      zlinux_allow:
        description: The disruptive actions that are allowed. By default V(restart_services).
        type: list
        elements: str
