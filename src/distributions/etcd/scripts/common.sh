#!/bin/sh
# What the scripts here share. The member is described by the variables of member-env.ts.

has_wal() {
  set -- "$1"/*.wal
  [ -e "$1" ]
}

live_wal() { printf '%s\n' "${WAL_DIR:-$DATA_DIR/member/wal}"; }

# etcd locks its database for as long as it runs, whoever started it.
database_in_use() { [ -f "$DATA_DIR/member/snap/db" ] && ! flock -n -s 7 7<"$DATA_DIR/member/snap/db"; }

require_data() { has_wal "$(live_wal)" || die "$(live_wal) holds no data, so etcd would start an empty cluster"; }

# One mark is renamed as the new data goes along: staged, swapped, started.
is_swapped() { [ -e "$DATA_WORK/swapped" ] || [ -e "$DATA_WORK/started" ]; }

# The mark tells whoever takes over that clients may have seen the restored data.
mark_started() {
  [ ! -e "$DATA_WORK/started" ] || return 0
  [ ! -e "$DATA_WORK/new/member" ] || die 'the restored data has not been moved in'
  mv "$DATA_WORK/swapped" "$DATA_WORK/started"
  sync "$DATA_WORK"
}

# A login's ETCD_ or ETCDCTL_ variable beside the same flag is fatal to etcd's programs.
in_clean_env() { env -i "PATH=$PATH" ETCDCTL_API=3 "$@"; }
