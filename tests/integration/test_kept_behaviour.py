"""What real httpd and nginx took from an adopted site's files and unit, and still do with the key in the token."""

import re

import pytest

from lab import runs
from lab.authority import Authority, key_pem, new_key, pem
from lab.examples import certificate, token, web_host
from lab.runs import by_modules
from lab.steps import change_of

KEYS = "/etc/ssl/site"
OVERRIDE = "/etc/systemd/system/apache2.service.d/override.conf"
RSA_CLIENT = "-tls1_2 -cipher AES128-GCM-SHA256"
UNITS = {"apache": "apache2", "nginx": "nginx"}
SITES = {
    "apache": """\
<VirtualHost *:443>
    ServerName {name}.example.com
    SSLEngine on
    SSLCertificateFile /etc/ssl/site/{name}.crt
    SSLCertificateKeyFile /etc/ssl/site/site.key
</VirtualHost>
""",
    "nginx": """\
server {{
    listen 443 ssl;
    server_name {name}.example.com;
    ssl_certificate /etc/ssl/site/{name}.crt;
    ssl_certificate_key /etc/ssl/site/site.key;
}}
""",
}
ROOT = Authority()
ISSUER = Authority("Issuing CA", ROOT)
KEY = new_key("rsa-2048")
CHAIN = pem(ISSUER.issue(KEY.public_key(), "*.example.com"), ISSUER.certificate)


@pytest.fixture(scope="module")
def shared_host(start_host):
    return start_host("host", slow_logins=True)


def serving(host, role, **files):
    """Starts a site for each certificate file, imports their key, and returns the variables that adopt them."""
    unit = UNITS[role]
    host.write(f"{KEYS}/site.key", key_pem(KEY))
    for name, text in files.items():
        host.write(f"{KEYS}/{name}.crt", text)
    host.write(f"/etc/{unit}/sites-enabled/theirs.conf", "".join(SITES[role].format(name=name) for name in files))
    host.sh(f"{'a2enmod -q ssl' if role == 'apache' else ''}\nsystemctl daemon-reload; systemctl restart {unit}")
    host.converge("pkcs11_token", tokens=[token()])
    supplied = [{"path": f"{KEYS}/{next(iter(files))}.crt"}]
    imported = certificate(key="rsa-2048", names=[], import_path=f"{KEYS}/site.key", certificate_files=supplied)
    host.converge("pkcs11_certificate", certificates=[imported])
    sites = {name: {"adopt": True, "server_name": f"{name}.example.com", "certificate": "www"} for name in files}
    return {**web_host(), "zlinux_apache_sites": None, f"zlinux_{role}_sites": sites}


def converge(host, role, declared):
    return host.converge("service_config", **change_of(host, role, declared))["changed"]


def client(host, options, name="shop"):
    request = f"printf 'HEAD / HTTP/1.0\\r\\nHost: {name}.example.com\\r\\n\\r\\n'"
    connect = f"openssl s_client -ign_eof -connect localhost:443 -servername {name}.example.com"
    return host.sh(f"{request} | {connect} {options} 2>&1 || true")


@pytest.mark.parametrize("role", ["apache", pytest.param("nginx", marks=pytest.mark.slow)])
def test_rsa_key_exchange_works_after_adoption(start_host, host, role):
    host = host if role == "apache" else start_host("nginx", "debian13-nginx", slow_logins=True)
    declared = serving(host, role, shop=CHAIN)
    assert "HTTP/1.1 200" in client(host, RSA_CLIENT)
    assert converge(host, role, declared)
    assert "HTTP/1.1 200" in client(host, RSA_CLIENT)
    host.sh(f"systemctl reload {UNITS[role]}")
    assert host.failed_handshakes() == 0
    assert not converge(host, role, declared)
    assert role == "nginx" or "mpm_event_module" in host.sh("apache2ctl -M")


def test_parameters_and_the_exact_chain_outlast_a_renewal_and_the_original_files(host):
    groups = [host.sh(f"openssl genpkey -genparam -algorithm DH -pkeyopt group:ffdhe{bits}") for bits in (4096, 3072)]
    curve, crossed = host.sh("openssl ecparam -name secp384r1"), pem(Authority("Old root").certify(ROOT, days=-1))
    files = {"shop": f"{CHAIN}{groups[0]}\n{curve}\n", "blog": f"{CHAIN}{crossed}{groups[1]}\n", "wiki": CHAIN}
    declared = serving(host, "apache", **files)

    def seen():
        texts = [client(host, f"-tls1_2 -cipher {kind}", name) for name in files for kind in ("DHE", "ECDHE")]
        return [re.findall(r"(?m)Temp Key: .*|^ *\d s:.*|^HTTP/.*\d", text) for text in texts]

    before = seen()
    assert "4096" in str(before[0])
    assert converge(host, "apache", declared)
    assert seen() == before
    host.sh(f"rm {KEYS}/*")
    assert not converge(host, "apache", declared)

    renewed = pem(ISSUER.issue(KEY.public_key(), "*.example.com", days=200))
    reply = certificate(key="rsa-2048", names=[], certificate_pem=renewed + pem(ISSUER.certificate), issuer="ca")
    assert host.converge("certificate_renewal", certificates=[reply])["changed"]
    assert all(renewed in client(host, "", name) for name in files)
    assert seen() == before
    assert not converge(host, "apache", declared)


@pytest.mark.slow
def test_units_own_openssl_configuration_still_applies(host):
    limits = "openssl_conf = init\n[init]\nssl_conf = ssl\n[ssl]\nsystem_default = all\n[all]\nGroups = secp384r1\n"
    host.write("/etc/ssl/httpd.cnf", limits)
    host.write(OVERRIDE, "[Service]\nEnvironment=OPENSSL_CONF=/etc/ssl/httpd.cnf\n")
    declared = serving(host, "apache", shop=CHAIN)
    assert converge(host, "apache", declared)
    assert ["HTTP/1.1 200" in client(host, f"-tls1_3 -groups {each}") for each in ("P-384", "X25519")] == [True, False]
    assert not converge(host, "apache", declared)


@pytest.mark.slow
def test_missing_provider_is_predicted_and_installed(host, tmp_path):
    declared = serving(host, "apache", shop=CHAIN)
    declared["zlinux_certificates"]["www"] = {"token": "main", "remote_src": True, "certificate": f"{KEYS}/shop.crt"}
    assert "RSA key exchange" in runs.failure(host, tmp_path, "site", {**declared, "zlinux_apache_interface": "engine"})
    host.sh("dpkg --remove pkcs11-provider")
    assert "+pkcs11-module-path" in host.site(tmp_path, declared, "--check", "--diff").output
    assert host.site(tmp_path, declared).status == 0
    assert "HTTP/1.1 200" in client(host, RSA_CLIENT)
    assert by_modules(host, tmp_path, "site", declared)["changes"] == []
