#!/bin/sh
# Has a server issue new certificates at its next start. DATA_DIR is empty on a server with no etcd.
tls=$RANCHER_DIR/server/tls

etcd_pod_processes() {
  [ -n "$DATA_DIR" ] || return 0
  for etcd_pid in $(host_processes etcd); do
    if tr '\000' '\n' 2>/dev/null <"/proc/$etcd_pid/cmdline" | grep -qF -e "$DATA_DIR"; then echo "$etcd_pid"; fi
  done
}

kill_static_pods() {
  kill_listed host_processes kube-apiserver kube-controller-manager kube-scheduler || kill_listed etcd_pod_processes
}

# RKE2's static pods outlive its unit. Left running, they would pass for the restarted server.
stop_server() {
  systemctl stop -- "$UNIT"
  kill_listed host_processes kube-apiserver || true
  ask_to_end etcd_pod_processes
  wait_while kill_static_pods 'the control plane is still running after SIGKILL'
}

# The authorities are left out: they do not change, and a server refuses any that is newer than its datastore.
set_leaves_aside() {
  set --
  for file in "$tls"/*.crt "$tls"/*.key "$tls"/*/*.crt "$tls"/*/*.key "$RANCHER_DIR"/agent/*.crt "$RANCHER_DIR"/agent/*.key; do
    case ${file##*/} in *-ca.* | service.*) ;; *) set -- "$@" "$file" ;; esac
  done
  set_files_aside "$@"
}

rotate() {
  set_leaves_aside
  stop_server
  timeout 300 "$PROGRAM" certificate rotate --data-dir "$RANCHER_DIR"
}

# put_leaves_back start|''
put_leaves_back() {
  put_files_back
  rm -f "$tls/dynamic-cert-regenerate"
  [ -z "$1" ] || start_unit
}

# await_unit SECONDS
await_unit() {
  tries=$(($1 * 2))
  until systemctl is-active --quiet -- "$UNIT"; do
    [ $((tries -= 1)) -gt 0 ] || die "$(unit_log)
$UNIT did not come up"
    sleep 0.5
  done
}
