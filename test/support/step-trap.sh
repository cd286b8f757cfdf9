#!/bin/sh
# Stands before the real sh on a lab host. It logs each journal step that runs, apart from Refloat's own journal, and
# can stop or fail one just before or after it acts. step-traps.js arms it.
case ${1-} in */journal/*/[0-9]*.sh) ;; *) exec /bin/sh "$@" ;; esac
traps=${0%/*}/step-traps
key=$(basename "$1" .sh)
echo "$(basename "${1%/*}") $key" >>"$traps/runs"

spring() {
  armed=$traps/$1.${key#*-}
  action=$(cat "$armed" 2>/dev/null) || return 0
  case $action in
    fail) echo 'failed on purpose' && exit 1 ;;
    wait)
      mv "$armed" "$armed.sprung"
      while [ -e "$armed.sprung" ]; do sleep 0.05; done
      ;;
  esac
}

spring before
/bin/sh "$@" || exit
spring after
