---
argument_specs:
  main:
    short_description: Tune OSA and HiperSockets devices
    description:
      - Sets buffers, layer, MTU and offloads, and makes them persistent. M(zlinux.crypto.qeth) has the details.
    options:
      zlinux_qeth_devices:
        description:
          - The devices by interface, bus id or type, each with any of C(buffer_count), C(layer2), C(mtu),
            C(checksum_offload) and C(segmentation_offload).
        type: dict
        default: {}
      zlinux_allow:
        description: The disruptive actions that are allowed. By default V(restart_services).
        type: list
        elements: str
