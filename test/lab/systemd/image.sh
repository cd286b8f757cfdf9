#!/usr/bin/env bash
# Installs what runs systemd hosts, and builds their root file system unless it is there already.
#   image.sh ARCHIVE ID_SHIFT [PACKAGE]...
# The result is one archive, not a tree, so the checkout holds no file of a foreign owner and no setuid program.
set -euo pipefail
archive=$1 id_shift=$2
shift 2
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=scripts/apt.sh
. "$here/../../../scripts/apt.sh"

missing=()
for need in runc:runc mmdebstrap:mmdebstrap ip:iproute2 nft:nftables; do
  command -v "${need%:*}" >/dev/null || missing+=("${need#*:}")
done
[ -e /usr/share/keyrings/debian-archive-keyring.gpg ] || missing+=(debian-archive-keyring)
if [ ${#missing[@]} -gt 0 ]; then
  if ! command -v apt-get >/dev/null; then
    echo "The systemd lab needs these packages: ${missing[*]}" >&2
    exit 1
  fi
  echo "lab: installing ${missing[*]}" >&2
  apt-get -qq update
  DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends "${missing[@]}"
fi

[ ! -e "$archive" ] || exit 0
echo "lab: building the systemd hosts' root file system" >&2

# libstdc++6 is for a Node that a test mounts into a host.
packages=(systemd systemd-sysv dbus openssh-server sudo procps iproute2 etcd-server etcd-client libstdc++6 "$@")
options=(--quiet --variant=essential --format=tar --include="${packages[*]}")
for folder in doc man info locale; do options+=(--dpkgopt="path-exclude=/usr/share/$folder/*"); done
# The machine's way to its mirror holds for the image too.
while read -r setting; do options+=(--aptopt="$setting"); done < <(apt-config dump Acquire | grep -E 'Check-|Proxy')
mirror=()
[ "$(os_release ID)" != debian ] || mirror=("deb $(apt_mirror) bookworm main")

trap 'rm -f "$archive.partial"' EXIT
# shellcheck disable=SC2016
CUSTOMIZE=$here/customize-image.sh mmdebstrap "${options[@]}" --customize-hook='chroot "$1" sh <"$CUSTOMIZE"' \
  bookworm - "${mirror[@]}" | mmtarfilter --idshift "$id_shift" --path-exclude='/dev/*' >"$archive.partial"
mv "$archive.partial" "$archive"
