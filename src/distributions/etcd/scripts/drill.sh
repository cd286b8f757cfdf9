#!/bin/sh
# Restores the snapshot on its standard input into a scratch etcd, and reads it back. It runs on a worker or a host.
# The input stays open after the snapshot. Its end means that Refloat is gone, and that all of this must go too.

# etcd takes these for the names of sockets in the working folder, which only this account can enter.
CLIENT_URL=unix://127.0.0.1:1
PEER_URL=unix://127.0.0.1:2

DRILLS=$STATE_DIR/drills
scratch='' server='' client='' lifeline=''

stop() {
  [ -n "$1" ] || return 0
  kill -s KILL "$1" 2>/dev/null || true
  wait "$1" 2>/dev/null || true
}

close_scratch() {
  trap '' HUP INT TERM PIPE
  for child in "$lifeline" "$client" "$server"; do stop "$child"; done
  cd /
  rm -rf "$scratch"
  remove_if_empty "$DRILLS"
}

open_scratch() {
  mkdir -p "$DRILLS"
  umask 077
  # Only a power cut or a SIGKILL of this shell leaves one behind.
  for old in "$DRILLS"/etcd-[0-9]*; do kill -0 "${old##*-}" 2>/dev/null || rm -rf "$old"; done
  scratch=$DRILLS/etcd-$$
  trap close_scratch EXIT
  trap 'exit 1' HUP INT TERM PIPE
  rm -rf "$scratch"
  mkdir "$scratch"
  cd "$scratch" || exit
  # If memory runs out, the kernel is to take the scratch etcd and spare a live one.
  { echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null || true
}

receive() {
  head -c "$BYTES" >snapshot.db
  [ "$(wc -c <snapshot.db)" -eq "$BYTES" ] || die 'the snapshot was cut short on its way'
  exec 4<&0 </dev/null
  (read -r _ <&4 || kill $$) >/dev/null 2>&1 &
  lifeline=$!
}

# Not a function of common.sh, since `$!` has to be the program itself.
launch() { nice env -i "PATH=$PATH" ETCDCTL_API=3 "$@" >"$output" 2>&1 4<&- & }

# A shell runs its traps at once only while it is in `wait`.
attend() {
  output=client.log
  launch "$@"
  client=$! status=0
  wait $client || status=$?
  client=''
  return $status
}

as_member() {
  "$@" --name=drill --data-dir=data "--initial-cluster=drill=$PEER_URL" "--initial-advertise-peer-urls=$PEER_URL"
}

get() { attend "$ETCDCTL" "--endpoints=$CLIENT_URL" get --write-out=fields "$@"; }

field() { sed -n "s/^\"$1\" : //p" client.log; }

serve() {
  output=server.log
  as_member launch "$ETCD" "--listen-peer-urls=$PEER_URL" "--listen-client-urls=$CLIENT_URL" \
    "--advertise-client-urls=$CLIENT_URL" --enable-grpc-gateway=false --quota-backend-bytes=-1 \
    --heartbeat-interval=20 --election-timeout=200
  server=$!
  until [ -S "${CLIENT_URL#*//}" ] && get health --dial-timeout=2s --command-timeout=2s; do
    is_serving || return 1
    sleep 0.1
  done
}

is_serving() {
  ! kill -0 "$server" 2>/dev/null || return 0
  status=0
  wait "$server" || status=$?
  server=''
  return 1
}

# blame STAGE LOG: the snapshot is at fault only if the same programs work in the same place without it.
blame() {
  tail -n 15 "$2" >&2
  [ -z "$server" ] || is_serving || true
  case $status in 126 | 127 | 129 | 130 | 137 | 143) die "etcd was killed, or could not be run (status $status)" ;; esac
  if grep -Eqis 'no space left|quota exceeded|file too large|cannot allocate|out of memory|input/output error' ./*.log; then
    die 'the disk or the memory gave out'
  fi
  stop "$server"
  rm -rf data snapshot.db 127.0.0.1:*
  serve || die 'etcd does not start here even with no data'
  attend "$ETCDCTL" "--endpoints=$CLIENT_URL" snapshot save control.db || die 'etcdctl does not work here'
  stop "$server"
  server=''
  rm -rf data
  as_member attend "$RESTORE_TOOL" snapshot restore control.db || die "$RESTORE_TOOL restores no snapshot at all"
  fact rejected "$1"
  exit 0
}

read_back() {
  receive
  as_member attend "$RESTORE_TOOL" snapshot restore snapshot.db || blame restore client.log
  rm snapshot.db
  serve || blame start server.log
  reached=$(field Revision)
  # Leases go on expiring, so the keys are counted as they were when the snapshot was taken.
  get '' --from-key --keys-only --limit=1 "--rev=$REVISION" --command-timeout=1h || blame read client.log
  fact revision "$reached"
  fact keys "$(field Count)"
}

drill() {
  open_scratch
  read_back
}
