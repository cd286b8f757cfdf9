#!/bin/sh
# Runs the distribution's own script that ends every pod on the host.

# It is noisy and goes on past failures, so neither its output nor its exit code says anything.
# It can hang for good on unmounting a volume that one of those pods served, so it gets neither long nor the step's lock.
run_killall() {
  timeout -k 5 90 env "$DIR_VARIABLE=$RANCHER_DIR" "$KILLALL" </dev/null >/dev/null 2>&1 9<&- || true
}
