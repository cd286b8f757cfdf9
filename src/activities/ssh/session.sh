# shellcheck shell=sh
# The host's half of a session. Refloat sends these functions to a shell's standard input, and then calls to them.
# Marks on the standard output part what Refloat reads from whatever else the login prints.

LC_ALL=C
PATH=${PATH:-/usr/bin:/bin}:/usr/local/sbin:/usr/local/bin:/usr/sbin:/sbin
export LC_ALL PATH

# refloat_become MARK none|sudo|sudo-with-password
# Reports MARK:EVENT: as things happen. Refloat sends nothing while it waits for an event, so that neither sudo nor a
# shell can read what was meant for the other.
refloat_become() {
  printf '%s:%s:' "$1" shell
  if [ "$2" = none ] || [ "$(id -u)" = 0 ]; then
    printf '%s:%s:' "$1" ready
  elif ! command -v sudo >/dev/null; then
    printf '%s:%s:' "$1" no-sudo
  else
    if [ "$2" = sudo ]; then asking=-n; else asking=-S; fi
    exec sudo "$asking" -p "$1:password:" sh -c "printf %s:%s: $1 ready; exec sh" 2>&1
  fi
}

# refloat_run MARK, in a subshell that has exported REFLOAT_SCRIPT
# Prints MARK, the script's output, MARK, its errors with MARK=CODE= among them, and MARK. The script is in the
# environment so that ps does not show it. It writes to pipes of its own, so that nothing it leaves running can print
# into a later call.
refloat_run() {
  exec 3>&1 2>/dev/null
  printf '%s:' "$1"
  errors=$({
    {
      sh -c 'eval "$REFLOAT_SCRIPT"' sh 3>&-
      printf '%s=%s=' "$1" "$?" >&2
    } | cat >&3
  } 2>&1)
  printf '%s:%s%s:' "$1" "$errors" "$1"
}
