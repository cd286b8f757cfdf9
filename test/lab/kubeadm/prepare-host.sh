#!/bin/sh
# Runs as root in a lab host, and leaves it as Kubernetes' packages and installation guide would: ready for kubeadm.
#   prepare-host.sh PROGRAMS_FOLDER PAUSE_IMAGE IMAGE_ARCHIVE...
set -eu
programs=$1 pause=$2
shift 2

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

# A real host gets all this from its boot. The kubelet gives up if containerd does not answer, so it waits too.
cat >/etc/systemd/system/lab-node.service <<'UNIT'
[Unit]
Description=Routes, forwarding and shared mounts for a Kubernetes node in the lab
Before=containerd.service kubelet.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=mount --make-rshared /
ExecStart=sysctl --quiet --write net.ipv4.ip_forward=1
ExecStart=ip -batch /etc/lab-routes

[Install]
WantedBy=multi-user.target
UNIT
mkdir -p /etc/systemd/system/containerd.service.d
printf '[Unit]\nBefore=kubelet.service\n' >/etc/systemd/system/containerd.service.d/lab.conf

# A user namespace may not lower a process's OOM score, load AppArmor profiles or limit huge pages.
cat >/etc/containerd/config.toml <<TOML
version = 2

[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "$pause"
  disable_apparmor = true
  disable_hugetlb_controller = true
  restrict_oom_score_adj = true

[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "/usr/lib/cni"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
  base_runtime_spec = "/etc/containerd/base-spec.json"
TOML

systemctl --quiet enable lab-node containerd kubelet
systemctl start lab-node containerd
for archive; do ctr --namespace k8s.io images import "$archive" >/dev/null; done
