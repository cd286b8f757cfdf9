#!/bin/sh
# Finds the control plane's containers as processes, which works with any container runtime and while that is stuck.

# host_processes NAME...: only those on the host's own network, so that another cluster's pods are left alone.
host_processes() {
  own_network=$(readlink /proc/self/ns/net)
  # The kernel keeps 15 characters of a name.
  grep -lsxF -e "$(printf '%.15s\n' "$@")" /proc/[0-9]*/comm | while IFS=/ read -r _ _ pid _; do
    [ "$(readlink "/proc/$pid/ns/net" 2>/dev/null)" != "$own_network" ] || echo "$pid"
  done
}

# kill_listed COMMAND... kills the processes that it prints, and succeeds if there were any.
kill_listed() {
  pids=$("$@")
  [ -n "$pids" ] || return 1
  for pid in $pids; do kill -s KILL "$pid" 2>/dev/null || true; done
}

# newest_pod_log CONTAINER
newest_pod_log() {
  # shellcheck disable=SC2012 # the kubelet chooses these names
  ls -t /var/log/pods/kube-system_"$1"-*/"$1"/*.log 2>/dev/null | head -n 1
}

pod_log() {
  log=$(newest_pod_log "$1")
  [ -n "$log" ] && tail -n 15 "$log" | cut -d ' ' -f 4-
}
