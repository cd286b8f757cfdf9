#!/usr/bin/env bash
# etcd's learner procedure, with no check and no undo. The first three hosts are members, and the fourth is the spare.
#   roll-by-script.sh SSH_CONFIG ARCHIVE NAME=ADDRESS...
# shellcheck disable=SC2029 # the commands are put together here on purpose
set -euo pipefail
config=$1 archive=$2
shift 2
declare -A address
names=()
for host; do names+=("${host%=*}") && address[${host%=*}]=${host#*=}; done

on() { ssh -F "$config" "$1" "sudo sh -ec ${2@Q}"; }
ctl() { etcdctl --endpoints "https://${address[$1]}:2379" "${@:2}"; }
retry() { until "$@" 2>/dev/null; do sleep 0.2; done; }
id_of() { ctl "$1" member list | awk -F ', ' -v url="https://${address[$2]}:2380" '$4 == url { print $1 }'; }
leads() { [ "$(ctl "$1" endpoint status | cut -d , -f 5)" = ' true' ]; }

# issue NAME FILE
issue() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 730 -subj "/CN=$1" \
    -CA model/etc/etcd/pki/ca.crt -CAkey model/etc/etcd/pki/ca.key -addext 'basicConstraints = CA:FALSE' \
    -addext "subjectAltName = IP:${address[$1]}, IP:127.0.0.1, DNS:localhost" \
    -keyout "new/etc/etcd/pki/$2.key" -out "new/etc/etcd/pki/$2.crt" 2>/dev/null
}

# replace OLD NEW VIA
replace() {
  local old=$1 new=$2 via=$3 peers
  rm -rf new && cp -a model new
  issue "$new" server && issue "$new" peer
  peers=$(retry ctl "$via" member add "$new" --learner --peer-urls "https://${address[$new]}:2380" | grep '^ETCD_INITIAL_CLUSTER=')
  sed -i -e "s/${address[${names[0]}]}/${address[$new]}/g" -e "s/^ETCD_NAME=.*/ETCD_NAME=$new/" \
    -e "s|^ETCD_INITIAL_CLUSTER=.*|$peers|" new/etc/etcd/refloat.env
  (cd new && find . -type f -print0 | tar -c --null -T -) | on "$new" 'tar -xC / && chown -R etcd /etc/etcd/pki
    mv /usr/local/bin/next/* /usr/local/bin/ && systemctl daemon-reload && systemctl enable -q --now --no-block etcd'
  retry ctl "$via" member promote "$(id_of "$via" "$new")"
  retry ctl "$new" endpoint health
  if leads "$old"; then ctl "$old" move-leader "$(id_of "$new" "$new")"; fi
  retry ctl "$new" member remove "$(id_of "$new" "$old")"
  on "$old" 'systemctl disable -q etcd; systemctl stop --no-block etcd; systemctl kill -s KILL etcd || true
    systemctl stop etcd; mv /var/lib/etcd/member /var/lib/etcd.old'
}

followers=()
for name in "${names[@]:0:3}"; do if leads "$name"; then leader=$name; else followers+=("$name"); fi; done
ctl "${followers[0]}" snapshot save before.db
mkdir model
on "${names[0]}" 'tar -cC / etc/etcd etc/systemd/system/etcd.service' | tar -xC model
for name in "${names[3]}" "${followers[@]}"; do
  on "$name" 'mkdir /usr/local/bin/next && tar -xzC /usr/local/bin/next --strip-components 1' <"$archive" &
done
wait

replace "${followers[0]}" "${names[3]}" "$leader"
replace "${followers[1]}" "${followers[0]}" "$leader"
replace "$leader" "${followers[1]}" "$leader"
