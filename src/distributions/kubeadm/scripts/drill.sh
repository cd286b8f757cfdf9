#!/bin/sh
# A drill with copies of the running etcd pod's programs, which go with the scratch folder.
# shellcheck disable=SC2034,SC2154 # shared with image.sh and etcd's drill.sh

drill_from_pod() {
  open_scratch
  fresh=$scratch
  from_running_etcd || die 'etcd is not running, so its programs could not be copied'
  ETCD=$scratch/etcd ETCDCTL=$scratch/etcdctl RESTORE_TOOL=$scratch/etcdutl
  [ -f "$RESTORE_TOOL" ] || RESTORE_TOOL=$ETCDCTL
  read_back
}
