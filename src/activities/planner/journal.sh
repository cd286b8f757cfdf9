#!/bin/sh
# A host's permit, record and step journal. docs/host-state.md describes the files.
#   journal.sh VERB STATE_DIR OPERATION [ARGUMENT...]
set -eu
umask 077
verb=$1 state=$2 operation=$3
shift 3
journal=$state/journal/$operation
FENCED=75 BUSY=76

lock() {
  exec 8>>"$state/lock"
  flock 8
}

unlock() { exec 8>&-; }

read_holder() {
  holder=
  [ ! -s "$state/permit" ] || read -r holder <"$state/permit"
}

lock_as_holder() {
  [ -d "$state" ] || exit $FENCED
  lock
  read_holder
  [ "$holder" = "$operation" ] || exit $FENCED
}

# A dropped connection looks like an ordinary end of input, so whole input ends in a mark.
read_input() {
  input=$(cat)
  case $input in
    *'#end') input=${input%'#end'} ;;
    *) echo 'the input was cut short' >&2 && exit 1 ;;
  esac
}

# place FILE TEXT. On a full disk it overwrites a reserved file, whose blank lines every reader ignores.
place() {
  if ! { printf '%s\n' "$2" >"$1.new"; } 2>/dev/null; then
    set -- "$1" "$2" "$journal"/reserve/*
    mv -f "$3" "$1.new"
    printf '%s\n' "$2" 1<>"$1.new"
  fi
  mv -f "$1.new" "$1"
}

place_durably() {
  place "$1.next" "$2"
  sync "$1.next"
  mv -f "$1.next" "$1"
  sync "${1%/*}"
}

reserve_space() {
  mkdir -p "$journal/reserve"
  blank=$(printf '%32768s' '' | tr ' ' '\n' && echo .)
  count=0
  while [ $count -lt 64 ]; do
    printf %s "${blank%.}" >"$journal/reserve/$count"
    count=$((count + 1))
  done
}

uses_systemd() { [ -d /run/systemd/system ] && [ "$(id -u)" = 0 ]; }

is_alive() { ! flock -n "$1.sh" true; }

# stop_step ENTRY UNIT SIGNAL TENTHS: signals every process of a step, and waits for them to go.
stop_step() {
  read -r status group <"$1.state"
  if [ "$status" = running ] && is_alive "$1"; then
    if uses_systemd; then systemctl kill --signal="$3" "$2-*" 2>/dev/null || true; fi
    kill -s "$3" -- "-$group" 2>/dev/null || true
  fi
  tenths=$4
  while is_alive "$1"; do
    [ "$tenths" -gt 0 ] || return 1
    tenths=$((tenths - 1))
    sleep 0.1
  done
}

end_steps_of() {
  for file in "$state/journal/$1"/*.state; do
    [ -s "$file" ] || continue
    entry=${file%.state}
    unit=refloat-$1-${entry##*/}
    stop_step "$entry" "$unit" TERM 30 || stop_step "$entry" "$unit" KILL 300 || {
      echo "step ${entry##*/} of $1 is still running after SIGKILL" >&2
      exit 1
    }
  done
  if uses_systemd; then systemctl reset-failed "refloat-$1-*" 2>/dev/null || true; fi
}

# An operation that has ended here can never get a permit here again, however late it wakes.
mark_ended() {
  mkdir -p "$state/journal/$1"
  rm -rf "$state/journal/$1/reserve"
  : >"$state/journal/$1/ended"
  sync "$state/journal/$1"
}

show() {
  [ ! -e "$state" ] || ls "$state" >/dev/null
  [ ! -s "$state/permit" ] || sed -n '2s/^/permit /p' "$state/permit"
  [ ! -s "$state/record.json" ] || sed -n 's/^\(.\)/record \1/p' "$state/record.json"
}

# permit [OPERATION_TO_TAKE_OVER...]. The input is the permit on one line, then step.sh.
permit() {
  IFS= read -r description
  read_input
  mkdir -p "$state"
  lock
  [ ! -e "$journal/ended" ] || exit $FENCED
  read_holder
  if [ "$holder" != "$operation" ]; then
    case " $* " in *" $holder "*) ;; *) [ -z "$holder" ] || { show && exit $BUSY; } ;; esac
    for earlier; do mark_ended "$earlier"; done
    reserve_space
    place "$journal/floor" 0
    place "$journal/step.sh" "$input"
    sync "$journal/floor" "$journal/step.sh" "$journal"
    place_durably "$state/permit" "$operation
$description"
  fi
  unlock
  for earlier; do end_steps_of "$earlier"; done
}

revoke() {
  mkdir -p "$state"
  lock
  mark_ended "$operation"
  unlock
  end_steps_of "$operation"
  lock
  read_holder
  [ "$holder" != "$operation" ] || rm "$state/permit"
  sync "$state"
}

# halt NUMBER: ends the running steps, and refuses any below NUMBER that is still on its way.
halt() {
  lock_as_holder
  printf '%s\n' "$1" 1<>"$journal/floor"
  unlock
  end_steps_of "$operation"
}

# launch TYPE. With systemd a step also outlives sshd's restart and logind's clean-up of the session.
launch() {
  if uses_systemd; then
    # shellcheck disable=SC2016 # systemd expands it, to exactly one argument
    systemd-run --quiet --unit="refloat-$operation-${entry##*/}-$$" -p "Type=$1" -p KillMode=process \
      --setenv="PATH=$PATH" --setenv=LC_ALL=C --setenv="HOME=${HOME:-/}" --setenv="ENTRY=$entry" \
      --setenv="WRAPPER=$journal/step.sh" /bin/sh '${WRAPPER}' </dev/null >/dev/null 2>&1 && return
  fi
  ENTRY=$entry setsid sh "$journal/step.sh" </dev/null >/dev/null 2>&1 &
  [ "$1" != oneshot ] || wait $! || true
}

report() {
  entry=$journal/$1
  exec 9<"$entry.sh"
  if flock -n 9; then alive=; else alive=yes; fi
  read -r status code <"$entry.state"
  exec 9<&-
  read -r floor <"$journal/floor"
  if [ "$status" = exited ]; then
    echo "exited $code"
  elif [ "$status" = new ] && [ "${1%%-*}" -lt "$floor" ]; then
    echo halted
  elif [ "$status" = new ]; then
    echo new
  elif [ -n "$alive" ]; then
    echo running
  else
    echo interrupted
  fi
  printf '%s\n' "$(cat "$entry.out")" | tail -c 65536
}

# step KEY oneshot|simple. The input is its script. Launching again is safe: step.sh runs it at most once.
step() {
  entry=$journal/$1
  read_input
  lock_as_holder
  if [ ! -s "$entry.state" ]; then
    place "$entry.sh" "$input"
    place "$entry.out" ''
    place "$entry.state" new
  fi
  unlock
  read -r status _ <"$entry.state"
  case $status.$2 in new.* | running.oneshot) launch "$2" ;; esac
  read_holder
  [ "$holder" = "$operation" ] || exit $FENCED
  report "$1"
}

# upload NUMBER FILE BYTES MODE
upload() {
  lock_as_holder
  read -r floor <"$journal/floor"
  [ "$1" -ge "$floor" ] || exit $FENCED
  (umask 022 && mkdir -p "${2%/*/*}")
  mkdir -p "${2%/*}"
  rm -f "$2" "$2".part-*
  exec 7>"$2.part-$$"
  unlock
  cat >&7
  [ "$(wc -c <"$2.part-$$")" -eq "$3" ] || { echo 'the upload was cut short' >&2 && exit 1; }
  chmod "$4" "$2.part-$$"
  lock_as_holder
  mv "$2.part-$$" "$2"
}

record() {
  read_input
  lock_as_holder
  place_durably "$state/record.json" "$input"
}

# Gives a host its first record, with no permit. The first writer wins.
seed() {
  read_input
  mkdir -p "$state"
  lock
  [ -s "$state/record.json" ] || [ -s "$state/permit" ] || place_durably "$state/record.json" "$input"
  show
}

case $verb in
  show | permit | revoke | halt | step | report | upload | record | seed) "$verb" "$@" ;;
  confirm) lock_as_holder ;;
  *) echo "unknown verb $verb" >&2 && exit 1 ;;
esac
