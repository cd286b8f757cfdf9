#!/bin/sh
# Runs kubeadm on a prepared host, and makes a node a free host again. $CONFIG is kubeadm's configuration.
manifests=/etc/kubernetes/manifests
unfinished=$JOIN_DIR/joining

# place_static_pods KUBECONFIG_NAME
place_static_pods() {
  for pod in "$JOIN_DIR"/static-pods/*; do
    [ -e "$pod" ] || continue
    mkdir -p $manifests
    sed "s|\(path\"\{0,1\}: *\"\{0,1\}/etc/kubernetes/\)admin\.conf|\1$1|" "$pod" >$manifests/.refloat-draft
    mv -f $manifests/.refloat-draft "$manifests/${pod##*/}"
  done
}

# enter init|join
enter() {
  begin_join
  [ ! -e "$FILE_SET/bundle" ] || place_files
  printf '%s\n' "$CONFIG" >"$JOIN_DIR/kubeadm.yaml"
  lift_hold
  systemctl enable --quiet --no-reload -- "$UNIT"
  if [ "$1" = init ]; then
    # admin.conf gets its rights through the endpoint, which a pod such as kube-vip must first bring up.
    place_static_pods super-admin.conf
    "$KUBEADM" init --config "$JOIN_DIR/kubeadm.yaml" --skip-token-print </dev/null
  else
    "$KUBEADM" join --config "$JOIN_DIR/kubeadm.yaml" </dev/null
  fi
  place_static_pods admin.conf
  find /etc/kubernetes /var/lib/kubelet/pki /var/lib/kubelet/config.yaml /var/lib/kubelet/kubeadm-flags.env ! -type l -exec sync {} +
  finish_join
}

set_node_aside() {
  aside=$(mktemp -d "$STATE_DIR/reset-$OPERATION-XXXX")
  if [ -n "$DATA_DIR" ] && [ -e "$DATA_DIR/member" ]; then
    old=$DATA_DIR.refloat/$OPERATION/old
    [ ! -e "$old/member" ] || old=$DATA_DIR.refloat/${aside##*/}/old
    (umask 077 && mkdir -p "$old")
    mv -T "$DATA_DIR/member" "$old/member"
    sync "$old" "$DATA_DIR"
  fi
  for path in /etc/kubernetes/*; do [ ! -e "$path" ] || mv "$path" "$aside/"; done
  [ -n "${KEEPS_KEYS:-}" ] || find "$aside" \( -name '*.key' -o -name '*.conf' \) -type f -exec rm {} +
  remove_if_empty "$aside"
}

# kubeadm's own reset would delete etcd's data, so only its last phase runs, once there is none left in its way.
reset_node() {
  for folder in /var/lib/rancher/rke2/agent /var/lib/rancher/k3s/agent; do
    [ ! -d $folder ] || die "$folder is of RKE2 or k3s, which their own uninstall script removes"
  done
  [ -e "$unfinished" ] || [ -n "$(cluster_files)" ] || return 0
  has_unit "$UNIT" || [ -z "$DATA_DIR" ] || ! database_in_use || die "an etcd of its own runs on $DATA_DIR"
  (umask 077 && mkdir -p "$JOIN_DIR")
  : >"$unfinished"
  sync "$JOIN_DIR" "$STATE_DIR"
  if has_unit "$UNIT"; then hold_and_kill; fi
  set_node_aside
  [ ! -x "$KUBEADM" ] || "$KUBEADM" reset phase cleanup-node </dev/null
  # The host's next Node gets other addresses for its pods.
  ip link delete cni0 2>/dev/null || true
  rm -rf /var/lib/cni/networks
  systemctl disable --quiet --no-reload -- "$UNIT" || true
  lift_hold
  finish_join
}

undo_entry() {
  rm -f "$STATE_DIR/files/$OPERATION"/*/bundle
  [ ! -e "$unfinished" ] || reset_node
}

# upgrade_with apply|node [FLAG...]. kubeadm itself says that both may be run again.
upgrade_with() {
  install_program kubeadm "$KUBEADM"
  printf '%s\n' "$CONFIG" >"$STATE_DIR/upgrade.yaml"
  "$KUBEADM" upgrade "$@" --config "$STATE_DIR/upgrade.yaml" </dev/null
  rm "$STATE_DIR/upgrade.yaml"
}

upgrade_kubelet() {
  install_program kubectl "$KUBECTL"
  install_program kubelet "$KUBELET"
  remove_if_empty "$STAGED"
  systemctl daemon-reload
  systemctl restart -- "$UNIT"
}

discard_uploads() { rm -rf "${STAGED%/*}"/.refloat-apply-* "$STATE_DIR/files/$OPERATION"/*/bundle; }
