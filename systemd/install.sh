#!/bin/sh
# Installs or upgrades rigd as a service on Debian: sudo systemd/install.sh
# With CAMERA_PORT set to a network port, it also gives that port an address for a GigE camera.
# With DESTDIR set, it only lays out the units and settings under that folder.
set -eu
umask 022
here=$(dirname "$(readlink -f "$0")")
root=${DESTDIR:-}
python=${PYTHON:-/usr/bin/python3}
port=${CAMERA_PORT:-}

fail() {
    echo "install.sh: $1" >&2
    exit 1
}

check_port() {
    [ -e "/proc/sys/net/ipv4/conf/$port/rp_filter" ] && [ "$port" != all ] && [ "$port" != default ] ||
        fail "there is no network port $port: see 'ip link'"
    [ -z "$(ip route show default dev "$port"; ip -6 route show default dev "$port")" ] ||
        fail "$port is this machine's way to the network: give the camera a port of its own"
}

install_program() {
    [ "$(id -u)" = 0 ] || fail "run this with sudo"
    [ -d /run/systemd/system ] || fail "systemd is not running here: start the daemon with 'rigd run'"
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "rigd needs Python 3.11 or later: name one in PYTHON"
    libraries='import ctypes, ensurepip; ctypes.CDLL("libdc1394.so.25"); ctypes.CDLL("libaravis-0.8.so.0")'
    if ! "$python" -c "$libraries" 2>/dev/null || ! command -v ip >/dev/null; then
        apt-get update
        apt-get install --yes python3-venv libdc1394-25 libaravis-0.8-0 iproute2
    fi
    "$python" -m venv /opt/rigd
    /opt/rigd/bin/pip install --quiet "$here/.."
    ln -sf /opt/rigd/bin/rigd /usr/local/bin/rigd
}

install_files() {
    install -D -m 644 -t "$root/etc/systemd/system" "$here/rigd.service" "$here/rigd-web.service"
    install -D -m 644 "$here/rigd.sysusers" "$root/etc/sysusers.d/rigd.conf"
    install -D -m 644 -t "$root/etc/udev/rules.d" "$here/70-rigd.rules"
    install -D -m 644 -t "$root/etc/sysctl.d" "$here/60-rigd.conf"
    settings=$root/etc/rigd/rigd.toml
    [ -e "$settings" ] || [ -L "$settings" ] || install -D -m 644 "$here/rigd.toml" "$settings"
}

install_port() {
    install -D -m 644 -t "$root/etc/systemd/system" "$here/rigd-port@.service"
    # NetworkManager would wait for DHCP, and take the address away each time that fails.
    mkdir -p "$root/etc/NetworkManager/conf.d"
    printf '[device-rigd]\nmatch-device=interface-name:%s\nmanaged=0\n' "$port" \
        >"$root/etc/NetworkManager/conf.d/rigd.conf"
}

# Into the service's own cache, while any earlier daemon still captures.
compile() {
    echo "Compiling for this processor, which takes a minute."
    systemd-run --quiet --wait --pipe --collect --uid=rigd --nice=10 --property=CacheDirectory=rigd \
        --setenv=NUMBA_CACHE_DIR=/var/cache/rigd \
        /opt/rigd/bin/rigd run --compile-only --config /etc/rigd/rigd.toml </dev/null ||
        echo "install.sh: nothing was compiled, so the first start will be slow" >&2
}

start() {
    systemd-sysusers rigd.conf
    compile
    if [ -S /run/udev/control ]; then
        udevadm control --reload
        udevadm trigger --subsystem-match=usb
    fi
    systemctl daemon-reload
    /lib/systemd/systemd-sysctl --prefix=/net/core/rmem_max --prefix=/net/ipv4/conf/all/rp_filter ||
        echo "install.sh: the network limits could not be set: see 'rigd check'" >&2
    if [ -n "$port" ]; then
        nmcli device set "$port" managed no 2>/dev/null || true
        systemctl enable --now "$(systemd-escape --template=rigd-port@.service "$port")"
    fi
    systemctl enable rigd rigd-web
    systemctl restart rigd rigd-web
    echo "rigd is running. Name your camera in /etc/rigd/rigd.toml, then see: sudo -u rigd rigd status"
}

[ -z "$port" ] || check_port
[ -n "$root" ] || install_program
install_files
[ -z "$port" ] || install_port
[ -n "$root" ] || start
