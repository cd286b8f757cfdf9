#!/bin/sh
# Reads a server's files for a backup, and readies a blank host for them.
earlier_links=$FILE_SET/links-$UNIT

encode() { printf %s "$1" | base64 | tr -d '\n'; }

# A line of a bundle, as files.sh reads it.
print_entry() {
  printf '%s %s %s %s ' "$1" "$(stat -L -c %a "$2")" "$(encode "$(stat -L -c %U:%G "$2")")" "$(encode "$2")"
  [ "$1" = folder ] || base64 <"$2" | tr -d '\n'
  echo
}

# read_files PATH...: links are followed. What Refloat holds a unit with, and kubeadm's old copies, are left out.
read_files() {
  for path; do
    if [ -e "$path" ]; then
      find -L "$path" \( -path /etc/kubernetes/tmp -o -name refloat.hold -o -name 'zz-refloat-hold.conf' \
        -o -name zz-refloat-server-url.conf \) -prune -o -type f -print 2>/dev/null || true
    fi
  done | sort -u | while IFS= read -r file; do
    if [ ! -r "$file" ] || [ "$(wc -c <"$file")" -gt 1048576 ]; then
      printf 'skipped 0 - %s \n' "$(encode "$file")"
      continue
    fi
    print_entry file "$file"
    folder=${file%/*}
    while [ -n "$folder" ] && case "${last:-}/" in "$folder"/*) false ;; esac do
      print_entry folder "$folder"
      folder=${folder%/*}
    done
    last=${file%/*}
  done
}

# survey_newcomer ACCOUNT NAME...
survey_newcomer() {
  fact hostname "$(uname -n)"
  [ -z "$1" ] || id -u -- "$1" >/dev/null 2>&1 || fact newAccount "$1"
  shift
  sed -n '/32 host LOCAL/{x;s/.* /address /p;};h' /proc/net/fib_trie
  # Scope 00 is global.
  sed -n 's/^\([0-9a-f]*\) [0-9a-f]* [0-9a-f]* 00 .*/address6 \1/p' /proc/net/if_inet6 2>/dev/null || true
  for name; do
    timeout 5 getent ahosts "$name" 2>/dev/null | while read -r address _; do fact resolved "$name $address"; done
  done
  for mark in "$STATE_DIR"/files/*/site/list; do
    [ ! -e "$mark" ] || fact furnishedBy "$(basename "${mark%/site/list}")"
  done
  grep -lsx etcd /proc/[0-9]*/comm | while read -r comm; do
    # A proxy holds no data, and a process that has ended has no command line.
    case $(tr '\0' ' ' 2>/dev/null <"${comm%/comm}/cmdline") in
      '' | *' grpc-proxy '* | *' gateway '*) ;;
      *) fact etcdProcess "$(basename "${comm%/comm}")" ;;
    esac
  done
  systemctl list-units --type=service --state=running,start --plain --no-legend 2>/dev/null |
    while read -r unit _; do fact runningUnit "$unit"; done
}

unit_exists() { systemctl cat -- "$UNIT" >/dev/null 2>&1; }

# A kubelet that waits for its settings would start etcd on them at once, with no data.
quieten() {
  [ -z "$UNIT" ] || unit_exists || return 0
  hold
  [ -z "$UNIT" ] || systemctl stop -- "$UNIT"
}

add_account() {
  id -u -- "$1" >/dev/null 2>&1 || useradd --system --user-group --no-create-home --shell /usr/sbin/nologin -- "$1"
}

links_to_unit() { find /etc/systemd/system -type l \( -name "$UNIT" -o -lname "*/$UNIT" \); }

# is-enabled is no guide: it also says yes when only an alias is linked, and Debian's etcd has one.
enable_held() {
  hold
  [ -n "$UNIT" ] || return 0
  if [ ! -e "$earlier_links" ]; then
    links_to_unit >"$earlier_links.part"
    sync "$earlier_links.part"
    mv "$earlier_links.part" "$earlier_links"
    sync "$FILE_SET"
  fi
  systemctl enable --quiet -- "$UNIT"
}

disable_again() {
  [ -e "$earlier_links" ] || return 0
  links_to_unit | while IFS= read -r link; do grep -qxF -- "$link" "$earlier_links" || rm -- "$link"; done
}

release() {
  lift_hold
  [ -z "$UNIT" ] || systemctl daemon-reload
}

start_worker() {
  unit_exists || die "$UNIT is not installed"
  place_files
  systemctl daemon-reload
  systemctl enable --quiet -- "$UNIT"
  systemctl reset-failed -- "$UNIT" 2>/dev/null || true
  timeout 90 systemctl restart -- "$UNIT" || die "$(unit_log)
$UNIT did not come up"
}
