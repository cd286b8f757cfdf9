#!/bin/sh
# Reports what a host's disk says about etcd and Kubernetes, and changes nothing.
# The output is a run of records, each a kind, a name and a body, with a NUL after each of the three.

# Where systemd looks for units, most important first.
UNIT_FOLDERS='/etc/systemd/system.control /run/systemd/system.control /run/systemd/transient
/run/systemd/generator.early /etc/systemd/system /etc/systemd/system.attached /run/systemd/system
/run/systemd/system.attached /run/systemd/generator /usr/local/lib/systemd/system /lib/systemd/system
/usr/lib/systemd/system /run/systemd/generator.late'
MAX_FILE_BYTES=1048576
NEWLINE='
'
export LC_ALL=C

record() {
  printf '%s\000%s\000%s\000' "$1" "$2" "${3-}"
}

# Prints nothing for a file that does not exist.
file_record() {
  if [ -r "$1" ] && [ ! -d "$1" ]; then
    printf 'file\000%s\000' "$1"
    head -c "$MAX_FILE_BYTES" "$1" | tr -d '\000'
    printf '\000'
  elif [ -e "$1" ] || is_hidden "$1"; then
    record unreadable "$1"
  fi
}

# A folder above it cannot be searched, so the file may or may not exist.
is_hidden() {
  above=${1%/*}
  while [ -n "$above" ] && [ ! -e "$above" ]; do above=${above%/*}; done
  [ -d "$above" ] && [ ! -x "$above" ]
}

facts() {
  record fact hostname "$(uname -n)"
  record fact machine-id "$(cat /etc/machine-id 2>/dev/null)"
  record fact user "$(id -un 2>/dev/null || id -u)"
  if [ -d /run/systemd/system ]; then record fact systemd "$(systemctl --version | head -n 1)"; fi
}

# The names, less instance and suffix, of the services that mention etcd and of the one asked for.
unit_stems() {
  for folder in $UNIT_FOLDERS; do
    [ -d "$folder" ] || continue
    grep -l '^[^#;]*etcd' "$folder"/*.service "$folder"/*.service.d/*.conf 2>/dev/null
    for path in "$folder"/*etcd*.service "$folder/${1:-etcd.service}"; do
      if [ -L "$path" ]; then readlink -f "$path"; fi
      if [ -e "$path" ]; then printf '%s\n' "$path"; fi
    done
  done
  printf '%s\n' "${1:-etcd.service}"
}

stems_beginning() {
  for folder in $UNIT_FOLDERS; do
    for path in "$folder/$1"*.service; do
      if [ -e "$path" ]; then printf '%s\n' "$path"; fi
    done
  done
}

# The input is the paths or names of the units to report.
units() {
  stems=$(sed -e 's|\.d/[^/]*$||' -e 's|.*/||' -e 's|\.service$||' -e 's|@.*||' | sort -u)
  for folder in $UNIT_FOLDERS; do
    [ -d "$folder" ] || continue
    record folder "$folder"
    for stem in $stems; do
      for path in "$folder/$stem.service" "$folder/$stem"@*.service; do
        if [ -L "$path" ]; then record link "$path" "$(readlink -f "$path")"; fi
        file_record "$path"
      done
      for path in "$folder/$stem".service.d/*.conf "$folder/$stem"@*.service.d/*.conf; do file_record "$path"; done
      for path in "$folder"/*.wants/"$stem"@*.service "$folder"/*.requires/"$stem"@*.service; do
        if [ -L "$path" ]; then record instance "${path##*/}"; fi
      done
    done
    for path in "$folder"/service.d/*.conf "$folder"/*-.service.d/*.conf; do file_record "$path"; done
  done
}

# Each argument is a path or, failing that, a pattern.
files() {
  IFS=$NEWLINE
  for pattern; do
    record pattern "$pattern"
    if [ -e "$pattern" ]; then
      file_record "$pattern"
    else
      for path in $pattern; do file_record "$path"; done
    fi
  done
}

# Like files, but it only says which exist.
paths() {
  IFS=$NEWLINE
  for pattern; do
    record pattern "$pattern"
    if [ -e "$pattern" ]; then
      record path "$pattern"
    else
      for path in $pattern; do
        if [ -e "$path" ]; then record path "$path"; fi
      done
    fi
  done
}

# Finds $1 in the search path $2. A script is read, never run: it may start etcd whatever its arguments.
program() {
  case $1 in
    /*) path=$1 ;;
    *) path=$(PATH=${2:-$PATH:/usr/local/bin:/opt/bin} command -v -- "$1") ;;
  esac
  [ -f "$path" ] || return 0
  record program "$path"
  if [ "$(head -c 2 "$path" 2>/dev/null | tr -d '\000')" = '#!' ]; then file_record "$path"; fi
}

# The versions of the etcd at $1, of the tool at $2 if there is one, and of every other tool.
versions() {
  record etcd "$1" "$("$1" --version 2>&1 </dev/null)"
  if [ -n "$2" ]; then record tool "$2" "$(ETCDCTL_API=3 "$2" version 2>&1 </dev/null)"; fi
  real=$(readlink -f "$1")
  folders=${1%/*}:${real%/*}:$PATH:/usr/local/bin:/opt/bin
  seen=:$(readlink -f "${2:-/}"):
  IFS=:
  set -f
  for folder in $folders; do
    case $folder in /*) ;; *) continue ;; esac
    for path in "${folder%/}/etcdutl" "${folder%/}/etcdctl"; do
      if [ ! -f "$path" ] || [ ! -x "$path" ]; then continue; fi
      real=$(readlink -f "$path")
      case $seen in *:"$real":*) continue ;; esac
      seen=$seen$real:
      record tool "$path" "$(ETCDCTL_API=3 "$path" version 2>&1 </dev/null)"
    done
  done
}

question=$1
shift
case $question in
  facts) facts ;;
  units) facts && unit_stems "$1" | units ;;
  services) facts && stems_beginning "$1" | units ;;
  paths) paths "$@" ;;
  version) record version "$1" "$("$1" --version 2>&1 </dev/null)" ;;
  files) files "$@" ;;
  program) program "$1" "$2" ;;
  versions) versions "$1" "$2" ;;
  *) exit 64 ;;
esac
