"""Declarations that many tests start from, and ways to check a token with the vendors' own tools."""

import re
import shlex
import time
from typing import Any

from cryptography import x509

from ansible_collections.zlinux.crypto.plugins.module_utils._base import tls_groups
from ansible_collections.zlinux.crypto.plugins.module_utils._base.x509.certificates import timestamp

from .remote import Host, Record

USER_PIN, SO_PIN, OTHER_PIN = "Usr-7kQ2", "So+9xW4m", "Oth3r-pN"
OTHER_SO_PIN = "N3w+So9z"
SITE_FILE = "/etc/apache2/sites-enabled/zlinux-crypto.conf"
NO_HARDWARE: Record = {"cpacf": [], "cards": [], "openssl_uses_cards": False, "system_ibmca_algorithms": []}
LIBRARIES = {
    "soft": "/usr/lib/x86_64-linux-gnu/pkcs11/libopencryptoki.so",
    "softhsm": "/usr/lib/softhsm/libsofthsm2.so",
}
FOLDERS = {"soft": "/var/lib/opencryptoki/swtok", "softhsm": "/var/lib/softhsm/tokens"}
# The WebSphere paper's steps, as an administrator types them.
PKCSCONF_STEPS = [
    "printf '%s\\n' 87654321 main | pkcsconf -c 3 -I",
    f"printf '%s\\n' 87654321 {SO_PIN} {SO_PIN} | pkcsconf -c 3 -P",
    f"printf '%s\\n' {SO_PIN} {USER_PIN} {USER_PIN} | pkcsconf -c 3 -u",
]


def token(kind: str = "soft", **changes: Any) -> Record:
    return {"name": "main", "type": kind, "user_pin": USER_PIN, "so_pin": SO_PIN, **changes}


def certificate(kind: str | None = "soft", **changes: Any) -> Record:
    held = {"token": {"name": "main", "type": kind, "user_pin": USER_PIN}} if kind else {}
    return {"name": "www", "key": "ec-p256", "names": ["shop.example.com"], **held, **changes}


def with_days_left(days: int) -> Record:
    """The dates of a certificate for a year, as a probe describes them."""
    end = time.time() + (days + 0.5) * 86400
    return {"days_left": days, "not_before": timestamp(end - 365 * 86400), "not_after": timestamp(end)}


def openssl_groups(has_hybrids: bool = True, **limits: Any) -> Record:
    """The groups as a host reports them: with OpenSSL 3.5, or with 3.0, which has no hybrids."""
    library = [name for name in tls_groups.USABLE if has_hybrids or name not in tls_groups.HYBRIDS]
    return {"library": library, "ranks": has_hybrids, "system": None, "fips": False, **limits}


def web_host(kind: str = "soft", key: str = "rsa-2048", user_pin: str = USER_PIN, **variables: Any) -> Record:
    return {
        "zlinux_tokens": {"main": {"type": kind, "user_pin": user_pin, "so_pin": SO_PIN}},
        "zlinux_certificates": {"www": {"token": "main", "key": key, "names": ["shop.example.com"]}},
        "zlinux_apache_sites": {"shop": {"certificate": "www", "expect": "token"}},
        **variables,
    }


def nginx_host(kind: str = "soft", site: Record | None = None, **variables: Any) -> Record:
    declared = web_host(kind, "ec-p256", **variables)
    declared["zlinux_nginx_sites"] = {"shop": {**declared.pop("zlinux_apache_sites")["shop"], **(site or {})}}
    return declared


def on_port(port: int, **variables: Any) -> Record:
    declared = web_host(key="ec-p256", **variables)
    declared["zlinux_apache_sites"]["shop"]["port"] = port
    return declared


def pkcs11_tool(host: Host, kind: str, words: str, pin: str | None = USER_PIN, label: str = "main") -> str:
    login = f"--login --pin {shlex.quote(pin)}" if pin else ""
    return host.sh(f"pkcs11-tool --module {LIBRARIES[kind]} --token-label {label} {login} {words} 2>&1")


def private_keys(host: Host, kind: str, pin: str = USER_PIN) -> list[str]:
    """The labels of the private keys, as OpenSC lists them after a login."""
    return re.findall(r"label: +(.*)", pkcs11_tool(host, kind, "--list-objects --type privkey", pin))


def soft_token_flags(host: Host) -> set[str]:
    return set(re.findall(r"[A-Z_]{3,}", host.sh("pkcsconf -t -c 3 | grep Flags")))


def failure_flags(host: Host) -> set[str]:
    return {flag for flag in soft_token_flags(host) if re.search("COUNT_LOW|FINAL_TRY|LOCKED", flag)}


def folder_state(host: Host, kind: str) -> str:
    """Changes with every write, and so with every login: both libraries rewrite the token's file at each."""
    # SoftHSM touches `generation` whenever it is loaded.
    return host.sh(f"find {FOLDERS[kind]}/ -type f ! -name generation -printf '%p %s %T@\\n' | sort")


def signature_count(host: Host) -> int:
    table = host.sh("pkcsstats --summary --slot 3")
    rows = re.findall(r"^ *CKM_(?:\w*RSA_PKCS(?:_PSS)?|ECDSA\w*) +\|(.*)", table, re.MULTILINE)
    return sum(int(number) for row in rows for number in re.findall(r"\d+", row))


def served(host: Host, port: int = 443, pem: str | None = None) -> x509.Certificate:
    """The certificate that the port serves. With `pem`, that certificate instead, for comparing."""
    return x509.load_pem_x509_certificate((pem or host.tool_output("served.py", port)).encode())


def managed_files(host: Host) -> list[str]:
    """Each file that a run might change, with its owner, mode and checksum, but not gpasswd's backups."""
    places = "find /etc /usr/local ! -name 'group-' ! -name gshadow- ! -name .pwd.lock ! -path /usr/local/libexec"
    return host.sh(
        f"({places} -printf '%p %y %u %g %m %l\\n'; {places} -type f -exec md5sum {{}} +) | sort"
    ).splitlines()


def rollback_options(kind: str | None = "soft", user_pin: str = USER_PIN) -> Record:
    held = {"name": "main", "type": kind, "user_pin": user_pin} if kind else None
    return {"tokens": [held] if held else [], "certificates": [{"name": "www", "token": held}]}


def change_pin_behind_cold_workers(host: Host, may_write: bool) -> None:
    """Restarts httpd, whose workers then have a stale PIN. The token saves their failed logins if they `may_write`."""
    if may_write:
        host.sh(f"python3 -c \"import os; os.removexattr('{FOLDERS['soft']}/NVTOK.DAT', 'system.posix_acl_access')\"")
    host.sh(f"systemctl restart apache2; printf '%s\\n' {USER_PIN} {OTHER_PIN} {OTHER_PIN} | pkcsconf -c 3 -p")


def forget_tokens(host: Host) -> None:
    """Deletes all tokens and their records, which is quicker than a reset of the whole host."""
    host.sh(
        "flock /run/zlinux-crypto/lock true || true\n"
        "rm -rf /var/lib/zlinux-crypto /etc/zlinux-crypto /dev/shm/var.lib.opencryptoki.swtok\n"
        "rm -rf /var/lib/softhsm/tokens/*\n"
        "find /var/lib/opencryptoki/swtok -type f -delete"
    )


def killing_write(path: str, number: int) -> str:
    """With --seccomp-bpf it would be quicker, but most of its kills would miss."""
    return f"strace -f -qq -o /dev/null -P {path} -e trace=write -e inject=write:signal=KILL:when={number}"


def wait_for_resumption(host: Host) -> None:
    """Waits for the unit that restarts the services after a module was killed."""
    host.sh("while systemctl is-active --quiet 'zlinux-crypto-resume-*'; do sleep 0.2; done")


def key_removal(kind: str, pin: str = USER_PIN) -> str:
    login = f"--token-label main --login --pin {shlex.quote(pin)}"
    return f"pkcs11-tool --module {LIBRARIES[kind]} {login} --delete-object --type privkey --label www"
