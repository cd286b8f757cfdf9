#!/bin/sh
# Installed as rke2-killall.sh or k3s-killall.sh. Like those, it is noisy and goes on after a step that fails.
program=$(basename "$0" -killall.sh)
if [ "$(id -u)" != 0 ]; then
  echo "$program-killall.sh: must be run as root" >&2
  exit 1
fi

if [ "$program" = rke2 ]; then
  NODE_DATA_DIR=${RKE2_DATA_DIR:-/var/lib/rancher/rke2}
  units='rke2-server.service rke2-agent.service'
else
  NODE_DATA_DIR=${K3S_DATA_DIR:-/var/lib/rancher/k3s}
  units=$(find /etc/systemd/system -maxdepth 1 -name 'k3s*.service' -printf '%f\n')
fi

do_unmount_and_remove() {
  for point in $(findmnt --raw --noheadings --output TARGET | grep "^$1" | sort -r); do
    umount "$point" && rm -rf "$point"
  done
}

set -x
for unit in $units; do systemctl stop "$unit"; done
for shim in $(pgrep -f "$NODE_DATA_DIR/data/[^/]*/bin/containerd-shim"); do
  # shellcheck disable=SC2046
  kill -9 "$shim" $(pgrep -P "$shim")
done
# As on a host that was installed before August 2024.
do_unmount_and_remove "$NODE_DATA_DIR"
for link in cni0 flannel.1 kube-ipvs0; do ip link delete "$link"; done
if [ "$program" = rke2 ]; then
  for pod in etcd kube-apiserver kube-controller-manager cloud-controller-manager kube-scheduler kube-proxy; do
    rm -f "$NODE_DATA_DIR/agent/pod-manifests/$pod.yaml"
  done
fi
exit 0
