#!/bin/sh
# Builds and swaps a member's data.
# The folder that moves is "member", since the data folder itself is often a mount point.

require_stopped() {
  require_held
  ! database_in_use || die 'etcd is running'
}

# mv onto a folder that exists would nest the one in the other.
move() {
  require_stopped
  [ ! -e "$2" ] || die "$2 is in the way"
  mkdir -p "${2%/*}"
  mv -T "$1" "$2"
  sync "${1%/*}" "${2%/*}"
}

# each_folder ACTION calls ACTION LIVE NEW OLD for the data, and for a WAL that is kept apart.
each_folder() {
  [ -z "$WAL_DIR" ] || "$1" "$WAL_DIR" "$WAL_WORK/new/wal" "$WAL_WORK/old/wal"
  "$1" "$DATA_DIR/member" "$DATA_WORK/new/member" "$DATA_WORK/old/member"
}

is_staged() { [ -e "$DATA_WORK/staged" ] || is_swapped; }

drop_mark() {
  is_staged || return 0
  rm -f "$DATA_WORK/staged" "$DATA_WORK/swapped" "$DATA_WORK/started"
  sync "$DATA_WORK"
}

hand_to_etcd() {
  if [ -n "$OWNER" ] && id -u -- "$OWNER" >/dev/null 2>&1; then
    chown -R -- "$(id -u -- "$OWNER"):$(id -g -- "$OWNER")" "$1"
  elif [ -d "$DATA_DIR" ] && [ "$(id -u)" = 0 ]; then
    chown -R -- "$(stat -c %u:%g "$DATA_DIR")" "$1"
  fi
}

seal_folder() {
  [ -d "$2" ] || die "$2 was not built"
  hand_to_etcd "$2"
  find "$2" -exec sync {} +
  sync "${2%/*}"
}

seal() {
  each_folder seal_folder
  : >"$DATA_WORK/staged"
  sync "$DATA_WORK" "${DATA_WORK%/*}" "${DATA_WORK%/*/*}/"
}

# build TOOL SNAPSHOT FLAG...: the tool checks the upload against the checksum at its end.
build() {
  tool=$1 snapshot=$2
  shift 2
  if ! is_staged; then
    rm -rf "$DATA_WORK/new"
    if [ -n "$WAL_DIR" ]; then
      rm -rf "$WAL_WORK/new"
      mkdir -p "$WAL_WORK/new"
      set -- "$@" "--wal-dir=$WAL_WORK/new/wal"
    fi
    in_clean_env "$tool" snapshot restore "$snapshot" "--data-dir=$DATA_WORK/new" "$@"
    seal
  fi
  rm -f "$snapshot"
}

set_folder_aside() {
  [ ! -e "$1" ] || move "$1" "$3"
}

set_aside() {
  mkdir -p "${DATA_WORK%/*}"
  (umask 077 && mkdir -p "$DATA_WORK")
  each_folder set_folder_aside
}

move_folder_in() {
  [ -e "$2" ] || return 0
  move "$2" "$1"
  if command -v restorecon >/dev/null; then restorecon -R "$1" || true; fi
}

move_in() {
  is_staged || die "$DATA_WORK holds no staged data"
  if ! is_swapped; then
    [ ! -e "$DATA_DIR/member" ] || die "$DATA_DIR/member is in the way"
    mv "$DATA_WORK/staged" "$DATA_WORK/swapped"
    sync "$DATA_WORK"
  fi
  if [ ! -d "$DATA_DIR" ]; then
    mkdir -p "$DATA_DIR"
    chmod 700 "$DATA_DIR"
    hand_to_etcd "$DATA_DIR"
    sync "${DATA_DIR%/*}/"
  fi
  each_folder move_folder_in
}

move_folder_out() {
  [ -e "$2" ] || [ ! -e "$1" ] || move "$1" "$2"
}

# A folder in the way is from an etcd that started out of turn, and may have taken writes.
put_folder_back() {
  [ -e "$3" ] || return 0
  [ ! -e "$1" ] || move "$1" "${3%/*/*}/stray-$(date +%s)"
  move "$3" "$1"
}

# The mark goes before the old data returns, so that a repeat can never take that for the restored copy.
put_back() {
  if is_swapped; then each_folder move_folder_out; fi
  drop_mark
  each_folder put_folder_back
}

# Removes what Refloat made, and never what it set aside.
discard() {
  drop_mark
  for work in "$DATA_WORK" ${WAL_WORK:+"$WAL_WORK"}; do
    rm -rf "$work/new" "$work/copy" "$work"/snapshot.db* "$work"/tool*
    remove_if_empty "$work/old" "$work" "${work%/*}"
  done
}

# For retention alone.
delete_set_aside() {
  rm -rf "$DATA_WORK/old" ${WAL_WORK:+"$WAL_WORK/old"}
  discard
}

# has_served TEXT...: a member takes clients only once its client URLs have gone through the raft log.
# A log that has outgrown its first file has served, and may since have dropped the file that shows it.
has_served() {
  first=$(live_wal)/0000000000000000-0000000000000000.wal
  for file in "$(live_wal)"/*.wal; do
    [ "$file" = "$first" ] || { echo yes && return; }
  done
  for text; do
    code=0
    grep -q -F -e "$text" "$first" || code=$?
    [ $code = 1 ] || { echo yes && return; }
  done
  echo no
}
