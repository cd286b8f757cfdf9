#!/bin/sh
# The steps of by-script.sh, as root on one host.
#   member.sh SNAPSHOT CLUSTER_TOKEN STEP...
set -eu
snapshot=$1 token=$2
shift 2
# shellcheck source=/dev/null
. /etc/default/etcd

for step; do
  case $step in
    save)
      etcdctl --endpoints "$ETCD_ADVERTISE_CLIENT_URLS" snapshot save "$snapshot"
      chown "$SUDO_USER" "$snapshot"
      ;;
    restore)
      etcdutl snapshot restore "$snapshot" --data-dir "$ETCD_DATA_DIR.new" --name "$ETCD_NAME" \
        --initial-cluster "$ETCD_INITIAL_CLUSTER" --initial-cluster-token "$token" \
        --initial-advertise-peer-urls "$ETCD_INITIAL_ADVERTISE_PEER_URLS"
      chown -R etcd: "$ETCD_DATA_DIR.new"
      ;;
    stop | start) systemctl "$step" etcd ;;
    kill)
      systemctl stop --no-block etcd
      systemctl kill --signal KILL etcd || true
      systemctl stop etcd
      ;;
    swap)
      mv -T "$ETCD_DATA_DIR" "$ETCD_DATA_DIR.old"
      mv -T "$ETCD_DATA_DIR.new" "$ETCD_DATA_DIR"
      ;;
    *) exit 2 ;;
  esac
done
