#!/bin/sh
# Joins a blank host to the control plane. Only a host that has the mark is ever made blank again.
PATH=$PATH:/usr/local/bin:/opt/bin
mark=$JOIN_DIR/joining

# Prints what the host has of a cluster. Other static pods, such as kube-vip, are the operator's.
cluster_files() {
  for path in /etc/kubernetes/manifests/etcd.yaml /etc/kubernetes/manifests/kube-apiserver.yaml \
    /etc/kubernetes/manifests/kube-controller-manager.yaml /etc/kubernetes/manifests/kube-scheduler.yaml \
    /etc/kubernetes/kubelet.conf /etc/kubernetes/bootstrap-kubelet.conf /etc/kubernetes/admin.conf \
    /etc/kubernetes/controller-manager.conf /etc/kubernetes/scheduler.conf \
    /var/lib/kubelet/pki/kubelet-client-current.pem ${DATA_DIR:+"$DATA_DIR/member"}; do
    if [ -e "$path" ]; then printf '%s\n' "$path"; fi
  done
}

survey_blank() {
  fact hostname "$(uname -n)"
  fact kubeadm "$(kubeadm version -o short 2>/dev/null || true)"
  fact kubelet "$(kubelet --version 2>/dev/null || true)"
  [ ! -e "$mark" ] || fact marked yes
  cluster_files | while IFS= read -r path; do fact trace "$path"; done
}

# begin_join SHARED_FILE...: the mark lists those that are about to be copied here.
begin_join() {
  [ -z "$(cluster_files)" ] || die "this host belongs to a cluster: it has $(cluster_files)"
  (umask 077 && mkdir -p "$JOIN_DIR")
  for path; do [ -e "$path" ] || printf '%s\n' "$path"; done >"$mark"
  sync "$mark" "$JOIN_DIR" "$STATE_DIR"
}

check_join() {
  sync
  kubeadm join phase preflight --config "$JOIN_DIR/kubeadm.json" </dev/null
}

# The kubelet is enabled first, since a new voter must come back after a reboot.
join_cluster() {
  [ -e "$mark" ] || die "$mark is gone"
  lift_hold
  systemctl enable --quiet -- "$UNIT"
  kubeadm join --config "$JOIN_DIR/kubeadm.json" </dev/null
  sync
  # Should the operation die now, the next must not take a whole server for a half-joined one.
  mv "$mark" "$JOIN_DIR/joined"
  sync "$JOIN_DIR"
}

finish_join() {
  rm -rf "$JOIN_DIR"
  sync "$STATE_DIR"
}

undo_join() {
  [ ! -e "$JOIN_DIR/joined" ] || mv "$JOIN_DIR/joined" "$mark"
  [ -e "$mark" ] || return 0
  if [ -n "$(cluster_files)" ]; then
    hold_and_kill
    aside=$(mktemp -d "$STATE_DIR/unfinished-join-XXXXXX")
    cluster_files | while IFS= read -r path; do mv "$path" "$aside/"; done
    sync
  fi
  lift_hold
  while IFS= read -r path; do rm -f -- "$path"; done <"$mark"
  finish_join
}
