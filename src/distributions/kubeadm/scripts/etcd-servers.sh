#!/bin/sh
# Gives a kubeadm API server other endpoints for its external etcd.

lacks_flag() {
  for pid in $(host_processes kube-apiserver); do
    if tr '\000' '\n' 2>/dev/null <"/proc/$pid/cmdline" | grep -qxF -e "$flag"; then return 1; fi
  done
}

# point_at MANIFEST ENDPOINTS. The kubelet restarts the pod, which first drains its requests for up to half a minute.
point_at() {
  flag=--etcd-servers=$2 draft=${1%/*}/.refloat-draft
  cp -p "$1" "$draft"
  sed "s|--etcd-servers=[^\"' ]*|$flag|" "$1" >"$draft"
  grep -qF -e "$flag" "$draft" || die "$1 does not have --etcd-servers as kubeadm writes it"
  sync "$draft"
  mv -f "$draft" "$1"
  sync "${1%/*}"
  tries=600
  while lacks_flag; do
    [ $((tries -= 1)) -gt 0 ] || die "$(unit_log)
the kubelet has not restarted the API server"
    sleep 0.25
  done
}
