# shellcheck shell=bash
# Downloads and unpacks packages from the machine's own mirror. Needs no root and leaves apt's state alone.

os_release() {
  # shellcheck source=/dev/null
  (. /etc/os-release && echo "${!1:-}") 2>/dev/null
}

# Read from apt's sources, not its lists, so it works before any `apt-get update`.
apt_mirror() {
  # shellcheck disable=SC2016
  apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' 2>/dev/null |
    awk -v suite="$(os_release VERSION_CODENAME)" '$1 == suite && !found++ { print $2 }'
}

apt_keyring() { echo "/usr/share/keyrings/$(os_release ID)-archive-keyring.gpg"; }

has_apt() { command -v apt-get >/dev/null && [ -n "$(apt_mirror)" ] && [ -e "$(apt_keyring)" ]; }

# apt_unpack STATE SUITE INTO PACKAGE...: a package named as '?exact-name(NAME)' may be absent from the suite.
apt_unpack() {
  local state=$1/$2 suite=$2 into=$3 components=main deb
  shift 3
  local apt=(apt-get -qq -o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none -o Debug::NoLocking=true
    -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$state/lists"
    -o Dir::State::Status=/dev/null -o Dir::Cache="$state")
  if [ ! -d "$state" ]; then
    mkdir -p "$state/lists/partial"
    [ "$(os_release ID)" != ubuntu ] || components='main universe'
    echo "deb [signed-by=$(apt_keyring)] $(apt_mirror) $suite $components" >"$state/sources.list"
    # The machine's hooks would act on the machine's own cache.
    printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success >"$state/no-hooks.conf"
    "${apt[@]}" -c "$state/no-hooks.conf" --error-on=any update
  fi
  (cd "$state" && "${apt[@]}" download "$@")
  for deb in "$state"/*.deb; do
    dpkg-deb --extract "$deb" "$into"
    rm "$deb"
  done
}
