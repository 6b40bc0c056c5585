#!/bin/sh
# Names and installs the system packages that are missing for: python, lab, java, tests, browser, s390x, vm, mutants.
set -eu

have() { PATH="$PATH:/usr/sbin:/sbin" command -v "$1" >/dev/null 2>&1; }
missing=""
need() { missing="$missing $*"; }

if have apt-get; then manager=apt; elif have dnf; then manager=dnf; elif have zypper; then manager=zypper; else manager=none; fi

for purpose in "$@"; do
    case "$purpose" in
    python)
        if ! "${PYTHON:=python3}" -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
            echo "Python 3.10 or later is needed. Name one like this: make PYTHON=python3.12 demo" >&2
            exit 1
        fi
        "$PYTHON" -c 'import ensurepip' 2>/dev/null || need python3-venv
        ;;
    lab)
        have podman || need podman
        have runc || need runc
        have fusermount3 || need fuse3
        have cc || need gcc
        [ "$manager" != apt ] || [ -e /usr/include/stdio.h ] || need libc6-dev
        if [ "$manager" = apt ]; then
            have ssh || need openssh-client
            have mmdebstrap || need mmdebstrap
            have iptables || need iptables
            [ -e /usr/share/keyrings/debian-archive-keyring.gpg ] || need debian-archive-keyring
            [ "$(id -u)" = 0 ] || have newuidmap || need uidmap slirp4netns fuse-overlayfs
        else
            have ssh || need openssh-clients
        fi
        ;;
    s390x)
        emulate=yes
        have qemu-s390x-static || need qemu-user-static
        [ "$manager" != apt ] || have arch-test || need arch-test
        have s390x-linux-gnu-gcc || need gcc-s390x-linux-gnu
        [ "$manager" != apt ] || [ -d /usr/s390x-linux-gnu/include ] || need libc6-dev-s390x-cross
        ;;
    vm)
        case "$manager" in
        apt) have qemu-system-s390x || need qemu-system-misc ;;
        *) have qemu-system-s390x || need qemu-system-s390x ;;
        esac
        have qemu-system-x86_64 || need qemu-system-x86
        have mke2fs || need e2fsprogs
        have cpio || need cpio
        have depmod || need kmod
        ;;
    mutants)
        have bwrap || need bubblewrap
        ;;
    java)
        have mvn || need maven
        ;;
    browser)
        have chromium || have chromium-browser || need chromium
        case "$manager" in
        apt) have chromedriver || need chromium-driver ;;
        *) have chromedriver || need chromedriver ;;
        esac
        ;;
    tests)
        have git || need git
        have openssl || need openssl
        case "$manager" in
        apt) have javac || need default-jdk-headless ;;
        *) have javac || need java-devel ;;
        esac
        ;;
    esac
done

as_root=""
[ "$(id -u)" = 0 ] || as_root=sudo

# shellcheck disable=SC2086
if [ -n "$missing" ]; then
    echo "Installing system packages${as_root:+ through sudo}:$missing"
    case "$manager" in
    apt)
        $as_root apt-get update -qq || true # one broken source must not stop the others
        $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends $missing >/dev/null
        ;;
    dnf) $as_root dnf install --quiet --assumeyes $missing ;;
    zypper) $as_root zypper --quiet --non-interactive install $missing ;;
    *)
        echo "No package manager was found, so please install them yourself." >&2
        exit 1
        ;;
    esac
fi

# Where systemd runs, installing the package has done this.
formats=/proc/sys/fs/binfmt_misc
if [ -n "${emulate:-}" ] && [ ! -e $formats/qemu-s390x ]; then
    echo "Registering QEMU for s390x programs, until the next boot"
    [ -e $formats/register ] || $as_root mount -t binfmt_misc binfmt_misc $formats
    cat /usr/lib/binfmt.d/qemu-s390x*.conf | $as_root tee $formats/register >/dev/null
fi
