"""What an administrator, a backup tool or a full disk can do to each thing that the collection manages for httpd."""

from typing import NamedTuple

from .examples import FOLDERS, SITE_FILE

OURS = "/etc/zlinux-crypto"
STATE = "/var/lib/zlinux-crypto"
GUARD = "/usr/local/libexec/zlinux-crypto/pin-guard.pyz"
DROP_INS = "/etc/systemd/system/apache2.service.d"
ENTRY = f"{STATE}/services/apache2.service.json"
GROUPS = {"soft": "pkcs11", "softhsm": "softhsm"}
# The damage shows once the workers have lost what they had open. So it waits until only new ones listen.
# If httpd ends before the reload's command does, systemd reports the reload as failed.
RELOAD = """
main=$(systemctl show --value --property=MainPID apache2); old=$(pgrep -P $main || echo none)
{ systemctl reload apache2 || [ ! -d /proc/$main ]; } && while [ -d /proc/$main ]; do
    pgrep -P $main | grep -vxF "$old" >/dev/null && ! ss -ltnp | grep -oP 'pid=\\K\\d+' | grep -xF "$old" && break
    sleep 0.05
done >/dev/null""".strip()
REREAD = "systemctl daemon-reload"


class Damage(NamedTuple):
    script: str
    cause: str | None = None  # words that name it, where `site` cannot repair it
    remedy: str = ""


EDIT_SITE = f"sed -i 's/Tickets off/Tickets on/' {SITE_FILE}"
CUT_JOURNAL = Damage(
    f"run=$(ls {STATE}/journal/*/entries.json | head -1); cp $run /root/run; truncate -s 40 $run",
    "entries.json is damaged",
    f"cp /root/run $(ls {STATE}/journal/*/entries.json | head -1)",
)


def to_the_service() -> dict[str, Damage]:
    return {
        "guard's owner": Damage(f"chown www-data {GUARD}"),
        "guard emptied": Damage(f"test -e {GUARD} && : >{GUARD}"),
        "guard removed": Damage(f"rm {GUARD}"),
        "drop-ins' owner": Damage(f"chown -R www-data {DROP_INS}"),
        "drop-ins removed": Damage(f"rm {DROP_INS}/zlinux-crypto*; {REREAD}"),
        "folders' modes": Damage(f"chmod 777 {OURS} {OURS}/apache {STATE} $(dirname {GUARD})"),
        "records' modes": Damage(f"chmod -R a+rX {STATE}/journal {STATE}/services {STATE}/tokens"),
        "OpenSSL configuration's owner": Damage(f"chown www-data {OURS}/apache/openssl.cnf"),
        "OpenSSL configuration removed": Damage(f"rm {OURS}/apache/openssl.cnf"),
        "site edited": Damage(EDIT_SITE),
        "site removed": Damage(f"rm {SITE_FILE}; {RELOAD}"),
        "PIN file's mode": Damage(f"chmod 644 {OURS}/apache/pin.cnf"),
        "PIN file removed": Damage(f"rm {OURS}/apache/pin.cnf"),
        "served certificate cut short": Damage(f"truncate -cs 200 {OURS}/apache/shop.crt"),
        "certificate's owner": Damage(f"chown www-data {OURS}/certificates/www.crt"),
        "certificate removed": Damage(f"rm {OURS}/certificates/www.crt"),
        "registry entry removed": Damage(f"rm {ENTRY}"),
        "service stopped": Damage("systemctl stop apache2"),
        "service disabled": Damage("systemctl disable apache2"),
        "service masked": Damage("systemctl mask --now apache2", "masked", "systemctl unmask apache2"),
        "registry entry cut short": Damage(f"truncate -s 40 {ENTRY}", f"{ENTRY} is damaged", f"rm {ENTRY}"),
        # It stops only a run that has something to change.
        "journal cut short, site edited": CUT_JOURNAL._replace(script=f"{CUT_JOURNAL.script}; {EDIT_SITE}"),
    }


def to_the_token(kind: str) -> dict[str, Damage]:
    folder = FOLDERS[kind]
    return {
        "token open to all": Damage(f"chmod -R o+rwX {folder}"),
        "token's owner": Damage(f"chown -R root:root {folder}; {RELOAD}"),
        "token's modes": Damage(f"find {folder}/ -type f | xargs chown root; chmod -R g-rw {folder}/*; {RELOAD}"),
        "user out of the token's group": Damage(f"gpasswd -d www-data {GROUPS[kind]}"),
    }
