#!/bin/sh
# Copies etcd's programs out of its image, which is on the host already. Run as a container they would need the
# runtime at every later step, and would outlive a step that was killed.

# copy_programs ROOT
copy_programs() {
  for program in etcd etcdutl etcdctl; do
    [ ! -f "$1/usr/local/bin/$program" ] || cp "$1/usr/local/bin/$program" "$fresh/$program" || return 1
  done
  [ -f "$fresh/etcd" ]
}

from_running_etcd() {
  for pid in $(etcd_processes); do copy_programs "/proc/$pid/root" && return; done
  return 1
}

from_containerd() {
  command -v ctr >/dev/null || return 1
  root=/run/refloat-etcd-image
  ctr -n k8s.io images unmount --rm "$root" >/dev/null 2>&1 || true
  mkdir -p "$root"
  ctr -n k8s.io images mount "$IMAGE" "$root" >/dev/null || return 1
  copied=0
  copy_programs "$root" || copied=1
  ctr -n k8s.io images unmount --rm "$root" >/dev/null || true
  remove_if_empty "$root"
  return $copied
}

# from_engine podman|docker. CRI-O keeps its images where podman does.
from_engine() {
  command -v "$1" >/dev/null || return 1
  container=$("$1" create --pull never "$IMAGE" etcd) || return 1
  for program in etcd etcdutl etcdctl; do "$1" cp -- "$container:/usr/local/bin/$program" "$fresh/" || true; done
  "$1" rm "$container" >/dev/null || true
  [ -f "$fresh/etcd" ]
}

from_image() { from_containerd || from_engine podman || from_engine docker; }

# A host that has never run etcd lacks the image. crictl knows the runtime's mirrors and credentials.
pull_image() {
  if command -v crictl >/dev/null; then crictl pull "$IMAGE"; else ctr -n k8s.io images pull "$IMAGE"; fi >/dev/null
}

take_programs() {
  fresh=$PROGRAMS.new
  rm -rf "$fresh"
  mkdir "$fresh"
  from_running_etcd || from_image || { pull_image && from_image; } ||
    die "etcd is not running, and its image $IMAGE could not be opened: start the container runtime, and pull the image"
  # Kubernetes built some 3.5 images without etcdutl, and 3.4 has none.
  if [ -f "$fresh/etcdutl" ]; then tool=etcdutl; else tool=etcdctl; fi
  ln -s $tool "$fresh/restore-tool"
  in_clean_env "$fresh/restore-tool" version >/dev/null || die "$tool of $IMAGE does not run from $fresh"
  sync "$fresh"/*
  rm -rf "$PROGRAMS"
  mv "$fresh" "$PROGRAMS"
  sync "$STATE_DIR"
}
