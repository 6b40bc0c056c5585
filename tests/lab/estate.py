# SPDX-License-Identifier: GPL-3.0-or-later
"""python -m lab.estate HOST: gives a host of the image debian13-estate nine keys, each set up by hand."""

import base64
import sys

from . import stand_ins
from .authority import Authority, key_pem, new_key, pem
from .remote import Host, Record

KEYS = "/etc/ssl/estate"
STORE_PASSWORD, KEY_PASSWORD = "St0re-pw&", "K3y--pw"
LIBERTY, TOMCAT = "/opt/wlp/usr/servers/Orders", "/etc/tomcat10/server.xml"
QUICK_JVM = "-XX:TieredStopAtLevel=1"
# The name, key and port of each.
SERVERS = {
    "shop": ("rsa-2048", 443),
    "partners": ("ec-p256", 443),
    "portal": ("rsa-2048", 4443),
    "orders": ("rsa-2048", 9444),
    "billing": ("ec-p256", 8443),
    "edge": ("ec-p256", 7443),
    "db": ("ec-p256", 5432),
    "mail": ("ec-p256", 25),
}
PROTOCOLS = {"db": "-starttls postgres", "mail": "-starttls smtp"}
HTTPD = f"""\
<VirtualHost *:443>
    ServerName shop.example.com
    SSLEngine on
    SSLCertificateFile {KEYS}/shop.crt
    SSLCertificateKeyFile {KEYS}/shop.key
    SSLProxyEngine on
    SSLProxyCheckPeerName off
    SSLProxyMachineCertificateFile {KEYS}/proxy.pem
    ProxyPass /billing/ https://localhost:8443/
</VirtualHost>
<VirtualHost *:443>
    ServerName partners.example.com
    SSLEngine on
    SSLCertificateFile {KEYS}/partners.crt
    SSLCertificateKeyFile {KEYS}/partners.key
    SSLVerifyClient require
    SSLCACertificateFile {KEYS}/ca.crt
</VirtualHost>
"""
NGINX = f"""\
server {{
    listen 4443 ssl;
    server_name portal.example.com;
    ssl_certificate {KEYS}/portal.crt;
    ssl_certificate_key {KEYS}/portal.key;
    return 200 portal;
}}
"""
CONNECTOR = """\
    <!-- Billing: ask before you change this. <Connector port="1" SSLEnabled="true"/> -->
    <Connector port="${billing.port}" SSLEnabled='true'
               protocol="org.apache.coyote.http11.Http11NioProtocol">
      <SSLHostConfig certificateVerification="required" protocols="TLSv1.2"
                     truststoreFile="conf/trust.jks" truststorePassword="changeit">
        <Certificate certificateKeystoreFile = 'conf/billing.jceks' certificateKeystoreType="JCEKS"
                     certificateKeystorePassword="${billing.secret}" certificateKeyPassword="%s"
                     certificateKeyAlias="billing"/>
      </SSLHostConfig>
    </Connector>
"""
LIBERTY_FILES = {
    "server.xml": """\
<server>
  <featureManager><feature>servlet-6.0</feature><feature>transportSecurity-1.0</feature></featureManager>
  <include location="${server.config.dir}/tls.xml"/>
  <httpEndpoint id="defaultHttpEndpoint" httpPort="-1" httpsPort="${orders.port}"/>
</server>
""",
    "tls.xml": """\
<server>
  <keyStore id="own" location="orders.jks" type="JKS" password="${store_password}"/>
  <keyStore id="clients" location="${server.config.dir}/trust.jks" type="JKS" password="changeit"/>
  <ssl id="defaultSSLConfig" keyStoreRef="own" trustStoreRef="clients" serverKeyAlias="orders"
       clientKeyAlias="proxy" clientAuthentication="true"/>
</server>
""",
    "configDropins/defaults/port.xml": '<server><variable name="orders.port" value="9444"/></server>',
    "server.env": "store_password={xor}"
    + base64.b64encode(bytes(it ^ 0x5F for it in STORE_PASSWORD.encode())).decode(),
    "jvm.options": QUICK_JVM + "\n",
}
UNIT = "[Service]\nUser={}\n{}\nExecStart={}\n[Install]\nWantedBy=multi-user.target\n"


def issue(host: Host, specs: dict[str, str]) -> None:
    """Each name's key and certificate, also as PKCS#12, and the CA as a trust store. `proxy` is a client."""
    ca = Authority()
    host.write(f"{KEYS}/ca.crt", pem(ca.certificate))
    for name, spec in {**specs, "proxy": "rsa-2048"}.items():
        key = new_key(spec)
        host.write(f"{KEYS}/{name}.key", key_pem(key))
        host.write(f"{KEYS}/{name}.crt", pem(ca.issue(key.public_key(), f"{name}.example.com")))
    host.sh(
        f"cd {KEYS}; for each in {' '.join(specs)} proxy; do cat $each.crt $each.key >$each.pem\n"
        f"openssl pkcs12 -export -in $each.pem -certfile ca.crt -name $each -out $each.p12 "
        f"-passout 'pass:{STORE_PASSWORD}'\n"
        "done; rm -f trust.jks\n"
        "keytool -importcert -noprompt -file ca.crt -keystore trust.jks -storetype JKS -storepass changeit; chmod a+r *"
    )


def store(host: Host, path: str, kind: str, *names: str, key_password: str = STORE_PASSWORD) -> None:
    for name in names:
        host.sh(
            f"keytool -importkeystore -srckeystore {KEYS}/{name}.p12 -srcstorepass '{STORE_PASSWORD}' -srcalias {name} "
            f"-destkeystore {path} -deststoretype {kind} "
            f"-deststorepass '{STORE_PASSWORD}' -destkeypass '{key_password}'"
        )


def start(host: Host, unit: str, user: str, command: str, more: str = "") -> None:
    host.write(f"/etc/systemd/system/{unit}.service", UNIT.format(user, more, command))
    host.sh(
        f"id {user} || useradd -m {user}; systemctl daemon-reload; systemctl enable {unit}; systemctl restart {unit}"
    )


def install(host: Host) -> None:
    issue(host, {name: spec for name, (spec, _port) in SERVERS.items()})
    _install_liberty(host)
    store(host, "/etc/tomcat10/billing.jceks", "JCEKS", "proxy", "billing", key_password=KEY_PASSWORD)
    before, engine, after = host.sh(f"cat {TOMCAT}").partition('    <Engine name="Catalina" defaultHost="localhost">')
    host.sh(f"cat >{TOMCAT}", f"{before}{CONNECTOR % KEY_PASSWORD}{engine}{after}\n".encode())
    host.write("/etc/apache2/sites-enabled/estate.conf", HTTPD)
    host.write("/etc/nginx/conf.d/estate.conf", NGINX)
    host.write("/etc/systemd/system/haproxy.service.d/container.conf", "[Service]\nBindReadOnlyPaths=\n")
    host.sh(
        f"cp {KEYS}/trust.jks /etc/tomcat10; echo 'JAVA_OPTS={QUICK_JVM}' >>/etc/default/tomcat10\n"
        f"printf 'billing.port=8443\\nbilling.secret={STORE_PASSWORD}\\n' >>/etc/tomcat10/catalina.properties\n"
        "a2enmod -q ssl proxy_http; rm /etc/nginx/sites-enabled/default\n"
        f"printf 'frontend edge\\n bind :7443 ssl crt {KEYS}/edge.pem\\n http-request return status 204\\n' "
        ">>/etc/haproxy/haproxy.cfg\n"
        f"chown postgres {KEYS}/db.key; chmod 600 {KEYS}/db.key\n"
        f"pg_conftool set ssl_cert_file {KEYS}/db.crt; pg_conftool set ssl_key_file {KEYS}/db.key\n"
        f"postconf -e smtpd_tls_cert_file={KEYS}/mail.crt smtpd_tls_key_file={KEYS}/mail.key\n"
        "postconf -e smtpd_tls_security_level=may; systemctl daemon-reload\n"
        'units="tomcat10 apache2 nginx haproxy postgresql@$(ls /etc/postgresql)-main postfix"\n'
        "systemctl enable $units; systemctl restart $units"
    )
    for port in (8443, 9444):
        wait_for_tls(host, port)


def _install_liberty(host: Host) -> None:
    stand_ins.install(host, "liberty Orders")
    for name, text in LIBERTY_FILES.items():
        host.write(f"{LIBERTY}/{name}", text)
    host.sh(f"mkdir -p {LIBERTY}/resources/security; cp {KEYS}/trust.jks {LIBERTY}")
    store(host, f"{LIBERTY}/resources/security/orders.jks", "JKS", "orders", "proxy")
    host.sh(f"chown -R liberty {LIBERTY}")
    start(host, "orders", "liberty", "/opt/wlp/bin/server run Orders", "SuccessExitStatus=143")


def wait_for_tls(host: Host, port: int) -> None:
    asking = f"{{ timeout 20 openssl s_client -connect localhost:{port} </dev/null 2>&1 || true; }} | grep -c BEGIN"
    host.sh(f"for each in $(seq 180); do {asking} && exit; sleep 1; done; exit 1")


def answer(host: Host, name: str, port: int, with_certificate: bool, path: str = "/") -> str:
    """The chain, what was agreed and asked for, and the status of a request."""
    words = f"-connect localhost:{port} -servername {name}.example.com {PROTOCOLS.get(name, '-ign_eof')}"
    words += f" -cert {KEYS}/proxy.pem" if with_certificate else ""
    request = "" if name in PROTOCOLS else rf"GET {path} HTTP/1.0\r\nHost: {name}.example.com\r\n\r\n"
    shown = host.run(
        f"printf '{request}' | timeout 30 stdbuf -oL openssl s_client -showcerts {words} 2>&1"
    ).stdout.decode()
    telling = ("MII", "HTTP/1", "New, ", "Acceptable", "CN=")
    return "\n".join(line for line in shown.splitlines() if line.startswith(telling))


def answers(host: Host) -> Record:
    found = {
        (name, own): answer(host, name, port, own) for name, (_key, port) in SERVERS.items() for own in (False, True)
    }
    return {
        **{f"{name} {own}": each for (name, own), each in found.items()},
        "proxy": answer(host, "shop", 443, False, "/billing/"),
    }


if __name__ == "__main__":
    install(Host(sys.argv[1]))
