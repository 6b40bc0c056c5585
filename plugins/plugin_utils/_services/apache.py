# SPDX-License-Identifier: GPL-3.0-or-later
"""What httpd needs beyond any server that uses OpenSSL: its modules, its listeners and its MPM."""

from ...module_utils._base.shapes import Record
from .._errors import InputError
from .openssl_sites import OpensslSites
from .sites import listens

THREADED_MPMS = ("event", "worker")


class Apache(OpensslSites):
    reader = ("apache_info", "httpd")

    def plan(self, server: Record, host: Record) -> Record:
        plan = super().plan(server, host)
        mpm_files = _prefork_files(server) if plan["interface"] == "provider" and server["mpm"] in THREADED_MPMS else []
        proxying = ["proxy", "proxy_http", "headers"] if any(site["proxy"] for site in plan["sites"]) else []
        modules = {name: f"{server['module_folder']}/mod_{name}.so" for name in ["ssl", "socache_shmcb", *proxying]}
        return {
            **plan,
            "listens": listens(plan["sites"], server["listens"]),
            "modules": {name: server["module_files"].get(name, usual) for name, usual in modules.items()},
            "files": plan["files"] + mpm_files,
            "options": {**plan["options"], "needs": ["change_mpm"] if mpm_files else []},
        }


def _prefork_files(httpd: Record) -> list[Record]:
    """Under a threaded MPM the provider fails handshakes in every new worker."""
    if httpd["family"] == "redhat":
        content = "# Managed by zlinux.crypto\nLoadModule mpm_prefork_module modules/mod_mpm_prefork.so\n"
        return [{"path": "/etc/httpd/conf.modules.d/00-mpm.conf", "content": content, "shared": True}]
    if httpd["family"] != "debian":
        raise InputError(
            'The PKCS#11 provider needs the prefork MPM. Set APACHE_MPM="prefork" in /etc/sysconfig/apache2.'
        )
    files: list[Record] = []
    for ending in ("load", "conf"):
        files.append({"path": f"/etc/apache2/mods-enabled/mpm_{httpd['mpm']}.{ending}", "shared": True})
        link = f"../mods-available/mpm_prefork.{ending}"
        files.append({"path": f"/etc/apache2/mods-enabled/mpm_prefork.{ending}", "link": link, "shared": True})
    return files


SERVICE = Apache
