#!/bin/sh
# The steps of by-script.sh, as root on one of kubeadm's control-plane hosts.
#   kubeadm-member.sh SNAPSHOT CLUSTER_TOKEN STEP...
set -eu
snapshot=$1 token=$2
shift 2
data=/var/lib/etcd pki=/etc/kubernetes/pki/etcd pids=/run/control-plane.pids

# The process of the static pod's container with this name.
pid_of() {
  ctr --namespace k8s.io containers list --quiet "labels.\"io.kubernetes.container.name\"==$1" >"$pids.containers"
  ctr --namespace k8s.io tasks list | grep -Ff "$pids.containers" | awk '$3 == "RUNNING" { print $2 }'
}

from_image() {
  program=$1
  shift
  "/proc/$(pid_of etcd)/root/usr/local/bin/$program" "$@"
}

etcdctl() { from_image etcdctl --cacert $pki/ca.crt --cert $pki/server.crt --key $pki/server.key "$@"; }

etcd_flag() { sed -n "s/^ *- --$1=//p" /etc/kubernetes/manifests/etcd.yaml; }

for step; do
  case $step in
    save)
      etcdctl snapshot save "$snapshot"
      chown "$SUDO_USER" "$snapshot"
      ;;
    restore)
      # A manifest lists only the members that joined before its own.
      members=$(etcdctl member list | awk -F ', ' '{ print $3 "=" $4 }' | paste -s -d ,)
      from_image etcdutl snapshot restore "$snapshot" --data-dir $data.new --name "$(etcd_flag name)" \
        --initial-cluster "$members" --initial-cluster-token "$token" \
        --initial-advertise-peer-urls "$(etcd_flag initial-advertise-peer-urls)" \
        --bump-revision 1000000000 --mark-compacted
      ;;
    stop-kubelet) # The pods go on serving.
      systemctl stop kubelet
      for name in kube-apiserver kube-controller-manager kube-scheduler etcd; do pid_of $name; done >$pids
      [ "$(wc -l <$pids)" = 4 ]
      ;;
    kill)
      xargs kill -KILL <$pids
      while read -r pid; do
        while [ -e "/proc/$pid" ]; do sleep 0.01; done
      done <$pids
      ;;
    swap)
      mv -T $data $data.old
      mv -T $data.new $data
      ;;
    start) systemctl start kubelet ;;
    await-etcd) # Its metrics port, 2381, opens once it answers its peers.
      timeout 120 sh -c 'until grep -q ":094D 00000000:0000 0A" /proc/net/tcp; do sleep 0.05; done'
      ;;
    *) exit 2 ;;
  esac
done
