"""What the roles apache and nginx plan for a configuration in a folder, read by the real readers."""

import re
from pathlib import Path
from typing import Any

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base import site_files
from ansible_collections.zlinux.crypto.plugins.module_utils._base.parsers import httpd_dump
from ansible_collections.zlinux.crypto.plugins.module_utils._services.apache import adoptable, httpd, placement
from ansible_collections.zlinux.crypto.plugins.module_utils._services.nginx import adoptable as nginx_hosts
from ansible_collections.zlinux.crypto.plugins.module_utils._services.nginx import server as nginx
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import served_files, service_openssl
from ansible_collections.zlinux.crypto.plugins.plugin_utils._declared.roles import SERVICES
from ansible_collections.zlinux.crypto.plugins.plugin_utils._services.service import for_host
from ansible_collections.zlinux.crypto.plugins.plugin_utils._step import Step

from .examples import NO_HARDWARE, openssl_groups, web_host
from .remote import Record
from .steps import drive, inventory_for

NAME = "shop.example.com"
# What nginx's own commands get on a host whose openssl.cnf is empty.
COMMANDS: Record = {
    **{"obstacle": None, "tools": [], "path": "/etc/ssl/openssl.cnf", "block": None, "last_section": "default"},
    **{"has_section": True, "init": [], "engines": [], "providers": [], "default_provider": []},
    "instead_of_default": None,
}


def keep_site_files_in(folder: Path, patch: pytest.MonkeyPatch) -> None:
    usual = site_files.path
    patch.setattr(site_files, "path", lambda role, site: f"{folder}{usual(role, site)}")
    patch.setattr(site_files, "PATH", re.compile(re.escape(str(folder)) + site_files.PATH.pattern))


def write_site_files(files: list[Record]) -> None:
    for each in (it for it in files if site_files.is_one(it["path"])):
        Path(each["path"]).parent.mkdir(parents=True, exist_ok=True)
        Path(each["path"]).write_text(each["content"])


class WebHost:
    """Tests change its attributes before they ask for the options of `service_config`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.our_file, self.certificate = folder, folder / "zlinux-crypto.conf", folder / "their.crt"
        token = {"library": "/lib/p11.so", "type": "soft", "group": "pkcs11"}
        self.key: Record = {"spec": "rsa-2048", "token": token}
        self.key.update(dict.fromkeys(("location", "exact_location"), "pkcs11:token=main;object=www"))
        self.held: Record = {"state": "installed", "pem": "PEM", "path": "/www.crt", "key": self.key}
        self.openssl: Record = {
            **{"pkcs11_engine": "/engine.so", "pkcs11_provider": "/provider.so", "version": "3.5.0"},
            **{"engine_decrypts": False, "provider_lacks": [], "engine_users": [], "unit_config": None},
            **{"config": None, "groups": openssl_groups(), "is_ours": False, "overridden_in": None},
            "sections": dict.fromkeys(("init", "engines", "providers", "default_provider")),
        }
        self.server: Record = {"sites": [], "adopted": {}, "route": None, "token_labels": []}
        self.commands = dict(COMMANDS)
        self.variables: Record = {}
        self.offered = "pkcs11_provider"
        self.installs: list[Record] = []

    def adopted(self, **theirs: list[str]) -> None:
        site: Record = {"port": 443, "address": None, "server_name": NAME, "edited": [], "by_hand": []}
        self.server["adopted"] = {"shop": {**site, "key_files": [], "theirs": theirs}}

    def own(self, role: str, outside: str = "", **variables: Any) -> Record:
        return self._change(role, outside, {"port": 9443}, variables)

    def adopt(self, role: str, inside: str = "", outside: str = "", key: str = "/their.key", **site: Any) -> Record:
        if role == "nginx":
            pair = f'ssl_certificate {self.certificate};\nssl_certificate_key "{key}";'
            text = f"server {{\nlisten 443 ssl;\nserver_name {NAME};\n{pair}\n{inside}\n}}"
        else:
            lines = [f"ServerName {NAME}", "SSLEngine on", f"SSLCertificateFile {self.certificate}"]
            lines += [f"SSLCertificateKeyFile {key}", *inside.splitlines()]
            text = "<VirtualHost *:443>\n" + "".join(f"  {each}\n" for each in lines) + "</VirtualHost>"
        return self._change(role, f"{outside}\n{text}", {"adopt": True, **site}, {})

    def _change(self, role: str, text: str, site: Record, variables: Record) -> Record:
        declared = {**web_host(self.key["token"]["type"], self.key["spec"]), **self.variables, **variables}
        declared.update({"zlinux_apache_sites": None, f"zlinux_{role}_sites": {"shop": {"certificate": "www", **site}}})
        service = inventory_for(declared).services[role]
        server, held = {**self._read(role, text), "openssl": self.openssl, **self.server}, {"www": self.held}
        server["commands"] = self.commands
        server["rsa_key_exchange"] = service_openssl.rsa_key_exchange(server, held)
        for each in server["tls_hosts"]:
            each["kept"] = served_files.describe(each, takes_parameters=role == "apache")
            each["stapled_serial"] = nginx_hosts.stapled_serial(each, str(self.folder))
        host = {"httpd" if role == "apache" else role: server, "certificates": held}

        def answer(step: Step) -> Record:
            if step.name != "packages":
                return {**host, "ibmca": None, "offload": NO_HARDWARE}
            self.installs.append(step.options)
            return {"components": [self.offered] if "refresh" in step.options else []}

        return drive(service.steps([]), answer)[-1].options

    def _read(self, role: str, text: str) -> Record:
        main, layout = (
            self.folder / "main.conf",
            {**for_host(SERVICES[role])["platforms"]["debian"], "family": "debian"},
        )
        if role == "nginx":
            main.write_text(f"http {{\n{text}\ninclude zlinux-*.conf;\n}}\n")
            found = nginx.read(str(main), [str(self.folder)], "nobody")
            return {**nginx.describe({**layout, "command": "/absent/nginx"}), **found}
        main.write_text(text + "\n")
        numbered = "".join(f"# {number:3}:\n{line}\n" for number, line in enumerate(text.split("\n"), 1))
        dump = f"# In file: {main}\n{numbered}"
        found = {**httpd_dump.parse(dump), **adoptable.describe(dump), "mpm": "event", "user": "www-data"}
        found["virtual_hosts"] = placement.ordered(found["virtual_hosts"], dump, str(self.folder / "zz.conf"))
        return {**httpd.describe({**layout, "command": "absent", "module_folders": ["/absent"]}), **found}
