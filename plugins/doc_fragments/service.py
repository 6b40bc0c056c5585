# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of the modules that change a service."""

from ..plugin_utils._shared_docs import filled


@filled
class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  unit:
    description: The systemd service. With O(scripts), any name that identifies the server.
    type: str
  scripts:
    description: How to start and stop a server that systemd does not run.
    type: dict
    suboptions:
      start:
        description: The command that starts the server and then returns.
        type: list
        elements: str
        required: true
      stop:
        description: The command that stops the server.
        type: list
        elements: str
        required: true
      pid_file:
        description: The file to which the server writes its process id.
        type: str
        required: true
      user:
        description: The user that runs both commands.
        type: str
        default: root
  product:
    description:
      - The kind of service. Restarting V(liberty) or V(websphere) needs V(restart_application_servers) in O(allow).
    type: str
    choices: [java, liberty, websphere, ihs]
  files:
    description: The service's files. A file with neither C(content) nor C(link) is removed.
    type: list
    elements: dict
    default: []
    suboptions:
      path:
        description: An absolute path.
        type: str
        required: true
      content:
        description: The file's text. It is shown in diffs, so it must hold no secret.
        type: str
      link:
        description: Makes the path a symbolic link to this target.
        type: str
      mode:
        description: Octal digits in quotes. By default a file keeps its mode, and a new one gets V(0644).
        type: str
      shared:
        description:
          - Whether the file also belongs to a package or an administrator. A shared file is kept when it is no longer
            listed.
        type: bool
        default: false
      block:
        description:
          - Whether to manage only a block at the end of the file, between two C(#) comments. The rest of the file is
            not changed.
        type: bool
        default: false
  user:
    description: The user that the service's workers run as. It is added to the tokens' groups.
    type: str
  log:
    description: A log file to quote when handshakes fail.
    type: path
"""

    PROVED = r"""
options:
  endpoints:
    description: The endpoints that must complete TLS handshakes after the change.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The endpoint's name.
        type: str
        required: true
      host:
        description: The address to connect to.
        type: str
        default: localhost
      port:
        description: The TCP port.
        type: int
        required: true
      server_name:
        description: The server name to send in the handshake (SNI).
        type: str
      preamble:
        description: What the server expects before TLS, which is a PROXY header or a request for STARTTLS.
        type: str
        choices: [proxy_protocol, smtp, postgresql]
        version_added: 2.0.0
      certificate_file:
        description: A PEM file whose first certificate must be the one served.
        type: str
      paired:
        description:
          - Whether the site has both an RSA and an EC certificate. The handshakes then ask for this certificate's key
            type.
        type: bool
        default: false
        version_added: 1.1.0
      asks:
        description:
          - The settings that the task declares for this endpoint. If clients would see a difference in another one, the
            service is restored. By default the task declares all of them.
        type: list
        elements: str
        choices: [protocols, suites, groups, client_auth]
        version_added: 2.0.0
  tokens:
    description: The tokens that the service uses.
    type: list
    elements: dict
    default: []
    suboptions:
      token:
        description: The token.
        type: dict
        required: true
        suboptions:
          same_as: token_login
      pin_files:
        description: The files from which the service reads the PIN. Only their owner can read them.
        type: list
        elements: dict
        required: true
        suboptions:
          path:
            description: An absolute path.
            type: str
            required: true
          format:
            description:
              - V(plain) is the PIN alone. V(openssl) is a line for the PKCS#11 engine's section of an OpenSSL
                configuration. V(liberty) is a Liberty drop-in that sets the variable C(zlinux.crypto.pin). V(sslstash)
                is IBM HTTP Server's stash file. V(jvm) is a file of JVM options that sets the default key store's
                password.
              - A stash file cannot be read back, so list a second file in another format with it.
            type: str
            choices: [plain, openssl, liberty, jvm, sslstash]
            default: plain
          owner:
            description: The file's owner. By default root.
            type: str
          tool:
            description: The path of C(sslstash), for that format.
            type: str
"""

    PROBED = r"""
options:
  endpoints:
    description: The endpoints to probe.
    type: list
    elements: dict
    required: true
    suboptions:
      same_as: probed_endpoint
  handshakes:
    description:
      - The number of full handshakes for each server process and key type, from 14 to 2000.
      - If other traffic makes the result unclear, the probe makes up to twenty times as many, and at most 2000.
    type: int
    default: 20
  seconds:
    description: The time limit for each endpoint, in seconds. The verdict is then based on the handshakes made so far.
    type: int
    default: 20
    version_added: 1.1.0
  scan:
    description: Whether to list the accepted protocols and cipher suites. This takes one connection for each.
    type: bool
    default: true
  timeout:
    description: Seconds to wait for each answer.
    type: int
    default: 15
"""

    WATCHED = r"""
options:
  endpoints:
    description: The endpoints to probe each time the timer runs.
    type: list
    elements: dict
    default: []
    suboptions:
      same_as: probed_endpoint
"""
