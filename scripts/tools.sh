#!/usr/bin/env bash
# Puts the programs that the lab needs into .tools/, without root. See docs/lab.md.
#   tools.sh [temporal | shellcheck | sshd | etcd-3.4 | etcd-3.5 | kubernetes-VERSION]...
#   tools.sh [seaweedfs | age | rclone | prometheus | ansible | ipmi | helm | temporal-licences]...
# Each is prepared in a scratch folder, tried, and renamed into place, so an interrupted run leaves no half tool.
set -euo pipefail

readonly TEMPORAL_VERSION=1.7.0 SHELLCHECK_VERSION=0.10.0 COREDNS_VERSION=1.8.4
# Later versions take no upload in their first 15 s.
readonly SEAWEEDFS_VERSION=4.09
readonly KUBERNETES_PROGRAMS=(kubeadm kubelet kubectl kube-apiserver kube-controller-manager kube-scheduler kube-proxy)
declare -rA ETCD_VERSION=([3.4]=3.4.23 [3.5]=3.5.16) ETCD_SUITE=([3.4]=bookworm [3.5]=trixie)
declare -rA ETCD_PROGRAMS=([3.4]='etcd etcdctl' [3.5]='etcd etcdctl etcdutl')
# ShellCheck's releases come without a list of checksums.
declare -rA SHELLCHECK_SHA256=(
  ['x86_64']=6c881ab0698e4e6ea235245f22832860544f17ba386442fe7e9d629f8cbedf87
  ['aarch64']=324a7e89de8fa2aed0d0c28f3dab59cf84c6d74264022c00c22af665ed1a09bb
)

scripts=$(cd "$(dirname "$0")" && pwd)
tools=$(dirname "$scripts")/.tools
scratch=$tools/scratch
# shellcheck source=scripts/apt.sh
. "$scripts/apt.sh"

fail() {
  echo "tools: $*" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

# release URL SHA256: unpacks an archive from a program's makers into $scratch/release.
release() {
  local archive=$scratch/${1##*/}
  curl --fail --silent --show-error --location --output "$archive" "$1"
  echo "$2  $archive" | sha256sum --check --quiet
  rm -rf "$scratch/release" && mkdir "$scratch/release"
  tar --extract --no-same-owner --file "$archive" --directory "$scratch/release"
}

# listed_release FOLDER_URL ARCHIVE CHECKSUM_LIST
listed_release() {
  local sha256
  sha256=$(curl --fail --silent --show-error --location "$1/$3" | awk -v name="$2" '$2 == name { print $1 }')
  release "$1/$2" "$sha256"
}

# summed_release URL: for an archive that has its checksum beside it.
summed_release() {
  release "$1" "$(curl --fail --silent --show-error --location "$1.sha256" | awk '{ print $1 }')"
}

# conda_unpack FOLDER PACKAGE...: for programs that need no other package.
conda_unpack() {
  micromamba create --quiet --yes --no-deps --root-prefix "$scratch/mamba" --prefix "$1" \
    --override-channels -c conda-forge "${@:2}" >&2
}

# conda_program PACKAGE PROGRAM
conda_program() {
  conda_unpack "$scratch/conda-$1" "$1"
  mv "$scratch/conda-$1/bin/$2" "$scratch/$2"
}

publish() {
  "$scratch/$1" "$2" >/dev/null
  mv -f "$scratch/$1" "$tools/bin/$1"
}

temporal_release() {
  listed_release "https://github.com/temporalio/cli/releases/download/v$TEMPORAL_VERSION" \
    "temporal_cli_${TEMPORAL_VERSION}_linux_$arch.tar.gz" checksums.txt
}

get_temporal() {
  remedy="Install the Temporal CLI, so that \`temporal\` is on PATH."
  if has temporal; then
    ln -s "$(command -v temporal)" "$scratch/temporal"
  elif has micromamba; then
    conda_program temporalio-cli temporal
  else
    temporal_release
    mv "$scratch/release/temporal" "$scratch/"
  fi
  publish temporal --version
}

# For `make dist`. The conda package has those of the libraries in the program too.
get_temporal_licences() {
  remedy="Put the Temporal CLI's LICENSE into $tools/temporal-licences/."
  local staged=$scratch/temporal-licences
  if has micromamba; then
    conda_unpack "$staged.conda" temporalio-cli
    cp -r "$(find "$scratch/mamba" -path '*/temporalio-cli-*/info/licenses' -print -quit)" "$staged"
    mv "$staged/src/LICENSE" "$staged/" && rmdir "$staged/src"
  else
    temporal_release
    mkdir "$staged" && mv "$scratch/release/LICENSE" "$staged/"
  fi
  [ -s "$staged/LICENSE" ]
  rm -rf "$tools/temporal-licences" && mv "$staged" "$tools/"
}

get_shellcheck() {
  remedy='Install the package shellcheck.'
  local name=shellcheck-v$SHELLCHECK_VERSION
  if has shellcheck; then
    ln -s "$(command -v shellcheck)" "$scratch/shellcheck"
  elif has micromamba; then
    conda_program shellcheck shellcheck
  else
    release "https://github.com/koalaman/shellcheck/releases/download/v$SHELLCHECK_VERSION/$name.linux.$machine.tar.xz" \
      "${SHELLCHECK_SHA256[$machine]}"
    mv "$scratch/release/$name/shellcheck" "$scratch/"
  fi
  publish shellcheck --version
}

# nss_wrapper gives sshd a user database of the lab's own: a home, a password and sshd's unprivileged user.
get_sshd() {
  remedy='Install the OpenSSH server (package openssh-server). Its service need not run.'
  local installed library packages=(libnss-wrapper)
  installed=$(PATH=$PATH:/usr/sbin:/usr/local/sbin command -v sshd || true)
  [ -n "$installed" ] || packages+=(openssh-server libwrap0 '?exact-name(libwtmpdb0)')
  if has_apt; then
    apt_unpack "$scratch/apt" "$(os_release VERSION_CODENAME)" "$scratch/openssh" "${packages[@]}"
    rm -rf "$tools/openssh" && mv "$scratch/openssh" "$tools/openssh"
  fi
  for library in {"$tools"/openssh/usr/lib/*,/usr/lib64,/usr/lib}/libnss_wrapper.so; do
    [ ! -e "$library" ] || ln -sfr "$library" "$tools/libnss_wrapper.so"
  done
  if [ -n "$installed" ]; then
    ln -s "$installed" "$scratch/sshd"
  else
    install -m 755 "$scripts/unpacked-sshd.sh" "$scratch/sshd"
  fi
  ssh-keygen -q -t ed25519 -N '' -f "$scratch/key"
  # Only a failure to load counts: as root, even a test of its settings needs what the lab provides later.
  "$scratch/sshd" -t -f /dev/null -h "$scratch/key" 2>"$scratch/sshd.log" || [ $? = 255 ] || fail "$(<"$scratch/sshd.log")"
  mv -f "$scratch/sshd" "$tools/bin/sshd"
}

etcd_is_on_path() {
  local program
  for program in ${ETCD_PROGRAMS[$1]}; do has "$program" || return; done
  [[ $(etcd --version) == *"etcd Version: $1."* ]]
}

get_etcd() {
  local series=$1 version=${ETCD_VERSION[$1]} staged=$scratch/etcd-$1 program from
  remedy="Put ${ETCD_PROGRAMS[$series]} of etcd $version into $tools/etcd-$series/."
  export ETCD_UNSUPPORTED_ARCH=$arch # 3.4 runs on arm64 only when told so
  if etcd_is_on_path "$series"; then
    from=$PATH
  elif has_apt && [ "$(os_release ID)" = debian ] && [ "$(os_release VERSION_ID)" -ge 12 ]; then
    apt_unpack "$scratch/apt" "${ETCD_SUITE[$series]}" "$staged.deb" etcd-server etcd-client
    from=$staged.deb/usr/bin
  else
    listed_release "https://github.com/etcd-io/etcd/releases/download/v$version" \
      "etcd-v$version-linux-$arch.tar.gz" SHA256SUMS
    from=$scratch/release/etcd-v$version-linux-$arch
  fi
  mkdir "$staged"
  for program in ${ETCD_PROGRAMS[$series]}; do
    install -m 755 "$(PATH=$from command -v "$program")" "$staged/"
  done
  "$staged/etcd" --version >/dev/null
  rm -rf "$tools/etcd-$series" && mv "$staged" "$tools/"
}

get_kubernetes() {
  local version=$1 staged=$scratch/kubernetes-$1 from program
  remedy="Put ${KUBERNETES_PROGRAMS[*]} of Kubernetes $version, and coredns, into $tools/kubernetes-$version/."
  if has micromamba; then
    conda_unpack "$staged.conda" kubernetes-{client,node,server}="$version" "coredns=$COREDNS_VERSION"
    from=$staged.conda/bin
  else
    from=$staged.release
    summed_release "https://dl.k8s.io/v$version/kubernetes-server-linux-$arch.tar.gz"
    mv "$scratch/release/kubernetes/server/bin" "$from"
    summed_release \
      "https://github.com/coredns/coredns/releases/download/v$COREDNS_VERSION/coredns_${COREDNS_VERSION}_linux_$arch.tgz"
    mv "$scratch/release/coredns" "$from/"
  fi
  install -d -m 755 "$staged"
  for program in "${KUBERNETES_PROGRAMS[@]}" coredns; do install -m 755 "$from/$program" "$staged/"; done
  "$staged/kubeadm" version >/dev/null
  rm -rf "$tools/kubernetes-$version" && mv "$staged" "$tools/"
}

# packaged conda|apt PACKAGE VERSION_ARGUMENT PROGRAM...: for programs that are not on PATH already.
# The first is published last, and stands for all.
packaged() {
  local source=$1 package=$2 argument=$3 from=$PATH index
  shift 3
  remedy="Install $package, so that \`$1\` is on PATH."
  if has "$1"; then
    :
  elif [ "$source" = conda ] && has micromamba; then
    conda_unpack "$scratch/$1.package" "$package"
    from=$scratch/$1.package/bin
  else
    # Newer releases have promtool in a package of its own.
    apt_unpack "$scratch/apt" "$(os_release VERSION_CODENAME)" "$scratch/$1.package" "$package" "?exact-name(${!#})"
    from=$scratch/$1.package/usr/bin
  fi
  for ((index = $#; index > 0; index--)); do
    install -m 755 "$(PATH=$from command -v "${!index}")" "$scratch/"
    publish "${!index}" "$argument"
  done
}

get_seaweedfs() { packaged conda "seaweedfs=$SEAWEEDFS_VERSION" version weed; }
get_age() { packaged conda age --version age age-keygen; }
get_rclone() { packaged conda rclone version rclone; }
get_helm() { packaged conda kubernetes-helm version helm; }
get_prometheus() { packaged apt prometheus --version prometheus promtool; }

# Both programs need libraries that the machine may lack, so each is run by a wrapper that knows where they were put.
get_ipmi() {
  remedy='Install the packages ipmitool and openipmi.'
  local program libraries
  if has ipmitool && has ipmi_sim; then
    for program in ipmitool ipmi_sim; do ln -s "$(command -v $program)" "$scratch/$program"; done
  else
    apt_unpack "$scratch/apt" "$(os_release VERSION_CODENAME)" "$scratch/ipmi" ipmitool openipmi libpopt0 libgcrypt20 \
      libgpg-error0 '?and(?version(.),?name("^lib(freeipmi|openipmi|readline)[0-9]+(t64)?$"))'
    rm -rf "$tools/ipmi" && mv "$scratch/ipmi" "$tools/ipmi"
    libraries=$(printf '%s:' "$(realpath "$tools")"/ipmi/{usr/,}lib/"$machine"-linux-gnu)
    for program in ipmitool ipmi_sim; do
      printf '#!/bin/sh\nLD_LIBRARY_PATH="%s" exec "%s" "$@"\n' "${libraries%:}" \
        "$(realpath "$tools")/ipmi/usr/bin/$program" >"$scratch/$program"
      chmod 755 "$scratch/$program"
    done
  fi
  publish ipmitool -V
  publish ipmi_sim --help
}

# Python's programs know where they were installed, so this one is not prepared in the scratch folder.
get_ansible() {
  remedy='Install micromamba.'
  local prefix
  prefix=$(realpath "$tools")/ansible
  rm -rf "$prefix"
  micromamba create --quiet --yes --root-prefix "$scratch/mamba" --prefix "$prefix" \
    --override-channels -c conda-forge ansible-core >&2
  ln -s "$prefix/bin/ansible" "$scratch/ansible"
  LC_ALL=C.UTF-8 publish ansible --version
}

is_installed() {
  case $1 in
    temporal | shellcheck | sshd | age | rclone | helm | prometheus | ansible) [ -x "$tools/bin/$1" ] ;;
    temporal-licences) [ -s "$tools/$1/LICENSE" ] ;;
    ipmi) [ -x "$tools/bin/ipmi_sim" ] ;;
    seaweedfs) [ -x "$tools/bin/weed" ] ;;
    etcd-3.4 | etcd-3.5) [ -x "$tools/$1/etcd" ] ;;
    kubernetes-1.*.*) [ -x "$tools/$1/kubeadm" ] ;;
    *) fail "$1 is not one of the tools named at the top of $0." ;;
  esac
}

finish() {
  rm -rf "$scratch"
  [ -z "$remedy" ] || echo "tools: could not set up $tool. $remedy" >&2
}

machine=$(uname -m)
case $(uname -s)/$machine in
  Linux/x86_64) arch=amd64 ;;
  Linux/aarch64) arch=arm64 ;;
  *) fail 'the lab needs Linux on amd64 or arm64.' ;;
esac
for program in flock setsid ssh-keygen openssl; do
  has $program || fail "$program is missing. Install the packages util-linux, openssh-client and openssl."
done

mkdir -p "$tools/bin"
exec 9>"$tools/lock"
flock 9
remedy=
trap finish EXIT
rm -rf "$scratch" && mkdir "$scratch"

[ $# -gt 0 ] || set -- sshd etcd-3.4 etcd-3.5 temporal shellcheck
for tool; do
  is_installed "$tool" && continue
  echo "tools: setting up $tool" >&2
  case $tool in
    etcd-*) get_etcd "${tool#etcd-}" ;;
    kubernetes-*) get_kubernetes "${tool#kubernetes-}" ;;
    *) "get_${tool//-/_}" ;;
  esac
  remedy=
done
