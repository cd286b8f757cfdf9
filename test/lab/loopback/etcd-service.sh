#!/usr/bin/env bash
# A loopback host's stand-in for a service manager, copied into the host's folder.
#   etcd-service start | stop | status
set -eu
cd "$(dirname "$0")"
here=$PWD

# etcd holds etcd.lock for as long as it lives, which tells it from a later process with the same id.
is_running() {
  pid=$(cat etcd.pid 2>/dev/null) && [ "/proc/$pid/fd/9" -ef etcd.lock ]
}

close_inherited_files() {
  local path fd
  for path in /proc/self/fd/*; do
    fd=${path##*/}
    case $fd in 0 | 1 | 2 | 9) ;; *) exec {fd}>&- ;; esac
  done
}

case ${1:-} in
  start)
    exec 9>etcd.lock
    until flock --wait 0.1 9; do ! is_running || exit 0; done
    (
      close_inherited_files
      # shellcheck disable=SC2016
      exec setsid env -i LAB_WORKSPACE="${here%/*/*}" \
        sh -ac '. ./etcd.env && exec "$0"' "$here/bin/etcd"
    ) </dev/null >>etcd.log 2>&1 &
    echo $! >etcd.pid
    # Whoever now ends the caller's process group must not catch etcd still inside it.
    while is_running && [ "$(cut -d' ' -f6 "/proc/$pid/stat" 2>/dev/null)" != "$pid" ]; do sleep 0.01; done
    ;;
  stop)
    ! is_running || kill -KILL "$pid" || true
    flock --wait 30 etcd.lock true
    ;;
  status) is_running ;;
  *)
    echo 'usage: etcd-service start | stop | status' >&2
    exit 2
    ;;
esac
