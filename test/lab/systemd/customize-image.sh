#!/bin/sh
# Runs inside the new root file system, and makes it what all hosts have in common.
set -eu

useradd --create-home --shell /bin/bash --password '*' ops
echo 'ops ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/ops

# A container has no console and no say over the kernel, and timers would only disturb measurements.
systemctl --quiet mask getty.target console-getty.service \
  systemd-binfmt.service systemd-modules-load.service systemd-sysctl.service systemd-journald-audit.socket \
  dev-hugepages.mount sys-kernel-config.mount sys-kernel-debug.mount sys-kernel-tracing.mount \
  dpkg-db-backup.timer fstrim.timer

# Each host makes these itself. An overlay cannot rename a folder that comes from the image.
rm -rf /etc/ssh/ssh_host_* /var/lib/etcd
