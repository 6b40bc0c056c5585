# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The line that gives a user's own virtual host its key and certificate."""

DOCUMENTATION = r"""
name: include_line
short_description: The line that gives your own virtual host its key and certificate
version_added: 2.0.0
author: zlinux.crypto maintainers (!UNKNOWN)
description:
  - "Returns the include directive for a site that is declared with C(include_only: true)."
  - The line stays the same through renewals, new keys and changes of the token or the interface.
positional: server
options:
  _input:
    description: The site's name in C(zlinux_apache_sites), C(zlinux_nginx_sites) or C(zlinux_ihs_sites).
    type: str
    required: true
  server:
    description: The role that has the site.
    type: str
    choices: [apache, nginx, ihs]
    required: true
"""

EXAMPLES = r"""
- name: Write a virtual host that includes /etc/zlinux-crypto/nginx/sites/shop.conf
  ansible.builtin.copy:
    dest: /etc/nginx/conf.d/shop.conf
    mode: "0644"
    content: |
      server {
          listen 443 ssl;
          server_name shop.example.com;
          {{ 'shop' | zlinux.crypto.include_line('nginx') }}
      }
"""

RETURN = r"""
_value:
  description: The directive.
  type: str
"""

from collections.abc import Callable

from ansible.errors import AnsibleFilterError

from ..module_utils._base import site_files


def include_line(site: str, server: str | None = None) -> str:
    if server not in site_files.INCLUDE_LINES:
        raise AnsibleFilterError(f"include_line needs one of {', '.join(site_files.INCLUDE_LINES)}, not {server!r}.")
    file = site_files.path(server, site)
    if not site_files.is_one(file):
        raise AnsibleFilterError(f"{site!r} is not the name of a site in zlinux_{server}_sites.")
    return site_files.include_line(server, file)


class FilterModule:
    def filters(self) -> dict[str, Callable[..., str]]:
        return {"include_line": include_line}
