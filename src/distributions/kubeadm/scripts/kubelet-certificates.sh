#!/bin/sh
# Gives a kubelet new certificates, in the form in which it goes on rotating them by itself.
KUBELET_PKI=/var/lib/kubelet/pki
KUBELET_CONF=/etc/kubernetes/kubelet.conf
CURRENT_PEM=$KUBELET_PKI/kubelet-client-current.pem

# shellcheck disable=SC2120 # a server adds its own files
set_aside_with_kubelet() {
  set_files_aside "$@" "$KUBELET_CONF" "$CURRENT_PEM" "$KUBELET_PKI/kubelet.crt" "$KUBELET_PKI/kubelet.key"
}

install_client_certificate() {
  dated=$KUBELET_PKI/kubelet-client-$(date +%Y-%m-%d-%H-%M-%S).pem
  mkdir -p "$KUBELET_PKI"
  (umask 077 && cp "$NEW_KUBELET_PEM" "$dated")
  sync "$dated"
  # The kubelet refuses to rotate unless this is a link.
  ln -sf "$dated" "$CURRENT_PEM.new"
  mv -f "$CURRENT_PEM.new" "$CURRENT_PEM"

  # Before 1.17, kubeadm left the first server's certificate inside this file, where it was never rotated.
  (umask 077 && sed -E "s#^( *client-(certificate|key))(-data)?: .*#\\1: $CURRENT_PEM#" "$KUBELET_CONF" >"$KUBELET_CONF.new")
  sync "$KUBELET_CONF.new"
  if cmp -s "$KUBELET_CONF.new" "$KUBELET_CONF"; then rm "$KUBELET_CONF.new"; else mv "$KUBELET_CONF.new" "$KUBELET_CONF"; fi
  sync "$KUBELET_PKI" "${KUBELET_CONF%/*}"
  rm "$NEW_KUBELET_PEM"
}

# replace_kubelet_files client|'' serving|''
replace_kubelet_files() {
  [ -z "$1" ] || install_client_certificate
  # A kubelet that starts without the pair that it once signed for itself makes another.
  [ -z "$2" ] || rm -f "$KUBELET_PKI/kubelet.crt" "$KUBELET_PKI/kubelet.key"
}

# renew_worker client|'' serving|''
renew_worker() {
  set_aside_with_kubelet
  trap 'put_files_back; rm -f "$NEW_KUBELET_PEM"' EXIT
  replace_kubelet_files "$@"
  trap - EXIT
  restart_worker
}
