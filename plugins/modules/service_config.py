#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: service_config
short_description: Change a TLS service, prove it by handshakes, or put it back
version_added: 0.1.0
author: zlinux.crypto maintainers (!UNKNOWN)
description:
  - In one call it validates the rendered files, journals and swaps them, restarts the service and makes real
    handshakes. If those fail it restores the earlier files. A change that was interrupted is completed by the next run.
  - For a service that uses a token it writes the PIN files, if that PIN has been proved, and guards the unit's start
    and reload against a stale PIN.
  - Files of an earlier call that are no longer listed are removed.
extends_documentation_fragment:
  - zlinux.crypto.common
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
options:
  unit:
    description: The systemd service.
    type: str
    required: true
  files:
    description: The service's files. One with neither content nor link is removed.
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
        description: The file is not the collection's own, so it stays when it is no longer listed.
        type: bool
        default: false
  validate:
    description:
      - A command that checks the new files before any is replaced.
      - In it, and in the files, the paths of O(files) stand for temporary candidates.
    type: list
    elements: str
  endpoints:
    description: What must complete handshakes after the restart.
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
        description: Its port.
        type: int
        required: true
      server_name:
        description: The name to ask for.
        type: str
      certificate_file:
        description: A PEM file whose first certificate must be the one served.
        type: str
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
          name:
            description: Names the token. A new token without a label gets it as its label.
            type: str
            required: true
          type:
            description: The kind of token. Without it, a token that exists is found by its label.
            type: str
            choices: [ica, cca, ep11, soft, softhsm]
          label:
            description: The token's label. Without it, an openCryptoki token keeps the label that it has.
            type: str
          slot:
            description: Chooses among several openCryptoki slots of one type.
            type: int
          user_pin:
            description: The user PIN, as text. The ICA and soft tokens take 4 to 8 bytes.
            type: raw
            required: true
      pin_files:
        description: Where the service reads the PIN. Only root can read these files.
        type: list
        elements: dict
        required: true
        suboptions:
          path:
            description: An absolute path.
            type: str
            required: true
          format:
            description: The bare PIN, or a line for the PKCS#11 engine's section in an OpenSSL configuration.
            type: str
            choices: [plain, openssl]
            default: plain
  user:
    description: The account of the service's workers, which is added to the tokens' groups.
    type: str
  interface:
    description: How the service reaches its token or the cards, for the report.
    type: str
  libica:
    description:
      - The service loads libica, through ibmca or otherwise. With the ICA token that goes without saying.
      - Its user then gets access to the cards, and M(zlinux.crypto.zcrypt) restarts it when the first card appears.
    type: bool
    default: false
  needs:
    description: Consents that this change needs besides V(restart_services).
    type: list
    elements: str
    default: []
  log:
    description: A log file to quote when handshakes fail.
    type: path
"""

EXAMPLES = r"""
- name: Change a TLS proxy
  zlinux.crypto.service_config:
    unit: haproxy
    files:
      - path: /etc/haproxy/haproxy.cfg
        content: "{{ lookup('ansible.builtin.template', 'haproxy.cfg.j2') }}"
        shared: true
    validate: [haproxy, -c, -f, /etc/haproxy/haproxy.cfg]
    endpoints:
      - {name: front, port: 443}
"""

RETURN = r"""
actions:
  description: What was changed, or in check mode would be.
  returned: always
  type: list
  elements: str
pending:
  description: Each C(change) that was not made, and what it C(waits_for).
  returned: always
  type: list
  elements: dict
"""

from ..module_utils import _module, _service_config
from ..module_utils._pkcs11 import discovery, pin_files

FILE_OPTIONS = {
    "path": {"type": "str", "required": True},
    "content": {"type": "str"},
    "link": {"type": "str"},
    "mode": {"type": "str"},
    "shared": {"type": "bool", "default": False},
}
ENDPOINT_OPTIONS = {
    "name": {"type": "str", "required": True},
    "host": {"type": "str", "default": "localhost"},
    "port": {"type": "int", "required": True},
    "server_name": {"type": "str"},
    "certificate_file": {"type": "str"},
}
PIN_FILE_OPTIONS = {
    "path": {"type": "str", "required": True},
    "format": {"type": "str", "choices": list(pin_files.FORMATS), "default": "plain"},
}
TOKEN_OPTIONS = {
    "token": {"type": "dict", "required": True, "no_log": False, "options": discovery.LOGIN_OPTIONS},
    "pin_files": {"type": "list", "elements": "dict", "required": True, "options": PIN_FILE_OPTIONS},
}
OPTIONS = {
    "unit": {"type": "str", "required": True},
    "files": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": FILE_OPTIONS,
        "mutually_exclusive": [["content", "link"]],
    },
    "validate": {"type": "list", "elements": "str"},
    "endpoints": {"type": "list", "elements": "dict", "default": [], "options": ENDPOINT_OPTIONS},
    "tokens": {"type": "list", "elements": "dict", "default": [], "no_log": False, "options": TOKEN_OPTIONS},
    "user": {"type": "str"},
    "interface": {"type": "str"},
    "libica": {"type": "bool", "default": False},
    "needs": {"type": "list", "elements": "str", "default": []},
    "log": {"type": "path"},
    **_module.CONSENT_OPTIONS,
}


def main() -> None:
    _module.run_change(OPTIONS, _service_config.converge)


if __name__ == "__main__":
    main()
