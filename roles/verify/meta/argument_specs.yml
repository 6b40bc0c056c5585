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
        description: Additional endpoints by name. The entry point C(endpoint) lists their settings.
        type: dict
        default: {}
      zlinux_verify_handshakes:
        description:
          - The number of full handshakes for each server process and key type, from 14 to 2000.
          - If other traffic makes the result unclear, the probe makes up to twenty times as many, and at most 2000.
        type: int
        default: 20
      zlinux_verify_seconds:
        description:
          - The time limit for each endpoint, in seconds. The verdict is then based on the handshakes made so far.
          - While no other traffic moves the counter, a slow host gets up to ten times as long.
        type: int
        default: 20
        version_added: 1.1.0
      zlinux_verify_expiry_days:
        description:
          - Warn if a certificate expires within this many days.
          - If not set, a certificate from an ACME CA is reported from the renewal time that the CA suggests. Others are
            reported when 30 days or a third of their lifetime are left, whichever is less.
        type: int
      zlinux_verify_ca_file:
        description:
          - A file on the controller with the CA certificates that clients trust. Every served chain must lead to one of
            them.
          - Self-signed certificates are exempt.
        type: str
        version_added: 1.1.0
      zlinux_master_key_group:
        description: A group name. All hosts with the same value must have the same master keys.
        type: str
        version_added: 1.1.0
      zlinux_verify_fail_on_error:
        description: Whether the role fails on a finding of severity V(error).
        type: bool
        default: true
      zlinux_report_dir:
        description: The report's folder on the controller.
        type: path
        default: zlinux-report
  endpoint:
    short_description: The settings of each endpoint in zlinux_endpoints
    description: These are keys of each entry, not variables. Do not run this entry point.
    options:
      host:
        description:
          - The name or address to connect to, from the host.
          - An endpoint on another host is at best C(unproven).
        type: str
        default: localhost
      port:
        description: The TCP port.
        type: int
        default: 443
      server_name:
        description:
          - The server name to send in the handshake (SNI).
          - The certificate must cover it.
        type: str
      preamble:
        description:
          - What the server expects before TLS, which is a PROXY header or a request for STARTTLS.
          - With V(smtp), C(broken-suites) is only a warning, since mail falls back to plain text.
        type: str
        choices: [proxy_protocol, smtp, postgresql]
        version_added: 2.0.0
      certificate:
        description: The name in C(zlinux_certificates) of the certificate that it has to serve.
        type: str
      client_certificate:
        description:
          - A PEM file on the host, for a server that asks its clients for a certificate.
          - A verdict does not need it, because the server signs before it asks.
        type: str
      client_key:
        description: The key of that certificate, if it is in a file of its own.
        type: str
      expect:
        description: Where the endpoint must sign. Verification reports a finding if its verdict falls short of this.
        type: str
        choices: [hardware, token, software]
      transfer:
        description:
          - The path of a URL to fetch, to see where bulk encryption runs.
          - It must have at least 128 KiB. The result's C(bulk) says whether a counter followed its encryption.
        type: str
      owner:
        description: The person or team responsible for the endpoint's key, for the report's key inventory.
        type: str
        version_added: 1.1.0
      purpose:
        description: What the key is used for, for the report's key inventory.
        type: str
        version_added: 1.1.0
