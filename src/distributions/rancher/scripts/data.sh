#!/bin/sh
# Sets a server's data, certificates and manifests aside, resets the cluster from a snapshot, and takes that back.
# etcd's whole folder moves, since it also holds the member's name.
server=$RANCHER_DIR/server

# copy_aside PATH NAME
copy_aside() {
  [ -e "$1" ] && [ ! -e "$FILES/old/$2" ] || return 0
  rm -rf "$FILES/copy"
  cp -a "$1" "$FILES/copy"
  find "$FILES/copy" -exec sync {} +
  move "$FILES/copy" "$FILES/old/$2"
}

# Joining brings back what the server made, and not, say, the key of the operator's own root CA.
return_own_files() {
  for file in "$FILES"/old/tls/*; do
    case ${file##*/} in
      client-* | server-ca.* | serving-* | request-header-* | service.* | dynamic-cert* | etcd | kube-* | temporary-certs) ;;
      *) [ ! -e "$file" ] || { (umask 077 && mkdir -p "$server/tls") && cp -a "$file" "$server/tls/"; } ;;
    esac
  done
}

# set_all_aside seed|joiner. A reset rewrites the seed's certificates. A joiner refuses to start on newer ones.
set_all_aside() {
  (umask 077 && mkdir -p "$FILES/old")
  copy_aside "$server/token" token
  copy_aside "$KEPT_TOKEN" kept-token
  copy_aside "$TOKEN_DROP_IN" kept-token.yaml
  for folder in tls cred; do
    if [ "$1" = seed ]; then
      copy_aside "$server/$folder" $folder
    elif [ -e "$server/$folder" ] && [ ! -e "$FILES/old/$folder" ]; then
      move "$server/$folder" "$FILES/old/$folder"
    fi
  done
  [ "$1" = seed ] || return_own_files
  : >"$FILES/changing"
  sync "$FILES" "${FILES%/*}"

  [ -n "$DATA_DIR" ] && ! is_swapped || return 0
  (umask 077 && mkdir -p "$DATA_WORK")
  [ ! -e "$DATA_DIR" ] || move "$DATA_DIR" "$DATA_WORK/old"
  : >"$DATA_WORK/swapped"
  sync "$DATA_WORK"
}

# A HelmChartConfig is the operator's, whatever it is called.
set_manifests_aside() {
  cd "$server/manifests" 2>/dev/null || return 0
  for file in $MANIFESTS; do
    if [ -f "$file" ] && ! grep -q HelmChartConfig "$file"; then move "$PWD/$file" "$FILES/old/manifests/$file"; fi
  done
}

# Whatever the server has not written anew was the operator's after all.
return_manifests() {
  for file in "$FILES"/old/manifests/*; do
    [ -f "$file" ] || continue
    if [ -e "$server/manifests/${file##*/}" ]; then continue; fi
    cp -a "$file" "$server/manifests/"
  done
}

# out_of_the_way PATH FOLDER
out_of_the_way() {
  [ -e "$1" ] || return 0
  mkdir -p "$2"
  move "$1" "$(mktemp -d "$2/XXXXXX")/${1##*/}"
}

# Exit code 0 alone proves nothing: it is also what a reset gives that was told to stop halfway.
reset_cluster() {
  [ ! -e "$DATA_WORK/wal.sum" ] || return 0
  is_swapped || die "$DATA_DIR has not been set aside"
  if [ -e "$DATA_DIR" ]; then
    kill_all
    out_of_the_way "$DATA_DIR" "$DATA_WORK/new"
  fi
  require_stopped
  code=0
  /bin/sh "$PRIVATE/launch.sh" --cluster-reset "--cluster-reset-restore-path=$DATA_WORK/snapshot.db" --etcd-s3=false \
    "--token-file=$PRIVATE/token" --server= --alsologtostderr </dev/null >"$DATA_WORK/reset.log" 2>&1 || code=$?
  kill_all
  if [ $code != 0 ] || ! grep -qF 'restart without --cluster-reset flag now' "$DATA_WORK/reset.log" || lacks_data; then
    die "$(tail -n 14 "$DATA_WORK/reset.log")
the cluster reset did not finish, and exited with $code"
  fi
  sync
  wal_sum >"$DATA_WORK/wal.sum.new"
  sync "$DATA_WORK/wal.sum.new"
  mv "$DATA_WORK/wal.sum.new" "$DATA_WORK/wal.sum"
  sync "$DATA_WORK"
}

wal_sum() { cat "$(live_wal)"/*.wal | cksum; }

# The seed is a quorum by itself, and the first thing that etcd does is to write a new term to its log.
has_run() {
  if [ ! -e "$DATA_WORK/started" ] || [ "$(wal_sum)" = "$(cat "$DATA_WORK/wal.sum" 2>/dev/null)" ]; then echo no; else echo yes; fi
}

start_restored() {
  settle_token
  [ -z "$DATA_DIR" ] || mark_started
  start
}

# put_file_back NAME PATH
put_file_back() {
  [ -e "$FILES/old/$1" ] || return 0
  out_of_the_way "$2" "$FILES/new"
  move "$FILES/old/$1" "$2"
}

# It may be on another disk.
put_kept_token_back() {
  [ -e "$FILES/changing" ] || return 0
  drop_token
  if [ -e "$FILES/old/kept-token.yaml" ]; then
    cp -a "$FILES/old/kept-token" "$KEPT_TOKEN"
    cp -a "$FILES/old/kept-token.yaml" "$TOKEN_DROP_IN"
    sync "$KEPT_TOKEN" "$TOKEN_DROP_IN"
  fi
  rm "$FILES/changing"
  sync "$FILES"
}

# The mark goes before the old data returns, so that a repeat can never take that for the restored copy.
put_data_back() {
  if is_swapped || [ -e "$DATA_WORK/old" ]; then
    # On a joiner, a folder in the way is from a server that started out of turn, and may have taken writes.
    if is_swapped && [ -e "$DATA_WORK/snapshot.db" ]; then kept=new; else kept=stray; fi
    out_of_the_way "$DATA_DIR" "$DATA_WORK/$kept"
    [ ! -e "$DATA_WORK/reset.log" ] || rm -f "$server/db/reset-flag"
  fi
  drop_mark
  [ ! -e "$DATA_WORK/old" ] || move "$DATA_WORK/old" "$DATA_DIR"
}

put_all_back() {
  [ -e "$FILES/old" ] || return 0
  # A reset that was cut short leaves its pods running.
  hold_and_kill
  end_override
  [ -z "$DATA_DIR" ] || put_data_back
  for name in tls cred token; do put_file_back $name "$server/$name"; done
  for file in "$FILES"/old/manifests/*; do put_file_back "manifests/${file##*/}" "$server/manifests/${file##*/}"; done
  put_kept_token_back
  rm -f "$FILES"/old/kept-token*
  remove_if_empty "$FILES/old/manifests" "$FILES/old"
}

discard_files() {
  rm -rf "$FILES/new" "$FILES/copy" "$FILES/changing"
  remove_if_empty "$FILES" "${FILES%/*}"
  [ -n "$DATA_DIR" ] || return 0
  # A reset renames the empty folder that it has just made.
  for folder in "$DATA_DIR"-old-*; do
    if [ ! -e "$folder/member" ]; then rm -f "$folder/name" && remove_if_empty "$folder"; fi
  done
  drop_mark
  rm -f "$DATA_WORK/reset.log" "$DATA_WORK"/wal.sum*
  discard
}

discard_all() {
  end_override
  rm -rf "$PRIVATE"
  return_manifests
  discard_files
}

# For retention alone.
delete_all_set_aside() {
  rm -rf "$FILES/old"
  [ -z "$DATA_DIR" ] || rm -rf "$DATA_WORK/old"
  discard_files
}
