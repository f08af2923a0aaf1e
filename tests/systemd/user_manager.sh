#!/bin/sh
# Runs a real systemd on the units in $1, in namespaces and a cgroup that nothing else sees.
# Start it under `unshare --pid --fork --mount --mount-proc --net --cgroup`, in an empty cgroup.
set -eu
mount -t tmpfs tmpfs /run
mount -t cgroup2 cgroup2 /sys/fs/cgroup
touch "$1/console"
[ ! -e /dev/console ] || mount --bind "$1/console" /dev/console # where it logs
mkdir -p /run/systemd/system /run/user/0
# What the sandbox mounts over the paths that it hides; a system manager would make it.
ln -s /run/user/0/systemd/inaccessible /run/systemd/inaccessible
export HOME="$1" XDG_RUNTIME_DIR=/run/user/0 SYSTEMD_UNIT_PATH="$1/units"
/lib/systemd/systemd --user --log-target=console &
until [ -S /run/user/0/systemd/private ]; do sleep 0.05; done
touch "$1/listening"
wait
