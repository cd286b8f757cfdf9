#!/bin/sh
# Comes before each of the other scripts here. The member is described by the variables of member-env.ts.
set -eu

die() {
  echo "$*" >&2
  exit 1
}

has_wal() {
  set -- "$1"/*.wal
  [ -e "$1" ]
}

live_wal() { printf '%s\n' "${WAL_DIR:-$DATA_DIR/member/wal}"; }

# etcd locks its database for as long as it runs, whoever started it.
database_in_use() { [ -f "$DATA_DIR/member/snap/db" ] && ! flock -n -s 7 7<"$DATA_DIR/member/snap/db"; }

unit_running() { [ "$(systemctl show -p MainPID -- "$UNIT")" != MainPID=0 ]; }

# A login's ETCD_ or ETCDCTL_ variable beside the same flag is fatal to etcd's programs.
in_clean_env() { env -i "PATH=$PATH" ETCDCTL_API=3 "$@"; }
