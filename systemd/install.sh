#!/bin/sh
# Installs or upgrades rigd as a service on Debian: sudo systemd/install.sh
# With DESTDIR set, it only lays out the units and settings under that folder.
set -eu
umask 022
here=$(dirname "$(readlink -f "$0")")
root=${DESTDIR:-}
python=${PYTHON:-/usr/bin/python3}

fail() {
    echo "install.sh: $1" >&2
    exit 1
}

install_program() {
    [ "$(id -u)" = 0 ] || fail "run this with sudo"
    [ -d /run/systemd/system ] || fail "systemd is not running here: start the daemon with 'rigd run'"
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "rigd needs Python 3.11 or later: name one in PYTHON"
    if ! "$python" -c 'import ctypes, ensurepip; ctypes.CDLL("libdc1394.so.25")' 2>/dev/null; then
        apt-get update
        apt-get install --yes python3-venv libdc1394-25
    fi
    "$python" -m venv /opt/rigd
    /opt/rigd/bin/pip install --quiet "$here/.."
    ln -sf /opt/rigd/bin/rigd /usr/local/bin/rigd
}

install_files() {
    install -D -m 644 -t "$root/etc/systemd/system" "$here/rigd.service" "$here/rigd-web.service"
    install -D -m 644 "$here/rigd.sysusers" "$root/etc/sysusers.d/rigd.conf"
    install -D -m 644 -t "$root/etc/udev/rules.d" "$here/70-rigd.rules"
    settings=$root/etc/rigd/rigd.toml
    [ -e "$settings" ] || [ -L "$settings" ] || install -D -m 644 "$here/rigd.toml" "$settings"
}

start() {
    systemd-sysusers rigd.conf
    if [ -S /run/udev/control ]; then
        udevadm control --reload
        udevadm trigger --subsystem-match=usb
    fi
    systemctl daemon-reload
    systemctl enable rigd rigd-web
    systemctl restart rigd rigd-web
    echo "rigd is running. Name your camera in /etc/rigd/rigd.toml, then see: sudo -u rigd rigd status"
}

[ -n "$root" ] || install_program
install_files
[ -n "$root" ] || start
