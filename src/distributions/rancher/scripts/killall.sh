#!/bin/sh
# Runs the distribution's own script that ends every pod on the host.

# It is noisy and goes on past failures, so neither its output nor its exit code says anything.
run_killall() { env "$DIR_VARIABLE=$RANCHER_DIR" "$KILLALL" </dev/null >/dev/null 2>&1 || true; }
