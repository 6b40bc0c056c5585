"""A web server that its owner has configured, and the collection's steps on it without a controller."""

import re
from collections.abc import Callable
from typing import Any

from cryptography.hazmat.primitives import serialization

from ansible_collections.zlinux.crypto.plugins.plugin_utils._ansible import without_nulls

from .authority import Authority, key_pem, new_key, pem
from .examples import SO_PIN, USER_PIN, token
from .remote import Host, Record
from .steps import change_of, inventory_for

KEYS = "/tmp/lab"
UNITS = {"apache": "apache2", "nginx": "nginx"}
FILES = {"apache": "/etc/apache2/sites-enabled/theirs.conf", "nginx": "/etc/nginx/conf.d/theirs.conf"}
PASSWORD = "s3same"
SITES = {
    "apache": (
        "<VirtualHost *:443>\n  ServerName {0}.example.com\n  SSLEngine on\n"
        "  SSLCertificateFile {1}/{0}.crt\n  SSLCertificateKeyFile {1}/{0}.key\n  {2}\n</VirtualHost>\n"
    ),
    "nginx": (
        "server {{\n  listen 443 ssl;\n  server_name {0}.example.com;\n"
        "  ssl_certificate {1}/{0}.crt;\n  ssl_certificate_key {1}/{0}.key;\n  {2}\n}}\n"
    ),
}


class Owner:
    def __init__(self, host: Host, role: str, is_fresh: bool = False) -> None:
        self.host, self.role, self.unit, self.file = host, role, UNITS[role], FILES[role]
        self.issuing = Authority("Issuing CA", Authority())
        if not is_fresh:
            host.reset(self.unit)
            host.sh("a2enmod -q ssl")

    def issue(self, name: str, spec: str = "ec-p256", days: int = 90, encrypted: bool = False) -> None:
        key = new_key(spec)
        locked = serialization.BestAvailableEncryption(PASSWORD.encode())
        form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, locked
        self.host.write(f"{KEYS}/{name}.key", key.private_bytes(*form) if encrypted else key_pem(key))
        leaf = self.issuing.issue(key.public_key(), f"{name}.example.com", days)
        self.host.write(f"{KEYS}/{name}.crt", pem(leaf, self.issuing.certificate))

    def site(self, name: str, more: str = "") -> str:
        return SITES[self.role].format(name, KEYS, more)

    def serve(self, text: str) -> None:
        self.host.write(self.file, text)
        self.host.sh(f"systemctl restart {self.unit}")

    def serve_shop_and_blog(self, spec: str = "ec-p256") -> None:
        self.issue("shop", spec)
        self.issue("blog")
        self.serve(self.site("shop") + self.site("blog"))

    def share_a_snippet(self) -> Record:
        """On nginx, blog inherits the key lines that shop includes. Returns the variables that give shop a new key."""
        self.issue("shop")
        self.host.write(
            f"{KEYS}/keys.conf", f"ssl_certificate {KEYS}/shop.crt;\nssl_certificate_key {KEYS}/shop.key;\n"
        )
        including, server = (
            f"include {KEYS}/keys.conf;",
            "server {{ listen 443 ssl; server_name {}.example.com; {} }}\n",
        )
        self.serve(f"{including}\n{server.format('blog', '')}{server.format('shop', including)}")
        return self.adopting(key="ec-p256", names=["shop.example.com"])

    def adopting(self, **certificate: Any) -> Record:
        imported = {"remote_src": True, "import_key": f"{KEYS}/shop.key", "certificate": f"{KEYS}/shop.crt"}
        site = {"adopt": True, "server_name": "shop.example.com", "certificate": "www"}
        return {
            "zlinux_tokens": {"main": {"type": "soft", "user_pin": USER_PIN, "so_pin": SO_PIN}},
            "zlinux_certificates": {"www": {"token": "main", **(certificate or imported)}},
            f"zlinux_{self.role}_sites": {"shop": site},
        }

    def prepare(self, declared: Record) -> Record:
        """Sets up the token and the key. Returns the options for `service_config`."""
        self.host.converge("pkcs11_token", tokens=[token()])
        certificates = without_nulls(inventory_for(declared).certificates())
        self.host.converge("pkcs11_certificate", certificates=certificates)
        return change_of(self.host, self.role, declared)

    def adopt(self, declared: Record | None = None) -> Record:
        return self.host.converge("service_config", **self.prepare(declared or self.adopting()))

    def seen(self, name: str, options: str = "") -> str:
        """The chain, the temporary key and any alert, as `openssl s_client` shows them."""
        shown = self.host.run(f"openssl s_client -connect 127.0.0.1:443 -servername {name}.example.com {options} 2>&1")
        telling = ("Temp Key", "alert", " s:", "v:Not", "Cipher is", "connect:")
        lines = re.sub(r"(?m)^\w+:error:", "", shown.stdout.decode()).splitlines()  # without the thread's id
        return "\n".join(line for line in lines if any(each in line for each in telling) or line.startswith("MII"))

    def state(self) -> tuple[str, ...]:
        """It changes with a reload, a restart, an edit, or another certificate."""
        # Not by its workers, which httpd starts and ends by itself too.
        jobs = f"journalctl --sync; journalctl -q -u {self.unit} JOB_TYPE={{start,stop,restart,reload}} | wc -l"
        return (
            self.host.sh(f"systemctl show -P MainPID {self.unit}; {jobs}"),
            self.host.sh(f"cat {self.file}"),
            self.seen("shop"),
            self.seen("blog"),
        )

    def refusal_that_changes_nothing(self, step: Callable[[], str]) -> str:
        before, message = self.state(), step()
        if self.state() != before:
            raise AssertionError(f"The server was disturbed: {message}\n{before}\n{self.state()}")
        return message
