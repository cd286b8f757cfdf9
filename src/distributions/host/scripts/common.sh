#!/bin/sh
# Comes before every other script. Each verb looks at the host first, and does only what is left to do.
set -eu

die() {
  echo "$*" >&2
  exit 1
}

fact() { printf '%s %s\n' "$1" "$2"; }

unit_running() { [ "$(systemctl show -p MainPID -- "$UNIT")" != MainPID=0 ]; }

unit_log() { journalctl --quiet --no-pager --lines 15 --output cat --unit "$UNIT" || true; }

remove_if_empty() { rmdir "$@" 2>/dev/null || true; }

# wait_while TEST COMPLAINT gives it half a minute.
wait_while() {
  tries=600
  while "$1"; do
    [ $((tries -= 1)) -gt 0 ] || die "$2"
    sleep 0.05
  done
}
