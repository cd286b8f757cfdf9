#!/bin/sh
# Installed as rke2-killall.sh or k3s-killall.sh. Like those, it is noisy and goes on after a step that fails.
program=$(basename "$0" -killall.sh)
if [ "$(id -u)" != 0 ]; then
  echo "$program-killall.sh: must be run as root" >&2
  exit 1
fi

if [ "$program" = rke2 ]; then
  data_dir=${RKE2_DATA_DIR:-/var/lib/rancher/rke2}
  units='rke2-server.service rke2-agent.service'
else
  data_dir=${K3S_DATA_DIR:-/var/lib/rancher/k3s}
  units=$(find /etc/systemd/system -maxdepth 1 -name 'k3s*.service' -printf '%f\n')
fi

set -x
for unit in $units; do systemctl stop "$unit"; done
for shim in $(pgrep -f "$data_dir/data/[^/]*/bin/containerd-shim"); do
  # shellcheck disable=SC2046
  kill -9 "$shim" $(pgrep -P "$shim")
done
for link in cni0 flannel.1 kube-ipvs0; do ip link delete "$link"; done
if [ "$program" = rke2 ]; then
  for pod in etcd kube-apiserver kube-controller-manager cloud-controller-manager kube-scheduler kube-proxy; do
    rm -f "$data_dir/agent/pod-manifests/$pod.yaml"
  done
fi
exit 0
