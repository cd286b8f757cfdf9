#!/bin/sh
# Restarts a worker's unit, so that it forgets what it had cached of the cluster before the restore.

# restart_worker [COMMAND...] runs the command first.
restart_worker() {
  if [ "$(systemctl is-active -- "$UNIT" || true)" = inactive ]; then
    echo 'left stopped'
    return
  fi
  "$@"
  systemctl reset-failed -- "$UNIT" 2>/dev/null || true
  # An agent's unit has no deadline of its own, and stays "activating" while it cannot reach a server.
  timeout 90 systemctl restart -- "$UNIT" || die "$(unit_log)
$UNIT did not come up"
}
