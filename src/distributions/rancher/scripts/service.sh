#!/bin/sh
# Kills and starts a server, and says which one it joins. DATA_DIR is empty on a server with no etcd.
override_file=${HOLD_FILE%/*}/zz-refloat-server-url.conf

lacks_data() { [ -n "$DATA_DIR" ] && ! has_wal "$(live_wal)"; }

# 2379 and 2380, in hexadecimal.
etcd_still_runs() {
  [ -n "$DATA_DIR" ] && { database_in_use || grep -qsE '^ *[0-9]+: [0-9A-F]+:094[BC] [0-9A-F:]+ 0A ' /proc/net/tcp*; }
}

kill_api_servers() { kill_listed host_processes kube-apiserver; }

kill_all() {
  require_held
  systemctl stop -- "$UNIT"
  # RKE2's pods outlive its unit. With no API server, etcd has time to bring its database file up to date.
  if kill_api_servers; then sleep 0.3; fi
  run_killall
  wait_while etcd_still_runs "etcd is still running after $KILLALL"
}

hold_and_kill() {
  hold
  kill_all
}

# A word in a unit file, in which systemd expands nothing.
unit_word() { printf '"%s"' "$(printf %s "$1" | sed 's/[\\"]/\\&/g; s/[%$]/&&/g')"; }

# override URL: the unit runs as before, with the restored cluster's token and this server URL, which may be none.
override() {
  require_held
  [ -s "$PRIVATE/launch.sh" ] && [ -s "$PRIVATE/token" ] || die "$PRIVATE has lost its files"
  sync "$PRIVATE"/* "$PRIVATE"
  printf '# Refloat sets the server URL while it restores. "refloat start" ends that.\n[Service]\nExecStart=\n%s\n' \
    "ExecStart=/bin/sh $(unit_word "$PRIVATE/launch.sh") $(unit_word "--token-file=$PRIVATE/token") $(unit_word "--server=$1")" \
    >"$override_file"
  sync "$override_file" "${override_file%/*}"
  systemctl daemon-reload
}

# With no data and only its own settings, the first server would found an empty cluster.
end_override() {
  [ -e "$override_file" ] || return 0
  if lacks_data; then hold_and_kill; fi
  rm "$override_file"
  sync "${override_file%/*}"
  systemctl daemon-reload
}

lift_hold_if_safe() { lacks_data || lift_hold; }

start() {
  grep -qs -e '"--server=https' "$override_file" || [ -z "$DATA_DIR" ] || require_data
  start_unit
}

api_log() { pod_log kube-apiserver || unit_log; }

# Exits 0 while the server runs, and prints the end of its log. It meets a failed join by exiting, to be started again.
pulse() {
  unit_log
  unit_running && return
  [ "$(systemctl is-active -- "$UNIT" || true)" = activating ] &&
    [ "$(systemctl show -p NRestarts -- "$UNIT" | cut -d= -f2)" -lt 6 ] || exit 3
}
