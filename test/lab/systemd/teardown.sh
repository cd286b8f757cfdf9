#!/usr/bin/env bash
# Removes all that a systemd lab makes on the machine, however far it got. The caller holds the lab's lock.
#   teardown.sh STATE_FOLDER NAME
set -euo pipefail
state=$1 name=$2

for container in "$state"/runc/*/; do
  [ ! -d "$container" ] || runc --root "$state/runc" delete --force "$(basename "$container")"
done
find /sys/fs/cgroup -ignore_readdir_race -depth -type d -path "*/$name-host-*" -delete

[ ! -e "/sys/class/net/$name" ] || ip link delete "$name"
[ ! -e "/run/netns/$name" ] || ip netns delete "$name"

for root in "$state"/hosts/*/root; do
  ! mountpoint --quiet "$root" || umount --lazy "$root"
done
rm -rf --one-file-system "$state"
