#!/bin/sh
# Runs the journal entry $ENTRY at most once. A second copy waits for the first, and then does nothing.
set -eu
journal=${ENTRY%/*}
state=${journal%/*/*}
key=${ENTRY##*/}

# The step's processes inherit this lock, so it counts as alive until the last of them ends.
exec 9<"$ENTRY.sh"
flock 9

exec 8>>"$state/lock"
flock 8
read -r status _ <"$ENTRY.state"
read -r floor <"$journal/floor"
holder=
[ ! -s "$state/permit" ] || read -r holder <"$state/permit"
[ "$status" = new ] && [ "$holder" = "${journal##*/}" ] && [ "${key%%-*}" -ge "$floor" ] || exit 0
[ ! -e "$journal/ended" ] || exit 0
# Overwriting in place needs no free space.
echo "running $$" 1<>"$ENTRY.state"
sync "$ENTRY.state" "$journal"
exec 8>&-

code=0
(umask 022 && cd / && exec sh "$ENTRY.sh") 1<>"$ENTRY.out" 2>&1 || code=$?
echo "exited $code" 1<>"$ENTRY.state"
sync "$ENTRY.state"
flock -u 9
