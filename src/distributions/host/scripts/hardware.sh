#!/bin/sh
# Prints "name value" lines about a machine. It mostly reads files with the shell's own commands, to be quick.

# first_line NAME FILE
first_line() {
  line=
  if [ -r "$2" ]; then read -r line <"$2" || true; fi 2>/dev/null
  [ -z "$line" ] || fact "$1" "$line"
}

size_facts() {
  fact cpus "$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)"
  [ -r /proc/meminfo ] || return 0
  while read -r name kib _; do
    case $name in MemTotal: | SwapTotal:) fact "${name%:}" "$kib" ;; esac
  done </proc/meminfo
}

# disk_facts DISK
disk_facts() {
  for path in /sys/block/*; do
    case ${path##*/} in loop* | ram* | zram* | '*') ;; *) fact disk "${path##*/}" ;; esac
  done
  [ -n "$1" ] || return 0
  device=$(readlink -f -- "$1") || device=$1
  # The kernel writes a slash in a device's name as "!".
  entry=/sys/class/block/$(printf %s "${device#/dev/}" | tr / !)
  if [ -e "$entry/partition" ]; then
    fact namedDisk partition
  elif [ -e "$entry/size" ]; then
    fact namedDisk disk
  else
    fact namedDisk missing
  fi
}

# network_facts ADDRESS
network_facts() {
  for path in /sys/class/net/*; do
    case ${path##*/} in lo | veth* | cali* | lxc*) continue ;; esac
    first_line mac "$path/address"
    first_line mac "$path/bonding_slave/perm_hwaddr"
  done
  if command -v ip >/dev/null; then
    ip -o address show scope global | while read -r _ device _ cidr _; do
      [ "$device" = kube-ipvs0 ] || fact network "$device $cidr"
    done
  else
    for address in $(hostname -I 2>/dev/null); do fact network "unknown $address"; done
  fi
  if [ -r /proc/net/route ]; then
    while read -r device destination _; do
      [ "$destination" != 00000000 ] || fact routeDevice "$device"
    done </proc/net/route
  fi
  case $1 in
    *:*) ;;
    *[!0-9.]*) timeout 3 getent ahosts "$1" 2>/dev/null | while read -r address _; do fact resolved "$address"; done ;;
  esac
  sed -n 's/^ *[0-9]*: [0-9A-F]*:\([0-9A-F]*\) [0-9A-F:]* 0A .*/busyPort \1/p' /proc/net/tcp* 2>/dev/null || true
}

# module NAME SIGN: a module that is built in may show only by what it provides.
module() {
  if [ -d "/sys/module/$1" ] || [ -e "$2" ]; then
    fact module "$1 loaded"
  elif PATH=$PATH:/usr/sbin:/sbin modprobe -n -q "$1" 2>/dev/null; then
    fact module "$1 loadable"
  else
    fact module "$1 missing"
  fi
}

kernel_facts() {
  module overlay /sys/fs/overlay
  module br_netfilter /proc/sys/net/bridge
  first_line forwards /proc/sys/net/ipv4/ip_forward
  if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
    fact unified yes
    first_line controllers /sys/fs/cgroup/cgroup.controllers
  elif [ -r /proc/cgroups ]; then
    while read -r name _ _ enabled; do
      [ "$enabled" != 1 ] || fact controllers "$name"
    done </proc/cgroups
  fi
}

node_facts() {
  folder=/etc/kubernetes
  [ -r $folder/pki/ca.crt ] || return 0
  [ -e $folder/kubelet.conf ] || [ -e $folder/bootstrap-kubelet.conf ] || return 0
  fact authority "$(sha256sum <$folder/pki/ca.crt | cut -c 1-16)"
  [ ! -e $folder/manifests/kube-apiserver.yaml ] || fact apiServer yes
  sed -n 's/^ *server: */server /p' $folder/admin.conf 2>/dev/null || true
  fact kubelet "$(timeout 5 kubelet --version 2>/dev/null)"
  if grep -qs '^failSwapOn: *false' /var/lib/kubelet/config.yaml; then fact allowsSwap yes; fi
}

# time_syncs FOLDER: appends and syncs as etcd's log does, for 3 seconds at most. dd times each, without its own start.
time_syncs() (
  file=$(mktemp "$1/.refloat-sync.XXXXXX" 2>&1) || {
    fact syncFault "$file"
    exit 0
  }
  # With its name gone first, the file cannot be left behind.
  exec 3>"$file"
  rm -f "$file"
  # shellcheck disable=SC2016
  LC_ALL=C timeout 3 sh -c 'left=300
    while [ $((left -= 1)) -ge 0 ]; do dd if=/dev/zero bs=2300 count=1 conv=fdatasync 2>&1 >&3 || exit; done' 2>&1 |
    sed -n 's/.* copied, \([0-9.e-]*\) s.*/sync \1/p; s/^\(dd\|timeout\): /syncFault &/p'
)

# hardware ADDRESS DISK FOLDER TIME_SYNCS
hardware() {
  fact clock "$(date +%s.%N)"
  fact uname "$(uname -srm)"
  fact uid "$(id -u)"
  [ ! -d /run/systemd/system ] || fact systemd yes
  first_line machineId /etc/machine-id
  first_line productUuid /sys/class/dmi/id/product_uuid
  size_facts
  disk_facts "$2"
  network_facts "$1"
  kernel_facts
  node_facts
  existing=$3
  while [ ! -d "${existing:-/}" ]; do existing=${existing%/*}; done
  df -Pk "${existing:-/}" | while read -r line; do fact df "$line"; done
  [ -z "$4" ] || time_syncs "${existing:-/}"
  fact clock "$(date +%s.%N)"
}
