# shellcheck shell=sh
# Takes a host of the image debian13-stack back to packages that were just installed.
set -eu
[ -e /opt/lab/etc.tar ] || tar -cf /opt/lab/etc.tar -C /etc apache2 opencryptoki group gshadow
systemctl stop 'lab-*' 'zlinux-crypto-resume-*'
systemctl unmask apache2
systemctl stop apache2
systemctl stop pkcsslotd
rm -rf /etc/apache2 /etc/zlinux-crypto /var/lib/zlinux-crypto /run/zlinux-crypto /usr/local/libexec/zlinux-crypto \
    /etc/systemd/system/apache2.service.d /var/lib/softhsm/tokens/* /var/lib/opencryptoki/second \
    /dev/shm/var.lib.opencryptoki* /tmp/lab
find /var/lib/opencryptoki -type f -delete
mkdir /tmp/lab
tar -xf /opt/lab/etc.tar -C /etc
systemctl daemon-reload
systemctl reset-failed
systemctl start pkcsslotd apache2
