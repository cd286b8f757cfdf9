#!/bin/sh
# What building and upgrading a node share. New programs wait in $STAGED.
PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin

# install_program NAME PATH
install_program() {
  [ -e "$STAGED/$1" ] || return 0
  chmod 755 "$STAGED/$1"
  sync "$STAGED/$1"
  mkdir -p "${2%/*}"
  mv -fT "$STAGED/$1" "$2"
  if command -v restorecon >/dev/null; then restorecon "$2" || true; fi
}

has_unit() { [ "$(systemctl show -p LoadState -- "$1")" = LoadState=loaded ]; }

containerd_works() { ctr --connect-timeout 2s plugins ls 2>/dev/null | grep -Eq 'grpc\.v1 +cri .* ok'; }

runtime_works() { [ -S /var/run/crio/crio.sock ] || { [ -S /run/containerd/containerd.sock ] && containerd_works; }; }
