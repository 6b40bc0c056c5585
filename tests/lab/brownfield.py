# SPDX-License-Identifier: GPL-3.0-or-later
"""python -m lab.brownfield HOST apache | nginx: gives a host hand-written, unmanaged TLS sites."""

import json
import sys

from cryptography.hazmat.primitives import serialization

from .authority import Authority, PrivateKey, key_pem, new_key, pem
from .remote import Host, Record

KEYS = "/etc/ssl/site"
PASSWORD = "open s3same"
ROOTS = {"apache": "/etc/apache2", "nginx": "/etc/nginx"}
UNITS = {"apache": "apache2", "nginx": "nginx"}
# The name and port of each site that can be adopted, and of those that cannot.
ADOPTABLE = [("shop", 443), ("blog", 443), ("wiki", 443), ("vault", 443), ("intra", 8443)]
OTHERS = [("made", 443)]
PATHS = ("/", "/admin/", "/old/page?q=1", "/app/x", "/missing")

APACHE = {
    "sites-available/010-shop.conf": """\
# Caf\udce9 team: ask before you change this.
Define TLS_DIR /etc/ssl/site
<virtualhost *:443>
\tServerName shop.example.com
\tServerAlias www.shop.example.com
\tDocumentRoot /var/www/html
\t<IfModule mod_ssl.c>
\t\tsslengine On
\t\t#SSLCertificateFile /etc/ssl/site/2019.crt
\t\tsslcertificatefile   "${TLS_DIR}/shop.crt"
\t\tSSLCERTIFICATEKEYFILE \\
\t\t\t${TLS_DIR}/shop.key
\t\tSSLCertificateChainFile ${TLS_DIR}/chain.pem
\t\tSSLCipherSuite ECDHE+AESGCM
\t</IfModule>
\tHeader always set Strict-Transport-Security "max-age=63072000"
\tRewriteEngine on
\tRewriteRule ^/old/(.*)$ /new/$1 [R=301,L]
\t<Location /admin/>
\t\tRequire ip 192.0.2.0/24
\t</Location>
\tProxyPass /app/ http://127.0.0.1:8080/
</virtualhost>
""".replace("\n", "\r\n"),
    "snippets/wildcard.conf": """\
SSLEngine on
SSLCertificateFile /etc/ssl/site/wildcard.crt
SSLCertificateKeyFile /etc/ssl/site/wildcard.key
""",
    "sites-available/020-more.conf": """\
<VirtualHost *:443>
    ServerName blog.example.com
    Include snippets/wildcard.conf
    Redirect 302 /old/ https://wiki.example.com/
</VirtualHost>
<VirtualHost *:443>
    Include snippets/wildcard.conf
    ServerName wiki.example.com
    Header set X-Site wiki
</VirtualHost>

SSLPassPhraseDialog exec:/etc/ssl/site/tell
<VirtualHost *:443>
    ServerName https://vault.example.com:443
    SSLEngine on
    SSLCertificateKeyFile ../ssl/site/vault.key
    SSLCertificateFile ../ssl/site/vault.crt
</VirtualHost>

Listen 127.0.0.1:8443 https
<VirtualHost 127.0.0.1:8443>
    ServerName intra.example.com
    SSLEngine on
    SSLCertificateFile /etc/ssl/site/intra.pem
</VirtualHost>

<Macro Site $name>
    <VirtualHost *:443>
        ServerName $name.example.com
        SSLEngine on
        SSLCertificateFile /etc/ssl/site/$name.crt
        SSLCertificateKeyFile /etc/ssl/site/$name.key
    </VirtualHost>
</Macro>
Use Site made

Listen 8080
<VirtualHost *:8080>
    Redirect 303 / http://backend.example.com/
</VirtualHost>""",
}
NGINX = {
    "sites-available/010-shop.conf": """\
# Caf\udce9 team: ask before you change this.
server {
\tlisten 443 ssl default_server;
\tserver_name shop.example.com www.shop.example.com;
\troot /var/www/html;
\tindex index.nginx-debian.html;
\t#ssl_certificate /etc/ssl/site/2019.crt;
\tssl_certificate     "/etc/ssl/site/shop-full.crt"; # renewed in March
\tssl_certificate_key
\t\t/etc/ssl/site/shop.key;
\tssl_certificate /etc/ssl/site/shop-ec.crt;
\tssl_certificate_key /etc/ssl/site/shop-ec.key;
\tssl_ciphers ECDHE+AESGCM;
\tadd_header Strict-Transport-Security "max-age=63072000" always;
\trewrite ^/old/(.*)$ /new/$1 permanent;
\tlocation /admin/ { allow 192.0.2.0/24; deny all; }
\tlocation /app/ { proxy_pass http://127.0.0.1:8080/; }
}
""".replace("\n", "\r\n"),
    "snippets/wildcard.conf": """\
ssl_certificate /etc/ssl/site/wildcard.crt;
ssl_certificate_key /etc/ssl/site/wildcard.key;
""",
    "conf.d/everyone.conf": """\
ssl_certificate /etc/ssl/site/intra.pem;
ssl_certificate_key /etc/ssl/site/intra.pem;
""",
    "sites-available/020-more.conf": """\
server {
    listen 443;
    server_name blog.example.com;
    include snippets/wildcard.conf;
    return 302 https://wiki.example.com/;
}
server { include snippets/wildcard.conf; listen 443 ssl; server_name wiki.example.com; return 200 wiki; }
server {
    listen 443 ssl; server_name vault.example.com; ssl_password_file /etc/ssl/site/passwords;
    ssl_certificate_key ../ssl/site/vault.key; ssl_certificate '../ssl/site/vault.crt'; return 204;
}
server {
    listen 127.0.0.1:8443 ssl;
    server_name intra.example.com;
    return 200 intra;
}
map $ssl_server_name $certificate { default made; }
server {
    listen 443 ssl;
    server_name made.example.com;
    ssl_certificate /etc/ssl/site/$certificate.crt;
    ssl_certificate_key /etc/ssl/site/$certificate.key;
    return 200 made;
}
server { listen 8080; return 303 http://backend.example.com/; }""",
}


def install(host: Host, server: str) -> None:
    root = ROOTS[server]
    for name, text in {**_key_files(), **(APACHE if server == "apache" else NGINX)}.items():
        host.write(name if name.startswith("/") else f"{root}/{name}", text.encode("utf-8", "surrogateescape"))
    enabling = "a2enmod -q ssl rewrite headers proxy_http macro" if server == "apache" else ""
    host.sh(
        f"cd {root}/sites-enabled; ln -sf ../sites-available/0?0-[sm]*.conf .; chmod 640 010-shop.conf\n"
        f"chmod 700 {KEYS}/tell; {enabling}\nsystemctl restart {UNITS[server]}"
    )


def responses(host: Host) -> Record:
    """All that a client sees of each site, but for the date."""
    asked = json.dumps([[f"{name}.example.com", port, PATHS] for name, port in (*ADOPTABLE, *OTHERS)])
    return dict(json.loads(host.sh(host.tool("responses.py"), asked.encode())))


def files(host: Host, server: str) -> list[str]:
    """The server's configuration and key files, each with its owner, mode and checksum."""
    places = f"find {ROOTS[server]} {KEYS}"
    listed = f"({places} -printf '%p %y %u %g %m %l\\n'; {places} -type f -exec sha256sum {{}} +) | sort"
    return host.sh(listed).splitlines()


def _key_files() -> dict[str, str]:
    issuing = Authority("Issuing CA", Authority())

    def issued(name: str, spec: str = "ec-p256", subject: str = "") -> tuple[str, PrivateKey]:
        key = new_key(spec)
        return pem(issuing.issue(key.public_key(), subject or f"{name}.example.com")), key

    chain, found = pem(issuing.certificate), {}
    made = {name: issued(name) for name in ("vault", "intra", "made")}
    made.update(shop=issued("shop", "rsa-2048"), wildcard=issued("", "rsa-2048", "*.example.com"))
    for name, (certificate, key) in {**made, "shop-ec": issued("shop")}.items():
        found.update({f"{name}.crt": certificate + chain, f"{name}.key": key_pem(key)})
    locked = serialization.BestAvailableEncryption(PASSWORD.encode())
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, locked
    found["vault.key"] = made["vault"][1].private_bytes(*form).decode()
    found["intra.pem"] = found.pop("intra.key") + found.pop("intra.crt")
    found.update({"shop-full.crt": found["shop.crt"], "shop.crt": made["shop"][0], "chain.pem": chain})
    found.update(tell=f"#!/bin/sh\necho '{PASSWORD}'\n", passwords=f"an older one\n{PASSWORD}\n")
    return {f"{KEYS}/{name}": text for name, text in found.items()}


if __name__ == "__main__":
    install(Host(sys.argv[1]), sys.argv[2])
