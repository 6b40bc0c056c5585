# shellcheck shell=sh
# Turns a Debian root into a lab host, with an administrator who can use sudo.
useradd --create-home --shell /bin/bash admin
echo 'admin ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/admin
echo 'AuthorizedKeysFile /etc/ssh/lab_authorized_keys' >/etc/ssh/sshd_config.d/lab.conf

# Official images forbid packages to start their services. Real hosts do not.
rm -f /usr/sbin/policy-rc.d
: >/etc/machine-id
systemctl mask getty.target apt-daily.timer apt-daily-upgrade.timer logrotate.timer

# pkcsslotd's sandbox needs privileges that a container lacks.
mkdir -p /etc/systemd/system/pkcsslotd.service.d
{
    printf '%s\n' '[Service]' SystemCallFilter= RestrictAddressFamilies=
    printf '%s=no\n' ProtectClock ProtectKernelTunables ProtectKernelModules ProtectKernelLogs ProtectHostname \
        RestrictRealtime RestrictNamespaces RestrictSUIDSGID MemoryDenyWriteExecute PrivateDevices LockPersonality
} >/etc/systemd/system/pkcsslotd.service.d/container.conf
