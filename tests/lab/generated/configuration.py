"""A layout as the configuration files of its server."""

from ..brownfield import KEYS, ROOTS
from .layout import Edit, Keys, Layout, Site

# Lines behind this mark are the owner's edit, which is made by removing it.
LATER = "#later "
SUITES = {
    "ECDHE": "ECDHE+AESGCM:ECDHE+CHACHA20",
    "RSA key exchange": "ECDHE+AESGCM:AES128-GCM-SHA256:AES256-SHA",
    "DHE": "ECDHE+AESGCM:DHE+AESGCM",
}
MISSPELT = {"apache": "Heder", "nginx": "add_heder"}
# The files of the site that a broken edit adds, without their endings.
BROKEN_PAIRS = {"key of another certificate": f"{KEYS}/mixed-up", "key with a typed password": f"{KEYS}/locked"}


def files(layout: Layout) -> dict[str, str]:
    is_apache = layout.server == "apache"
    block, found = _virtual_host if is_apache else _server, {}
    for number, site in enumerate(layout.sites):
        found[f"sites-available/{number}0-{site.name}.conf"] = block(site, _later(layout, site))
    for site in (each for each in layout.listeners if each.key_lines == "snippet"):
        found["snippets/wildcard.conf"] = _key_lines(layout.server, site.keys)
    if layout.edit and layout.edit.kind in BROKEN_PAIRS:
        found["sites-available/90-new.conf"] = [LATER + each for each in _new_site(layout.server, layout.edit)]
    if is_apache:
        ports = sorted({port for site in layout.sites for port in site.ports} - {443})
        found["conf-enabled/ports.conf"] = [f"Listen {port}" for port in ports]
    if layout.snippet_in_http:
        found["conf.d/tls.conf"] = ["include snippets/wildcard.conf;"]
    if layout.stream:
        found["modules-enabled/90-streams.conf"] = _stream(layout.stream)
    return {f"{ROOTS[layout.server]}/{name}": "\n".join([*lines, ""]) for name, lines in found.items()}


def cause(layout: Layout, edit: Edit) -> str:
    """What a refusal has to name."""
    return BROKEN_PAIRS.get(edit.kind) or MISSPELT[layout.server]


def pair(keys: Keys, spec: str) -> tuple[str, str]:
    """The paths of the certificate and the key."""
    stem = f"{KEYS}/{keys.name}-{spec}"
    return (f"{stem}.pem", f"{stem}.pem") if keys.form == "one file" else (f"{stem}.crt", f"{stem}.key")


def _key_lines(server: str, keys: Keys) -> list[str]:
    lines = []
    for certificate, key in (pair(keys, spec) for spec in keys.specs):
        if server == "nginx":
            lines += [f"ssl_certificate {certificate};", f"ssl_certificate_key {key};"]
        else:
            lines += [f"SSLCertificateFile {certificate}", *[f"SSLCertificateKeyFile {key}"] * (key != certificate)]
    return lines + [f"SSLCertificateChainFile {KEYS}/chain.pem"] * (keys.form == "chain file")


def _client_check(server: str, clients: str | None) -> list[str]:
    if not clients:
        return []
    if server == "apache":
        return [f"SSLVerifyClient {clients.removesuffix('d')}", f"SSLCACertificateFile {KEYS}/clients.pem"]
    mode = "on" if clients == "required" else clients
    return [f"ssl_verify_client {mode};", f"ssl_client_certificate {KEYS}/clients.pem;"]


def _later(layout: Layout, site: Site) -> list[str]:
    if not layout.edit or layout.edit.site != site:
        return []
    header = "{} always set X-Edit yes" if layout.server == "apache" else "{} X-Edit yes always;"
    lines = {
        "new header": [header.format("Header" if layout.server == "apache" else "add_header")],
        "new client check": _client_check(layout.server, "optional"),
        "misspelt directive": [header.format(MISSPELT[layout.server])],
    }
    return [LATER + each for each in lines.get(layout.edit.kind, [])]


def _block(start: str, lines: list[str], end: str = "}") -> list[str]:
    return [start, *(f"    {each}" for each in lines), end]


def _virtual_host(site: Site, later: list[str]) -> list[str]:
    lines = [f"ServerName {site.names[0]}", *(f"ServerAlias {each}" for each in site.names[1:]), "SSLEngine on"]
    lines += _key_lines("apache", site.keys) if site.key_lines == "own" else ["Include snippets/wildcard.conf"]
    if site.suites in SUITES:
        lines += [f"SSLCipherSuite {SUITES[site.suites]}", "SSLHonorCipherOrder on"]
    lines += ["SSLProtocol -all +TLSv1.3"] * (site.suites == "TLS 1.3 only")
    lines += [f"SSLOpenSSLConfCmd DHParameters {KEYS}/dh.pem"] * ("DH" in site.parameters)
    lines += ["SSLOpenSSLConfCmd Curves secp384r1:prime256v1"] * ("EC" in site.parameters)
    lines += ["Protocols h2 http/1.1"] * site.http2
    lines += [*_client_check("apache", site.clients), "DocumentRoot /var/www/html"]
    lines += [f"Header always set X-Site {site.name}", 'Header always set X-Client "expr=%{SSL_CLIENT_VERIFY}"']
    addresses = " ".join(f"{'_default_' if site.is_default else '*'}:{port}" for port in site.ports)
    return _block(f"<VirtualHost {addresses}>", lines + later, "</VirtualHost>")


def _nginx_tls(site: Site) -> list[str]:
    lines = [f"listen {port} ssl{' default_server' * site.is_default};" for port in site.ports]
    lines += _key_lines("nginx", site.keys) * (site.key_lines == "own")
    lines += ["include snippets/wildcard.conf;"] * (site.key_lines == "snippet")
    if site.suites in SUITES:
        lines += [f"ssl_ciphers {SUITES[site.suites]};", "ssl_prefer_server_ciphers on;"]
    lines += ["ssl_protocols TLSv1.3;"] * (site.suites == "TLS 1.3 only")
    lines += [f"ssl_dhparam {KEYS}/dh.pem;"] * ("DH" in site.parameters)
    lines += ["ssl_ecdh_curve secp384r1:prime256v1;"] * ("EC" in site.parameters)
    return lines + _client_check("nginx", site.clients)


def _server(site: Site, later: list[str]) -> list[str]:
    lines = [f"server_name {' '.join(site.names)};", *_nginx_tls(site), *["http2 on;"] * site.http2]
    lines += [f"add_header X-Site {site.name} always;", "add_header X-Client $ssl_client_verify always;"]
    return _block("server {", [*lines, "root /var/www/html;", *later])


def _stream(site: Site) -> list[str]:
    return _block("stream {", _block("server {", [*_nginx_tls(site), "proxy_pass 127.0.0.1:80;"]))


def _new_site(server: str, edit: Edit) -> list[str]:
    keys = Keys("new", (), (), "no chain")
    site, stem = Site("new", ("new.example.com",), edit.site.ports, keys), BROKEN_PAIRS[edit.kind]
    if server == "apache":
        return _virtual_host(site, [f"SSLCertificateFile {stem}.crt", f"SSLCertificateKeyFile {stem}.key"])
    return _server(site, [f"ssl_certificate {stem}.crt;", f"ssl_certificate_key {stem}.key;"])
