# shellcheck shell=sh
# reset.sh [apache2 | nginx] [-]: takes a host of the image debian13-stack or debian13-web back to packages that were
# just installed, with that server running. With `-`, it takes the host to the snapshot in standard input instead.
set -eu
cd /etc
servers=apache2
[ ! -d nginx ] || servers="apache2 nginx"
# shellcheck disable=SC2086
[ -e /opt/lab/etc.tar ] || tar -cf /opt/lab/etc.tar $servers opencryptoki group gshadow ssl/openssl.cnf
systemctl stop 'lab-*' 'zlinux-crypto-resume-*'
for server in $servers; do
    systemctl --no-reload unmask "$server"
    systemctl stop "$server"
    rm -rf "/etc/$server" "/etc/systemd/system/$server.service.d"
done
systemctl stop pkcsslotd
rm -rf /etc/zlinux-crypto /var/lib/zlinux-crypto /run/zlinux-crypto /usr/local/libexec/zlinux-crypto \
    /var/lib/softhsm/tokens/* /var/lib/opencryptoki/second /dev/shm/var.lib.opencryptoki* /tmp/lab
find /var/lib/opencryptoki -type f -delete
stores=/var/lib/opencryptoki
[ ! -d /var/lib/softhsm ] || stores="$stores /var/lib/softhsm"
# shellcheck disable=SC2086
find $stores -exec python3 -c 'import os, sys
for path in sys.argv[1:]:
    for name in os.listxattr(path):
        if "posix_acl" in name:
            os.removexattr(path, name)' {} +
mkdir /tmp/lab
if [ "${2:-}" ]; then tar -x --acls --numeric-owner -C /; else tar -xf /opt/lab/etc.tar; fi
systemctl daemon-reload
systemctl reset-failed
systemctl start pkcsslotd "${1:-apache2}"
