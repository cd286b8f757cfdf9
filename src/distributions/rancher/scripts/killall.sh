#!/bin/sh
# Runs the distribution's own script that ends every pod on the host.

# Until August 2024 it unmounted every disk under the data folder. Until October RKE2's emptied any mount that was busy.
# Replacing the program does not replace the script, so a host of any version may have such a one.
DESTROYS='^[[:space:]]*(do_unmount[a-z_]* .*(/var/lib/rancher|_DATA_DIR)|rm -rf --one-file-system )'

# It can hang for good on unmounting a volume that one of those pods served, so it gets neither long nor the step's lock.
as_killall() { timeout -k 5 90 env "$DIR_VARIABLE=$RANCHER_DIR" "$@" </dev/null >/dev/null 2>&1 9<&-; }

# It is noisy and goes on past failures, so neither its output nor its exit code says anything.
run_killall() {
  if grep -qsE "$DESTROYS" "$KILLALL"; then
    interpreter=$(sed -n '1s/^#!//p' "$KILLALL")
    # shellcheck disable=SC2086
    sed -E "\\#$DESTROYS#s/.*/:/" "$KILLALL" | as_killall ${interpreter:-/bin/sh} -c '. /dev/fd/3' "$KILLALL" 3<&0 || true
  else
    as_killall "$KILLALL" || true
  fi
}
