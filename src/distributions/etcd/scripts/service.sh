#!/bin/sh
# Kills and starts a member that has a unit or commands of its own.

# A graceful stop of all members at once waits seconds for a new leader. etcd loses no acknowledged write to SIGKILL.
kill_etcd() {
  require_held
  if [ -n "$UNIT" ]; then
    systemctl kill --signal=KILL -- "$UNIT" 2>/dev/null || true
    systemctl stop --job-mode=ignore-dependencies -- "$UNIT"
  else
    sh -c "$STOP" </dev/null || echo "the stop command exited $?"
  fi
  wait_while database_in_use "a process still has $DATA_DIR/member/snap/db open"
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
  require_data
  rm -f "$HOLD_FILE"
  if [ -n "$UNIT" ]; then
    start_unit "$@"
  elif ! database_in_use; then
    run_start_command
  fi
}

start_restored() {
  mark_started
  start "$@"
}

hold_and_kill() {
  hold
  kill_etcd
}
