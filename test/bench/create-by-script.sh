#!/usr/bin/env bash
# kubeadm's own procedure, with no check and no undo. The folder holds HOST.yaml for each host, and containerd's settings.
#   create-by-script.sh SSH_CONFIG PROGRAMS IMAGES CNI CONTROL_PLANE_HOST... WORKER
# shellcheck disable=SC2029,SC2016 # the commands are put together here on purpose
set -euo pipefail
config=$1 programs=$2 images=$3 cni=$4 first=$5
shift 4
hosts=("$@") worker=${*: -1}

on() { ssh -F "$config" "$1" "sudo sh -ec ${2@Q}"; }
kubectl() { on "$first" "kubectl --kubeconfig /etc/kubernetes/admin.conf $*"; }

prepare() {
  local names=(kubeadm kubelet)
  [ "$1" = "$worker" ] || names+=(kubectl)
  tar -chC "$programs" "${names[@]}" | on "$1" 'tar -xC /usr/local/bin'
  tar -c config.toml base-spec.json | on "$1" 'tar -xC /etc/containerd'
  on "$1" 'sysctl -qw net.ipv4.ip_forward=1; cat >/etc/systemd/system/kubelet.service
    systemctl daemon-reload; systemctl enable -q kubelet containerd; systemctl start containerd' <<'UNIT'
[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=/usr/local/bin/kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS
Restart=always
RestartSec=2
[Install]
WantedBy=multi-user.target
UNIT
  for image in "$images"/*.tar; do on "$1" 'ctr -n k8s.io images import -' <"$image"; done
  on "$1" 'cat >/root/kubeadm.yaml' <"$1.yaml"
}

join() {
  on "$1" 'mkdir -p /var/lib/refloat/join; cat >/var/lib/refloat/join/discovery.conf' <discovery.conf
  [ "$1" = "$worker" ] || on "$1" 'mkdir -p /etc/kubernetes/pki; tar -xC /etc/kubernetes/pki' <keys.tar
  on "$1" 'kubeadm join --config /root/kubeadm.yaml'
}

pids=()
for host in "${hosts[@]}"; do prepare "$host" & pids+=($!); done
for pid in "${pids[@]}"; do wait "$pid"; done

on "$first" 'kubeadm init --config /root/kubeadm.yaml'
token=$(on "$first" 'kubeadm token create')
on "$first" 'cat /etc/kubernetes/admin.conf' | sed -e '/client-certificate-data/d' -e "s/client-key-data:.*/token: $token/" >discovery.conf
on "$first" 'cd /etc/kubernetes/pki; tar -c ca.* sa.* front-proxy-ca.* etcd/ca.*' >keys.tar
kubectl apply --server-side --force-conflicts -f - <"$cni"

join "$worker" &
for host in "${hosts[@]:1:$#-2}"; do join "$host"; done
wait $!
kubectl wait --for=condition=Ready --timeout=5m "${hosts[@]/#/node/}"
