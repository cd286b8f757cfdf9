#!/bin/sh
# bin/refloat of the archive from `make dist`. It may be linked to from anywhere.
root=$(dirname "$(dirname "$(readlink -f "$0")")")
PATH=$root/libexec:$PATH exec "$root/libexec/node" "$root/dist/starter/cli/main.js" "$@"
