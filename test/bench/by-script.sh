#!/usr/bin/env bash
# What Refloat is measured against: the same jobs done with ssh and scp, on all hosts in parallel.
#   by-script.sh save | documented | floor | staged | staggered  MEMBER_SCRIPT SSH_CONFIG SNAPSHOT HOST...
set -euo pipefail
job=$1 member=$(dirname "$0")/$2 config=$3 snapshot=$4
shift 4
hosts=("$@")
remote=/var/tmp/snapshot.db
token=restored-$$

steps() {
  local host=$1
  shift
  ssh -F "$config" "$host" sudo sh -s "$remote" "$token" "$@" <"$member"
}

copy() { scp -q -F "$config" "$snapshot" "$1:$remote"; }

copy_and() { copy "$1" && steps "$@"; }

# everywhere FUNCTION ARGUMENT...: returns when all hosts have finished.
everywhere() {
  local host pid pids=()
  for host in "${hosts[@]}"; do
    "$1" "$host" "${@:2}" &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do wait "$pid"; done
}

case $job in
  save)
    steps "$1" save
    scp -q -F "$config" "$1:$remote" "$snapshot"
    ;;
  documented) # the order in etcd's guide to disaster recovery
    everywhere steps stop
    everywhere copy_and restore swap start
    ;;
  floor) # the least outage there can be: all slow work comes first, and nothing is checked or guarded
    everywhere copy_and restore
    everywhere steps kill
    everywhere steps swap start
    ;;
  staged) # the same for kubeadm, whose kubelet would restart what is killed
    everywhere copy_and restore stop-kubelet
    everywhere steps kill
    everywhere steps swap start
    ;;
  staggered) # kubeadm's members check each other's data first; those that start together wait 7 s for each other
    everywhere copy_and restore stop-kubelet
    everywhere steps kill
    for host in "${hosts[@]}"; do steps "$host" swap start await-etcd; done
    ;;
  *) exit 2 ;;
esac
