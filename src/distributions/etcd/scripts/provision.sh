#!/bin/sh
# Installs, updates and retires a member. New programs wait in $STAGED, and new settings in $FILE_SET.

first_start=/run/systemd/system/$UNIT.d/zz-refloat-first-start

reload_units() { [ -z "$UNIT" ] || systemctl daemon-reload; }

path_of() { if [ "$1" = etcd ]; then printf %s "$BINARY"; else printf %s "${BINARY%/*}/$1"; fi; }

# move_program FROM NAME
move_program() {
  [ -L "$1" ] || sync "$1"
  mv -fT "$1" "$(path_of "$2")"
  sync "${BINARY%/*}/"
  if command -v restorecon >/dev/null; then restorecon "$(path_of "$2")" || true; fi
}

# A program leaves $STAGED as it moves in, so a repeat never takes a new one for the old.
install_programs() {
  for program in etcdutl etcdctl etcd; do
    [ -e "$STAGED/$program" ] || continue
    if is_there "$(path_of $program)" && ! cmp -s "$STAGED/$program" "$(path_of $program)"; then
      mkdir -p "$OLD_PROGRAMS"
      cp -pP "$(path_of $program)" "$OLD_PROGRAMS/$program.part"
      [ -L "$OLD_PROGRAMS/$program.part" ] || sync "$OLD_PROGRAMS/$program.part"
      mv -fT "$OLD_PROGRAMS/$program.part" "$OLD_PROGRAMS/$program"
    fi
    chmod 755 "$STAGED/$program"
    move_program "$STAGED/$program" $program
  done
  remove_if_empty "$STAGED"
}

put_programs_back() {
  for program in etcd etcdctl etcdutl; do
    is_there "$OLD_PROGRAMS/$program" || continue
    mkdir -p "$STAGED"
    rm -f "$STAGED/$program"
    cp -pP "$OLD_PROGRAMS/$program" "$STAGED/$program"
    move_program "$STAGED/$program" $program
  done
  rm -rf "$STAGED" "$OLD_PROGRAMS"
}

refresh() {
  install_programs
  [ -e "$FILE_SET/bundle" ] || [ -e "$FILE_SET/placed" ] || return 0
  place_files
  reload_units
}

make_own_folder() {
  (umask 022 && mkdir -p "${1%/*}/")
  mkdir -p "$1"
  chown -- "$(id -u -- "$OWNER"):$(id -g -- "$OWNER")" "$1"
  chmod 700 "$1"
}

# install_member PKI_FOLDER
install_member() {
  id -u -- "$OWNER" >/dev/null 2>&1 ||
    PATH=$PATH:/usr/sbin:/sbin useradd --system --no-create-home --home-dir "$DATA_DIR" --shell /bin/false -- "$OWNER"
  for folder in "$1" "$DATA_DIR" ${WAL_DIR:+"$WAL_DIR"}; do make_own_folder "$folder"; done
  # A package's unit of this name may be enabled, and this one must not start before it has a seat.
  systemctl disable --no-reload -- "$UNIT" 2>/dev/null || true
  refresh
  lift_hold
}

uninstall_member() {
  unplace_files
  reload_units
}

start_enabled() {
  systemctl enable --no-reload -- "$UNIT"
  sync /etc/systemd/system /etc/systemd/system/multi-user.target.wants
  start_unit
}

# found TOKEN. What lets it found a cluster is under /run, so it cannot outlast a reboot.
found() {
  (umask 022 && mkdir -p "${first_start%/*}")
  printf 'ETCD_INITIAL_CLUSTER_STATE=new\nETCD_INITIAL_CLUSTER_TOKEN=%s\n' "$1" >"$first_start.env"
  (umask 022 && printf '[Service]\nEnvironmentFile=-%s\n' "$first_start.env" >"$first_start.conf")
  reload_units
  start_enabled
}

end_founding() {
  [ -e "$first_start.conf" ] || return 0
  rm -f "$first_start.env" "$first_start.conf"
  remove_if_empty "${first_start%/*}"
  reload_units
}

# With SIGTERM, so that clients are told to go elsewhere, and the requests under way are answered.
stop_etcd() {
  if [ -n "$UNIT" ]; then
    systemctl stop --job-mode=ignore-dependencies -- "$UNIT"
  else
    sh -c "$STOP" </dev/null || echo "the stop command exited $?"
  fi
  wait_while database_in_use "a process still has $DATA_DIR/member/snap/db open"
}

# One step from the stop to the start, so that no death of the worker leaves the member down, or running on settings
# that its files no longer show.
update() {
  require_data
  stop_etcd
  refresh
  start "$@"
}

revert() {
  stop_etcd
  put_programs_back
  unplace_files
  reload_units
  start "$@"
}

discard_uploads() {
  rm -rf "${BINARY%/*}"/.refloat-apply-*
  discard_bundle
}

# retire [FILE_THAT_REFLOAT_WROTE...]
retire() {
  if [ ! -d "$RETIRED" ]; then
    hold_and_kill
    set_aside
    remove_if_empty "$DATA_WORK" "${DATA_WORK%/*}"
    [ $# -gt 0 ] || return 0
    end_founding
    systemctl disable --no-reload -- "$UNIT"
    systemctl reset-failed -- "$UNIT" 2>/dev/null || true
    (umask 077 && mkdir -p "$RETIRED")
  fi
  [ -z "$DROPPED" ] || rm -f "$DROPPED"
  for file; do
    [ -e "$file" ] || continue
    mkdir -p "$RETIRED${file%/*}"
    mv -f "$file" "$RETIRED$file"
    case ${file%/*} in */pki) remove_if_empty "${file%/*}" "${file%/*/*}" ;; esac
  done
  find "$RETIRED" -exec sync /etc/systemd/system {} +
  lift_hold
}
