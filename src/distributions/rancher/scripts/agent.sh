#!/bin/sh
# Restarts an agent after a restore.

kill_pods() {
  [ -n "$KILLALL" ] || die 'the killall script is missing, so the pods cannot be killed'
  run_killall
}

# restart_agent new-token|'' kill-pods|''
restart_agent() {
  if [ -n "$1" ]; then
    settle_token
    rm -rf "$PRIVATE"
  fi
  restart_worker ${2:+kill_pods}
}
