# SPDX-License-Identifier: GPL-3.0-or-later
"""The files that bring the settings back after a reboot, and after a card's rediscovery."""

from typing import Dict

from ..._hardware import ap
from .settings import Settings

# prng comes first: without it libica in FIPS builds fails its self-test and blocks everything.
MODULES = ("prng", "ap", "zcrypt", "zcrypt_cex4")
UNIT = "zlinux-crypto-zcrypt.service"
SCRIPT = "/etc/zlinux-crypto/zcrypt/apply.sh"
UDEV_RULES = "/etc/udev/rules.d/99-zlinux-crypto-zcrypt.rules"
MANAGED = "# Managed by zlinux.crypto. Changes made here are replaced."

UNIT_TEXT = f"""\
{MANAGED}
[Unit]
Description=Load zcrypt and apply the settings of the Crypto Express cards
DefaultDependencies=no
After=local-fs.target systemd-modules-load.service systemd-udev-trigger.service
Before=sysinit.target pkcsslotd.service

[Service]
Type=oneshot
ExecStart=/bin/sh {SCRIPT} boot

[Install]
WantedBy=sysinit.target
"""

SCRIPT_TEXT = """\
{managed}
# {unit} runs this with the argument "boot", and udev without one whenever a card appears.
status=0

put() {{
    [ ! -e "$1" ] || [ "$(cat "$1")" = "$2" ] || echo "$2" >"$1" || {{ echo "$1 refused $2" >&2; status=1; }}
}}

if [ "${{1:-}}" = boot ]; then
    # A kernel may have these built in, and a host without cards refuses some.
    for module in {modules}; do modprobe --quiet "$module"; done
    # The masks are set only now, before any KVM guest can hold a queue.
{masks}
    # Services look for cards once, when they start.
    for second in $(seq 30); do
        grep -qs '[0-9]$' {bindings} || break
        sleep 1
    done
fi
{settings}
exit $status
"""


def files(settings: Settings) -> Dict[str, str]:
    """Every value in them is a number or has passed `settings.parse`."""
    bus = [f"put {ap.bus_path(attribute)} {value}" for attribute, value in sorted(settings.bus.items())]
    switches = [
        f"put {ap.device_path(name).rstrip('/')}/online {settings.online[name]:d}" for name in settings.switches()
    ]
    script = SCRIPT_TEXT.format(
        managed=MANAGED,
        unit=UNIT,
        modules=" ".join(MODULES),
        masks="\n".join(f"    put {ap.bus_path(name)} {value}" for name, value in settings.mask_writes()),
        bindings=ap.bus_path("bindings"),
        settings="\n".join(bus + switches),
    )
    rules = [MANAGED, f'ACTION=="bind", SUBSYSTEM=="ap", RUN+="/bin/sh {SCRIPT}"']
    if settings.device_mode is not None:
        rules.append(
            f'KERNEL=="z90crypt", GROUP="{settings.device_group or "root"}", MODE="{settings.device_mode:04o}"'
        )
    return {SCRIPT: script, UDEV_RULES: "\n".join(rules) + "\n", f"/etc/systemd/system/{UNIT}": UNIT_TEXT}
