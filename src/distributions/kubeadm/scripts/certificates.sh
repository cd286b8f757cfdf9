#!/bin/sh
# Renews a server's certificates with kubeadm, and issues a kubelet's.
KUBECONFIGS=/etc/kubernetes

# Given these, kubeadm asks no API server, looks up no version, and needs no route or container runtime.
# The addresses and the socket only have to be valid: a renewed certificate takes its names from the old one.
offline_settings() {
  version=$("$PROGRAM" version -o short)
  minor=${version#v1.}
  api=v1beta4
  [ "${minor%%.*}" -ge 31 ] || api=v1beta3
  cat <<YAML
apiVersion: kubeadm.k8s.io/$api
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: 192.0.2.1}
nodeRegistration: {name: unused, criSocket: 'unix:///unused.sock'}
---
apiVersion: kubeadm.k8s.io/$api
kind: ClusterConfiguration
kubernetesVersion: $version
certificatesDir: '$(printf %s "$PKI" | sed "s/'/''/g")'
YAML
  [ -z "$EXTERNAL_ETCD" ] || echo "etcd: {external: {endpoints: ['http://127.0.0.1:2379']}}"
}

kubeadm_offline() {
  settings=$(offline_settings)
  printf '%s\n' "$settings" | timeout 300 "$PROGRAM" "$@" --config /dev/stdin
}

# issue_kubelet SUBJECT prints a certificate and its key.
issue_kubelet() {
  issued=$(kubeadm_offline kubeconfig user --org system:nodes --client-name "$1")
  for field in certificate key; do
    printf '%s\n' "$issued" | sed -n "s/^ *client-$field-data: //p" | base64 -d | grep . ||
      die "kubeadm gave no client $field"
  done
}

set_server_files_aside() {
  set -- "$KUBECONFIGS/admin.conf" "$KUBECONFIGS/super-admin.conf" "$KUBECONFIGS/controller-manager.conf" \
    "$KUBECONFIGS/scheduler.conf"
  for leaf in $LEAVES; do set -- "$@" "$PKI/$leaf.crt" "$PKI/$leaf.key"; done
  set_aside_with_kubelet "$@"
}

# renew ask-cluster|'' KUBELET_SUBJECT|'' kubelet-serving|''
renew() {
  # A reboot may have cut a file short, and kubeadm needs the old one to make the new.
  put_files_back
  set_server_files_aside
  # The cluster's own settings may name a kind of key, or a validity.
  if [ -z "$1" ] || ! timeout 60 "$PROGRAM" certs renew all --cert-dir "$PKI"; then
    put_files_back
    kubeadm_offline certs renew all
  fi
  if [ -n "$2" ]; then
    mkdir -p "${NEW_KUBELET_PEM%/*}"
    (umask 077 && issue_kubelet "$2" >"$NEW_KUBELET_PEM")
  fi
  replace_kubelet_files "$2" "$3"
  find "$PKI" "$KUBECONFIGS"/*.conf -type f -exec sync {} +
}

stop_control_plane() {
  systemctl stop -- "$UNIT"
  kill_listed host_processes kube-apiserver || true
  ask_to_end etcd_processes
  wait_while kill_survivors 'the control plane is still running after SIGKILL'
}
