---
argument_specs:
  main:
    short_description: Prove where each endpoint's private-key operation runs
    description:
      - Probes the sites of the collection's services and O(zlinux_endpoints), and saves the host's result on the
        controller. It changes nothing on the host and logs in to no token.
      - It sets C(zlinux_result), with the host's C(status) and C(findings).
    options:
      zlinux_endpoints:
        description:
          - Further endpoints by name, each with any of C(host), C(port), C(server_name), C(certificate),
            C(client_certificate), C(client_key), C(expect) and C(transfer).
        type: dict
        default: {}
      zlinux_verify_handshakes:
        description: Full handshakes for each endpoint, from 14 to 2000.
        type: int
        default: 20
      zlinux_verify_expiry_days:
        description: Warn of a certificate with fewer days left than this.
        type: int
        default: 30
      zlinux_verify_fail_on_error:
        description: Whether the role fails on a finding of severity V(error).
        type: bool
        default: true
      zlinux_report_dir:
        description: The report's folder on the controller.
        type: path
        default: zlinux-report
