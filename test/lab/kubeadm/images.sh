#!/usr/bin/env bash
# Assembles a cluster's container images as archives for `ctr images import`, so that no registry is needed.
#   images.sh FOLDER HOST_ROOT REPOSITORY VERSION PROGRAMS_IN_HOST ETCD_FOLDER ETCD_TAG COREDNS_TAG
# Kubernetes' own images hold only a link into PROGRAMS_IN_HOST, which containerd mounts into every container. That
# spares each host the unpacking of 400 MB. The etcd image holds its programs, as the real one does.
set -euo pipefail
folder=$1 root=$2 repository=$3 version=$4 programs=$5 etcd=$6 etcd_tag=$7 coredns_tag=$8
umask 022

partial=$folder.partial
tree=$partial/tree
bin=$tree/usr/local/bin
trap 'rm -rf "$partial"' EXIT
rm -rf "$partial"

case $(uname -m) in
  aarch64) architecture=arm64 ;;
  *) architecture=amd64 ;;
esac

# The libraries and the loader that one of the hosts' programs needs.
add_libraries_of() {
  local library
  for library in $(chroot "$root" ldd "$1" | grep -o '/[^ ]*'); do
    chroot "$root" cat "$library" | install -D -m 755 /dev/stdin "$tree$library"
  done
}

begin() {
  mkdir -p "$bin" "$tree/etc"
  install -d -m 1777 "$tree/tmp"
}

begin_linked() {
  begin
  add_libraries_of /usr/bin/true
  ln -s "$programs/$1" "$bin/"
}

# pack NAME ENTRYPOINT_JSON TAG...
pack() {
  local name=$1 entrypoint=$2 digest tags
  shift 2
  tar --create --numeric-owner --owner 0 --group 0 --file "$partial/layer" --directory "$tree" .
  read -r digest _ < <(sha256sum "$partial/layer")
  printf '{"os":"linux","architecture":"%s","config":{"Env":["PATH=/usr/local/bin"],"Entrypoint":%s},
    "rootfs":{"type":"layers","diff_ids":["sha256:%s"]}}' "$architecture" "$entrypoint" "$digest" >"$partial/config"
  tags=$(printf '"%s",' "${@/#/$repository/$name:}")
  printf '[{"RepoTags":[%s],"Config":"config","Layers":["layer"]}]' "${tags%,}" >"$partial/manifest.json"
  tar --create --remove-files --file "$partial/$name.tar" --directory "$partial" manifest.json config layer
  rm -rf "$tree"
}

for name in kube-apiserver kube-controller-manager kube-scheduler; do
  begin_linked $name
  pack $name null "v$version"
done

begin_linked kube-proxy
add_libraries_of /usr/sbin/nft
cp "$root/usr/sbin/nft" "$bin/"
pack kube-proxy null "v$version"

begin_linked coredns
pack coredns '["coredns"]' "$coredns_tag"

begin
add_libraries_of /usr/bin/true
cp "$etcd"/{etcd,etcdctl,etcdutl} "$bin/"
pack etcd null "$etcd_tag"

# With busybox in it, this image also serves for a test's own pods. An upgrade's check runs `pause -v`.
begin
cp "$root/bin/busybox" "$bin/"
ln -s busybox "$bin/sh"
install -m 755 /dev/stdin "$bin/pause" <<'SCRIPT'
#!/usr/local/bin/sh
[ $# = 0 ] || exit 0
trap 'exit 0' INT TERM
while :; do
  busybox sleep 86400 &
  wait
done
SCRIPT
pack pause '["pause"]' 3.10 3.10.1

# For plugins' Jobs. helm is there only in a lab that mounts it.
begin_linked kubectl
cp "$root/bin/busybox" "$bin/"
ln -s busybox "$bin/sh"
ln -s "$programs/../helm/helm" "$bin/"
pack toolbox null 1

mv -T "$partial" "$folder"
