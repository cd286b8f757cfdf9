#!/bin/sh
# Prints "name value" lines about a member's host, and changes nothing.

nearest_existing() {
  path=$1
  while [ ! -e "$path" ] && [ ! -L "$path" ]; do path=$(dirname "$path"); done
  printf '%s\n' "$path"
}

resolve() {
  base=$(nearest_existing "$1")
  printf '%s%s\n' "$(readlink -f "$base")" "${1#"$base"}"
}

# /proc spells a space in a path as \040.
is_mount_point() {
  while read -r _ _ _ _ point _; do
    case $point in *\\*) point=$(printf %b "$(printf %s "$point" | sed 's/\\/\\0/g')") ;; esac
    [ "$point" != "$1" ] || return 0
  done </proc/self/mountinfo
  return 1
}

free_kib() { df -Pk "$(nearest_existing "$1")" | sed -n '2s/.* \([0-9][0-9]*\)  *[0-9-]*%\{0,1\} \/.*/\1/p'; }

# In hexadecimal.
listening_ports() { sed -n 's/^ *[0-9]*: [0-9A-F]*:\([0-9A-F]*\) [0-9A-F:]* 0A .*/\1/p' /proc/net/tcp* | tr '\n' ' '; }

size_kib() {
  du -sk "$@" 2>/dev/null | {
    total=0
    while read -r kib _; do total=$((total + kib)); done
    echo $total
  }
}

# sizes_of DATA_FOLDER WAL_FOLDER: in KiB, of all of it and of its database.
sizes_of() { echo "$(size_kib "$1/member" "$2") $(size_kib "$1/member/snap/db")"; }

check_writable() { [ -w "$(nearest_existing "$1")" ] || fact unwritable "$1"; }

# Work goes beside the data where it can, so that it outlives a wiped data folder. A rename cannot leave a mount.
survey_folders() {
  # A distribution that sets etcd up keeps its own files beside "member", so there the whole folder is renamed.
  if [ "$SERVICE" = embedded ] && { [ -L "$DATA_DIR" ] || is_mount_point "$(resolve "$DATA_DIR")"; }; then
    fact unmovable "$DATA_DIR"
  fi
  DATA_DIR=$(resolve "$DATA_DIR")
  work=$DATA_DIR.refloat wal_work=
  if is_mount_point "$DATA_DIR" || [ ! -w "$(nearest_existing "${DATA_DIR%/*}/")" ]; then work=$DATA_DIR/.refloat; fi
  fact dataDir "$DATA_DIR"
  fact dataWork "$work"
  fact freeKib "$(free_kib "$work")"
  fact stateFreeKib "$(free_kib "$STATE_DIR")"
  for folder in "$DATA_DIR" "$work" "$STATE_DIR" "$HOLD_FILE"; do check_writable "$folder"; done
  if [ -n "$WAL_DIR" ]; then
    WAL_DIR=$(resolve "$WAL_DIR")
    case $WAL_DIR in "$DATA_DIR"/member/wal) WAL_DIR= ;; "$DATA_DIR"/member/*) fact unmovable "$WAL_DIR" ;; esac
  fi
  if [ -n "$WAL_DIR" ]; then
    wal_work=$WAL_DIR.refloat
    fact walDir "$WAL_DIR"
    fact walWork "$wal_work"
    fact walFreeKib "$(free_kib "$wal_work")"
    check_writable "$wal_work"
  fi
  for folder in "$DATA_DIR/member" "$DATA_DIR/member/snap" "$(live_wal)"; do
    if [ -L "$folder" ] || is_mount_point "$folder"; then fact unmovable "$folder"; fi
  done
}

survey_data() {
  if has_wal "$(live_wal)"; then fact data "$(sizes_of "$DATA_DIR" "$(live_wal)")"; fi
  for folder in "$work"/*; do
    operation=${folder##*/}
    mark=none
    for name in staged swapped started; do [ ! -e "$folder/$name" ] || mark=$name; done
    kib=$(size_kib "$folder/new" "$folder/copy" "$folder"/snapshot.db* "$folder"/tool*)
    [ "$kib $mark" = '0 none' ] || fact leftover "$kib $mark $operation"
    [ -d "$folder/old/member" ] || continue
    old_wal=$folder/old/member/wal
    [ -z "$WAL_DIR" ] || old_wal=$wal_work/$operation/old/wal
    if has_wal "$old_wal"; then usable=yes; else usable=no; fi
    fact setAside "$(sizes_of "$folder/old" "$old_wal") $usable $operation"
  done
  if database_in_use; then
    fact inUse yes
  elif [ -n "$1" ] && [ -s "$DATA_DIR/member/snap/db" ]; then
    fact databaseStatus "$(in_clean_env "$1" snapshot status "$DATA_DIR/member/snap/db" -w json 2>/dev/null | tail -n 1)"
  fi
}

# systemd also says "enabled" when only an alias is linked, as Debian's etcd has, which starts nothing at boot.
unit_file_state() {
  state=$(systemctl is-enabled -- "$UNIT" 2>/dev/null || true)
  for link in /etc/systemd/system/*.wants/"$UNIT" /etc/systemd/system/*.requires/"$UNIT"; do
    [ ! -L "$link" ] || { echo "$state" && return; }
  done
  if [ "$state" = enabled ]; then echo disabled; else echo "$state"; fi
}

survey_managers() {
  [ ! -e "$HOLD_FILE" ] || fact held yes
  [ -n "$UNIT" ] || return 0
  ! unit_running || fact unitRunning yes
  fact unitFileState "$(unit_file_state)"
  for unit in $(systemctl show -p BoundBy -- "$UNIT" | cut -d= -f2); do
    systemctl is-active --quiet -- "$unit" || continue
    pid=$(systemctl show -p MainPID -- "$unit" | cut -d= -f2)
    fact boundUnit "$unit $(cat "/proc/$pid/comm" 2>/dev/null || true)"
  done
  [ "$SERVICE" != staticPod ] || return 0
  for manifest in /etc/kubernetes/manifests/*; do
    if grep -qsF -e "--data-dir=$DATA_DIR" "$manifest"; then fact otherManager "the kubelet, through $manifest"; fi
  done
}

# survey TOOL: with a tool, it also reads the revision of a stopped member's database.
survey() {
  for utility in flock setsid sync df du find grep sed stat readlink; do
    command -v $utility >/dev/null || fact missingUtility $utility
  done
  fact arch "$(uname -m)"
  fact machineId "$(cat /etc/machine-id 2>/dev/null || true)"
  fact clock "$(date +%s)"
  fact busyPorts "$(listening_ports)"
  survey_folders
  survey_data "$1"
  survey_managers
}

# Exits 0 while etcd runs, and otherwise 3. Either way it prints the end of its log.
pulse() {
  if [ -n "$UNIT" ]; then
    unit_log
    unit_running || exit 3
  else
    tail -n 15 "${LOG_FILE:-$START_LOG}" || true
    database_in_use || exit 3
  fi
}
