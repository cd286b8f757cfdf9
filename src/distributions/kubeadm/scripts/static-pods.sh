#!/bin/sh
# Kills and starts the control plane's static pods, through their kubelet. DATA_FLAG is empty if etcd is not one of them.
started=$STATE_DIR/kubelet-started

etcd_processes() {
  [ -n "$DATA_FLAG" ] || return 0
  for etcd_pid in $(host_processes etcd); do
    if tr '\000' '\n' 2>/dev/null <"/proc/$etcd_pid/cmdline" | grep -qxF -e "$DATA_FLAG"; then echo "$etcd_pid"; fi
  done
}

control_plane_processes() {
  host_processes kube-apiserver kube-controller-manager kube-scheduler
  etcd_processes
}

kill_survivors() { kill_listed control_plane_processes; }

# Stopping the kubelet leaves its containers running. Asked to end, an API server would first drain its watches.
kill_control_plane() {
  require_held
  systemctl stop -- "$UNIT"
  wait_while kill_survivors 'the control plane is still running after SIGKILL'
  [ -z "$DATA_FLAG" ] || wait_while database_in_use "a process still has $DATA_DIR/member/snap/db open"
}

hold_and_kill() {
  hold
  kill_control_plane
}

start() {
  if [ -n "$DATA_FLAG" ]; then
    require_data
    # A running kubelet waits up to five minutes before it tries a failed container again. A new one tries at once.
    if unit_running && [ -z "$(etcd_processes)" ]; then systemctl stop -- "$UNIT"; fi
  fi
  touch "$started" 2>/dev/null || true
  start_unit
}

# It lingers until etcd has begun, but only briefly: whether etcd comes up is judged later.
start_restored() {
  [ -z "$DATA_FLAG" ] || mark_started
  start
  tries=28
  while [ -n "$DATA_FLAG" ] && [ -z "$(etcd_processes)" ] && [ $((tries -= 1)) -gt 0 ]; do sleep 0.25; done
}

# Exits 0 while etcd runs, or the kubelet has had less than two minutes to try it. It prints the end of a log.
pulse() {
  if [ -n "$(etcd_processes)" ]; then
    pod_log etcd || true
    return
  fi
  log=$(newest_pod_log etcd)
  if [ -n "$log" ] && [ -n "$(find "$log" -newer "$started" 2>/dev/null)" ]; then
    pod_log etcd
    exit 3
  fi
  unit_log
  unit_running && [ -n "$(find "$started" -mmin -2 2>/dev/null)" ] || exit 3
}

api_log() { pod_log kube-apiserver || unit_log; }
