#!/bin/sh
# Runs a one-off etcd in a member's place, on a private client port, until its step is halted.
umask 077

# run_in FOLDER BINARY FLAG...
run_in() {
  folder=$1
  shift
  [ -z "$WAL_DIR" ] || set -- "$@" "--wal-dir=$WAL_WORK/$folder/wal"
  in_clean_env "$@" "--data-dir=$DATA_WORK/$folder"
}

empty_folder() {
  for work in "$DATA_WORK" ${WAL_WORK:+"$WAL_WORK"}; do
    (umask 022 && mkdir -p "${work%/*}")
    rm -rf "${work:?}/$1"
    mkdir -p "$work/$1"
  done
}

# on_copy MEMBER_FOLDER WAL_FOLDER BINARY FLAG...: the original is only read.
on_copy() {
  empty_folder copy
  cp -R "$1" "$DATA_WORK/copy/member"
  [ -z "$WAL_DIR" ] || cp -R "$2" "$WAL_WORK/copy/wal"
  shift 2
  run_in copy "$@"
}

# join BINARY FLAG...: etcd ignores its --initial flags once it has a WAL, so the member's own settings need no edit.
join() {
  empty_folder new
  run_in new "$@"
}
