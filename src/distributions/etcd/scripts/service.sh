#!/bin/sh
# Holds, kills and starts a member. Each verb looks at the host first, and does only what is left to do.
drop_in=${HOLD_FILE%/*}/zz-refloat-hold.conf

hold() {
  mkdir -p "${HOLD_FILE%/*}"
  : >"$HOLD_FILE"
  sync "$HOLD_FILE" "${HOLD_FILE%/*}"
  [ -n "$UNIT" ] || return 0
  printf '# Refloat keeps etcd down while it swaps its data. "refloat start" ends that.\n[Unit]\n%s\n' \
    "ConditionPathExists=!$HOLD_FILE" >"$drop_in"
  sync "$drop_in" "${HOLD_FILE%/*}" "${HOLD_FILE%/*/*}"
  systemctl daemon-reload
  systemctl show -p DropInPaths -- "$UNIT" | grep -q zz-refloat-hold || die "systemd did not load $drop_in"
}

lift_hold() {
  rm -f "$HOLD_FILE"
  [ -n "$UNIT" ] && [ -e "$drop_in" ] || return 0
  rm "$drop_in"
  rmdir "${HOLD_FILE%/*}" 2>/dev/null || true
  systemctl daemon-reload
}

# A graceful stop of all members at once waits seconds for a new leader. etcd loses no acknowledged write to SIGKILL.
kill_etcd() {
  [ -e "$HOLD_FILE" ] || die "$HOLD_FILE is gone, so something could start etcd again"
  if [ -n "$UNIT" ]; then
    systemctl kill --signal=KILL -- "$UNIT" 2>/dev/null || true
    systemctl stop --job-mode=ignore-dependencies -- "$UNIT"
  else
    sh -c "$STOP" </dev/null || echo "the stop command exited $?"
  fi
  tries=600
  while database_in_use; do
    [ $((tries -= 1)) -gt 0 ] || die "a process still has $DATA_DIR/member/snap/db open"
    sleep 0.05
  done
}

# The command may return at once or stay in the foreground. Either way etcd must not keep this step's lock or session.
run_start_command() {
  setsid sh -c "$START" </dev/null >"$START_LOG" 2>&1 9<&- &
  tries=40
  while kill -0 $! 2>/dev/null; do
    [ $((tries -= 1)) -gt 0 ] || return 0
    sleep 0.05
  done
  wait $! || die "$(tail -n 20 "$START_LOG")
the start command failed"
}

# start [UNIT_BOUND_TO_ETCD...]
start() {
  has_wal "$(live_wal)" || die "$(live_wal) holds no data, so etcd would start an empty cluster"
  rm -f "$HOLD_FILE"
  if [ -n "$UNIT" ]; then
    systemctl reset-failed -- "$UNIT" 2>/dev/null || true
    systemctl start --no-block -- "$UNIT" "$@"
  elif ! database_in_use; then
    run_start_command
  fi
}

# The mark tells whoever takes over that clients may have seen the restored data.
start_restored() {
  if [ ! -e "$DATA_WORK/started" ]; then
    [ ! -e "$DATA_WORK/new/member" ] || die 'the restored data has not been moved in'
    mv "$DATA_WORK/swapped" "$DATA_WORK/started"
    sync "$DATA_WORK"
  fi
  start "$@"
}

hold_and_kill() {
  hold
  kill_etcd
}

"$@"
