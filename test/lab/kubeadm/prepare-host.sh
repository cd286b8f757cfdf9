#!/bin/sh
# Runs as root in a lab host, and leaves it as Kubernetes' packages and installation guide would: ready for kubeadm.
#   prepare-host.sh PROGRAMS_FOLDER IMAGE_ARCHIVE...
set -eu
programs=$1
shift

ln -s "$programs/kubeadm" "$programs/kubelet" "$programs/kubectl" /usr/bin/
mkdir -p /etc/kubernetes/manifests /usr/lib/systemd/system/kubelet.service.d
echo 'KUBELET_EXTRA_ARGS=' >/etc/default/kubelet

cat >/usr/lib/systemd/system/kubelet.service <<'UNIT'
[Unit]
Description=kubelet: The Kubernetes Node Agent
Wants=network-online.target
After=network-online.target

[Service]
ExecStart=/usr/bin/kubelet
Restart=always
StartLimitInterval=0
RestartSec=10

[Install]
WantedBy=multi-user.target
UNIT

cat >/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf <<'UNIT'
[Service]
Environment="KUBELET_KUBECONFIG_ARGS=--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf"
Environment="KUBELET_CONFIG_ARGS=--config=/var/lib/kubelet/config.yaml"
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
EnvironmentFile=-/etc/default/kubelet
ExecStart=
ExecStart=/usr/bin/kubelet $KUBELET_KUBECONFIG_ARGS $KUBELET_CONFIG_ARGS $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
UNIT

sysctl --quiet --write net.ipv4.ip_forward=1
echo 'net.ipv4.ip_forward = 1' >/etc/sysctl.d/90-kubernetes.conf
systemctl --quiet enable containerd kubelet
systemctl start containerd
for archive; do ctr --namespace k8s.io images import "$archive" >/dev/null; done
