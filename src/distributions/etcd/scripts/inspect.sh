#!/bin/sh
# Prints "name value" lines about a host that may have no etcd yet, and changes nothing.

own_addresses() {
  if command -v ip >/dev/null; then
    ip -o address show scope global | sed -n 's|.* inet6\{0,1\} \([^ /]*\).*|\1|p'
  else
    hostname -I
  fi
}

# inspect ADDRESS
inspect() {
  fact arch "$(uname -m)"
  fact uid "$(id -u)"
  fact clock "$(date +%s)"
  [ ! -d /run/systemd/system ] || fact systemd yes
  fact addresses "$(own_addresses 2>/dev/null | tr '\n' ' ')"
  device=$(ip route show default 2>/dev/null | sed -n '1s/.* dev \([^ ]*\).*/\1/p')
  if [ -n "$device" ]; then
    fact routeSource "$(ip -o -4 address show dev "$device" scope global | sed -n '1s|.* inet \([^ /]*\).*|\1|p')"
  fi
  case $1 in
    *:*) ;;
    *[!0-9.]*) fact resolved "$(timeout 3 getent ahosts "$1" 2>/dev/null | cut -d ' ' -f 1 | tr '\n' ' ')" ;;
  esac
  fact busyPorts "$(listening_ports)"
  fact freeKib "$(free_kib "$DATA_DIR")"
  if [ -e "$DATA_DIR/member" ] || has_wal "$(live_wal)"; then fact data yes; fi
}
