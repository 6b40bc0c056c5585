"""ihs.py VERSION TOOL ARGUMENT...: apachectl and sslstash. It checks IBM's directives, and runs real httpd."""

import base64
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NoReturn
from urllib.parse import quote

HOME = Path("/opt/IBM/HTTPServer")
MODULES = "/usr/lib/apache2/modules"
version, tool, words = tuple(map(int, sys.argv[1].split("."))), sys.argv[2], sys.argv[3:]
PROTOCOLS = {"SSLv2": "", "SSLv3": "", "TLSv10": "TLSv1", "TLSv11": "TLSv1.1", "TLSv12": "TLSv1.2"}
PROTOCOLS.update({"TLSv13": "TLSv1.3"} if version >= (9, 0, 5, 2) else {})
GLOBAL_ONLY = ("sslcacheenable", "sslcachedisable", "sslcacheportfilename")
INHERITED = ("sslenable", "ssldisable", "keyfile", "sslservercert")
IN_HOST = (
    *("sslenable", "keyfile", "sslservercert", "sslpkcsdriver", "sslstashfile", "sslattributeset"),
    *("sslprotocoldisable", "sslprotocolenable", "sslcipherspec", "sslclientauth", "sslv3timeout", "sslfipsenable"),
)
# With SNI the first virtual host of an address decides the handshake, and the others have only these.
BESIDE_DEFAULT = {"sslenable", "keyfile", "sslservercert"}
AES = ("128_GCM_SHA256", "256_GCM_SHA384", "128_CBC_SHA", "256_CBC_SHA", "128_CBC_SHA256")
SUITES = [f"TLS_RSA_WITH_AES_{each}" for each in (*AES, "256_CBC_SHA256")]
SUITES += [f"TLS_ECDHE_{key}_WITH_AES_{each}" for key in ("RSA", "ECDSA") for each in (*AES, "256_CBC_SHA384")]
if "TLSv13" in PROTOCOLS:
    SUITES += ["TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"]
    SUITES += [f"TLS_ECDHE_{key}_WITH_CHACHA20_POLY1305_SHA256" for key in ("RSA", "ECDSA")]
Host = dict[str, list[list[str]]]


def invalid(problem: str) -> NoReturn:
    sys.exit(f"Syntax error: {problem}")


def abort(message: str) -> NoReturn:
    with open(HOME / "logs/error_log", "a") as log:
        log.write(f"[crit] Error 430 initializing SSL environment, aborting startup\n[error] {message}\n")
    sys.exit(1)


def read(path: Path) -> list[list[str]]:
    lines = [shlex.split(line) for line in path.read_text("latin-1").splitlines() if not line.strip().startswith("#")]
    return [each for line in filter(None, lines) for each in (read(HOME / line[1]) if line[0] == "Include" else [line])]


def check(name: str, values: list[str], in_host: bool, loaded: bool) -> None:
    if not loaded or name not in (*INHERITED, *(IN_HOST if in_host else GLOBAL_ONLY)):
        invalid(f"Invalid command '{name}', perhaps misspelled or defined by a module not included")
    if name.startswith("sslprotocol") and not set(values) <= set(PROTOCOLS):
        invalid(f"SSL0325E: Invalid protocol in {values}")
    if name == "sslcipherspec" and values[0] not in ("ALL", *PROTOCOLS):
        invalid(f"SSL0320E: Invalid protocol {values[0]}")
    if name == "sslcipherspec" and values[1] != "NONE" and values[1].lstrip("+") not in SUITES:
        invalid(f"Unknown cipher {values[1]}")
    if name == "sslenable" and values not in ([], ["SNI"] if version >= (9,) else []):
        invalid(f"SSLEnable does not take {values}")
    if name in ("keyfile", "sslstashfile", "sslpkcsdriver") and not os.path.getsize(values[0]):
        invalid(f"{name}: file '{values[0]}' does not exist or is empty")
    if name == "sslclientauth" and values[0] not in ("None", "Optional", "Required"):
        invalid(f"SSL0324E: Invalid argument {values[0]}")


def key_of(host: Host, stem: str) -> str:
    """Writes the certificate and the signers beside `stem`, and returns where the key is."""
    stored = json.loads(Path(host["keyfile"][0][0]).read_text())
    database = stored["entries"]
    Path(stem + ".ca").write_text("".join(each["pem"] for each in database.values() if not each["personal"]))
    token, _colon, label = " ".join(host.get("sslservercert", [[stored.get("default", "")]])[0]).rpartition(":")
    if not token:
        if label not in database:
            abort("SSL0227E: no such label")
        Path(stem + ".crt").write_text(database[label]["pem"])
        return stem + ".crt"
    library = host["sslpkcsdriver"][0][0]
    fetch = [
        "pkcs11-tool",
        "--module",
        library,
        "--token-label",
        token,
        "--read-object",
        "--type=cert",
        "--label",
        label,
    ]
    found = subprocess.run(fetch, capture_output=True, check=False)
    if b"No slot with token named" in found.stderr:
        abort("SSL0153E: Initialization error, The PKCS#11 driver failed to find the token specified by the caller.")
    if found.returncode:
        abort("SSL0227E: SSL Handshake Failed, Specified label could not be found in the key file.")
    subprocess.run(["openssl", "x509", "-inform", "DER", "-out", stem + ".crt"], input=found.stdout, check=True)
    pin = base64.b64decode(Path(host["sslstashfile"][0][0]).read_bytes()[8:]).decode()
    engine = f"[p11]\nengine_id = pkcs11\nMODULE_PATH = {library}\nPIN = '{pin}'\ninit = 0\n"
    (HOME / "logs/openssl.cnf").write_text(f"openssl_conf = init\n[init]\nengines = all\n[all]\npkcs11 = p11\n{engine}")
    return f"pkcs11:token={quote(token)};object={quote(label)};type=private"


def can_present(host: Host, stem: str) -> bool:
    """GSKit wants its own chain up to a self-signed root. An import brings the file's CAs into the database."""
    entries = json.loads(Path(host["keyfile"][0][0]).read_text())["entries"].values()
    # Its own comes first, since OpenSSL tries only the first of two self-signed certificates with one name.
    Path(stem + ".all").write_text(Path(stem + ".crt").read_text() + "".join(each["pem"] for each in entries))
    verify = ["openssl", "verify", "-no_check_time", "-trusted", stem + ".all", stem + ".crt"]
    return subprocess.run(verify, capture_output=True, check=False).returncode == 0


def in_effect(host: Host, default: Host) -> Host:
    if host is default or default.get("sslenable") != [["SNI"]]:
        return default
    if not set(host) <= BESIDE_DEFAULT or host.get("keyfile") != default["keyfile"]:
        invalid(f"With SNI a virtual host has the first one's KeyFile and no more than {sorted(BESIDE_DEFAULT)}")
    return {**default, "sslservercert": host["sslservercert"]}


def suites_of(host: Host) -> list[str]:
    named = [values[1].lstrip("+") for values in host.get("sslcipherspec", []) if values[1] != "NONE"]
    return [each for each in named if "_AES_" in each or "sslfipsenable" not in host]


def dump(host: Host) -> None:
    print(f"SSL enabled: YES\nFIPS enabled: {int('sslfipsenable' in host)}")
    for protocol in ("TLSv12", "TLSv13")[: 1 + ("TLSv13" in PROTOCOLS)]:
        suites = [f"{each}(00)" for each in suites_of(host) if ("_WITH_" in each) == (protocol == "TLSv12")]
        print(f"Ciphers for {protocol}: {','.join(suites)}")


def tls_lines(host: Host, stem: str) -> list[str]:
    listed = subprocess.check_output(["openssl", "ciphers", "-stdname", "ALL"], text=True)
    names = dict(re.findall(r"^(\S+) +- (\S+)", listed, re.MULTILINE))
    suites = [names[each] for each in suites_of(host)]
    off = {word for values in host.get("sslprotocoldisable", []) for word in values}
    verify = host.get("sslclientauth", [["None"]])[0][0].lower().replace("required", "require")
    tls13, older = ([each for each in suites if each.startswith("TLS_") == wanted] for wanted in (True, False))
    key = key_of(host, stem)
    if not can_present(host, stem):
        abort("SSL0208E: SSL Handshake Failed, Certificate validation error.")
    return [
        f'SSLCertificateKeyFile "{key}"\nSSLCertificateFile {stem}.crt',
        "SSLEngine on\nSSLSessionTickets off",
        "SSLProtocol -all " + " ".join(f"+{name}" for word, name in PROTOCOLS.items() if name and word not in off),
        *(f"SSLCipherSuite {prefix}{':'.join(each)}" for prefix, each in (("TLSv1.3 ", tls13), ("", older)) if each),
        *([] if verify == "none" else [f"SSLVerifyClient {verify}\nSSLVerifyDepth 5\nSSLCACertificateFile {stem}.ca"]),
    ]


def whole_server(config: Path) -> Host:
    """What a virtual host inherits, wherever the line stands."""
    found: Host = {}
    is_outside = True
    for name, *values in read(config):
        is_outside = name == "</VirtualHost>" or (is_outside and name != "<VirtualHost")
        if is_outside and name.lower() in INHERITED:
            found[name.lower()] = [values]
    return {name: values for name, values in found.items() if name != "ssldisable"}


def translate(config: Path, starting: bool) -> str:
    lines = [
        f"LoadModule {name}_module {MODULES}/mod_{name}.so" for name in ("mpm_event", "authz_core", "access_compat")
    ]
    host: Host | None = None
    loaded, address = False, ""
    defaults: dict[str, Host] = {}
    inherited = whole_server(config)
    for name, *values in read(config):
        if name == "LoadModule" and values[0] == "ibm_ssl_module":
            lines += [f"LoadModule {each}_module {MODULES}/mod_{each}.so" for each in ("ssl", "socache_shmcb")]
            loaded = True
        elif name == "LoadModule":
            lines.append(f"LoadModule {values[0]} {MODULES}/{os.path.basename(values[1])}")
        elif name.lower().startswith("ssl") or name == "KeyFile":
            check(name.lower(), values, host is not None, loaded)
            lines += ["SSLSessionCache shmcb:logs/sidd(512000)"] if name == "SSLCacheEnable" else []
            ({} if host is None else host).setdefault(name.lower(), []).append(values)
        elif name == "Require" and version < (9,):
            invalid("Apache 2.2 has no `Require all granted`")
        else:
            if name == "</VirtualHost>" and host is not None:
                host = {} if "ssldisable" in host else {**inherited, **host}
            if name == "</VirtualHost>" and host and "sslenable" in host:
                host = in_effect(host, defaults.setdefault(address, host))
                lines += tls_lines(host, f"{HOME}/logs/host{len(lines)}") if starting else []
                if "-DDUMP_SSL_CONFIG" in words:
                    dump(host)
            address = values[0] if name == "<VirtualHost" else address
            host = {} if name == "<VirtualHost" else None if name == "</VirtualHost>" else host
            quoted = (
                f'"{value.rstrip(">")}"' + ">" * value.endswith(">") if " " in value else value for value in values
            )
            lines.append(" ".join([name, *quoted]))
    if loaded and "-DDUMP_SSL_CIPHERS" in words:  # no source shows its layout, so this is the other dump's
        print(",".join(f"{each}(00)" for each in SUITES))
    return "\n".join(lines) + "\n"


def apachectl() -> None:
    if words == ["-v"]:
        print(f"Server version: IBM_HTTP_Server/{sys.argv[1]} (Unix)")
        return
    config = Path(words[words.index("-f") + 1]) if "-f" in words else HOME / "conf/httpd.conf"
    action = words[:1] if words[0] == "-t" else words[:2]
    if action == ["-t"] and words[-1].startswith("-DDUMP_SSL_"):
        translate(config, starting=False)
        return
    os.umask(0o077)
    translated = HOME / ("logs/checked.conf" if action == ["-t"] else "logs/translated.conf")
    if action == ["-k", "stop"]:
        os.kill(int((HOME / "logs/httpd.pid").read_text()), 15)
        return
    (HOME / "logs/openssl.cnf").touch()
    translated.write_text(translate(config, action != ["-t"]))
    environment = {**os.environ, "OPENSSL_CONF": str(HOME / "logs/openssl.cnf") if action != ["-t"] else os.devnull}
    os.execve("/usr/sbin/apache2", ["httpd", "-f", str(translated), *action], environment)


if tool == "apachectl":
    apachectl()
elif len(words) == 4 and (words[0], words[2]) == ("-c", "crypto"):
    Path(words[1]).write_bytes(os.urandom(8) + base64.b64encode(words[3].encode()))
else:
    sys.exit("Usage: sslstash [-c] <file> <function> <password>")
