# SPDX-License-Identifier: GPL-3.0-or-later
"""Nested options that several documentation fragments have. Ansible itself shares only top-level ones."""

import re
import textwrap

PARTS = {
    "ibmca_choice": """\
interface:
  description:
    - How OpenSSL loads ibmca. V(auto) uses what the system already loads, and otherwise the provider if it is
      installed.
  type: str
  choices: [auto, provider, engine]
  default: auto
algorithms:
  description:
    - The algorithms that ibmca handles. By default V(RSA) and V(DH) with an accelerator or CCA card, and V(EC) with a
      CCA card before z15.
  type: list
  elements: str
  choices: [RSA, DH, EC]
""",
    "token_reference": """\
name:
  description: The token's name in the inventory. It is also the label of a new token that has no C(label).
  type: str
  required: true
type:
  description: The token's type. Without it, an existing token is found by its label.
  type: str
  choices: [ica, cca, ep11, soft, softhsm]
label:
  description: The token's label. Without it, an openCryptoki token keeps the label that it has.
  type: str
slot:
  description: The slot number. Needed if several openCryptoki slots have this type.
  type: int
""",
    "token_login": """\
same_as: token_reference
user_pin:
  description: The user PIN, in quotes. openCryptoki's tokens take 4 to 8 bytes.
  type: raw
  required: true
""",
    "probed_endpoint": """\
name:
  description: The endpoint's name in results. By default its host and port.
  type: str
host:
  description: The address to connect to. An endpoint on another host can only be V(unproven) or V(down).
  type: str
  default: localhost
port:
  description: The TCP port.
  type: int
  default: 443
server_name:
  description: The server name to send in the handshake (SNI). By default the host.
  type: str
preamble:
  description: What the server expects before TLS, which is a PROXY header or a request for STARTTLS.
  type: str
  choices: [proxy_protocol, smtp, postgresql]
  version_added: 2.0.0
expect:
  description: The expected verdict. It is copied to the result, where the role C(verify) checks it.
  type: str
  choices: [hardware, token, software]
accelerated:
  description: The key is in a file, and the server hands a copy of it to a token.
  type: bool
  default: false
paired:
  description:
    - Whether the site has both an RSA and an EC certificate. The probe then asks for this certificate's key type.
  type: bool
  default: false
  version_added: 1.1.0
transfer:
  description: The path of a URL to fetch, of at least 128 KiB, to see where bulk encryption runs.
  type: str
client_certificate:
  description:
    - A PEM file on the host with a client certificate. The verdict does not need one, but the resumption check may.
  type: path
client_key:
  description: The client certificate's unencrypted key, if it is in a separate file.
  type: path
certificate:
  description: The managed certificate that it should serve.
  type: dict
  suboptions:
    same_as: certificate_reference
""",
    "certificate_name": """\
name:
  description: The certificate's name, which is also used for its files.
  type: str
  required: true
label:
  description: The key's label, which must be unique in the token. By default the name.
  type: str
""",
    "certificate_login": """\
same_as: certificate_name
token:
  description: The token that holds the key. Without one the key is in a file.
  type: dict
  suboptions:
    same_as: token_login
""",
    "certificate_reference": """\
same_as: certificate_name
token:
  description: The token that holds the key. Without one the key is in a file.
  type: dict
  suboptions:
    same_as: token_reference
""",
}


def filled(fragments: type) -> type:
    """Puts the part in the place of each line `same_as: PART`."""
    for name in filter(str.isupper, dir(fragments)):
        setattr(fragments, name, _expanded(getattr(fragments, name)))
    return fragments


def _expanded(text: str) -> str:
    return re.sub(r"(?m)^( *)same_as: (\w+)\n", lambda line: textwrap.indent(_expanded(PARTS[line[2]]), line[1]), text)
