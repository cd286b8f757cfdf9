#!/bin/sh
# Puts the files of $FILE_SET/bundle in their places. What they replace is kept under $FILE_SET/old, by its full path.

decode() { printf %s "$1" | base64 -d; }

is_there() { [ -e "$1" ] || [ -L "$1" ]; }

# Reads "KIND MODE OWNER PATH CONTENT", the last three in base64.
next_file() {
  read -r kind mode owner coded_path content || return 1
  owner=$(decode "$owner") path=$(decode "$coded_path")
}

# An account that this host lacks falls back to its user alone, and then to none.
give_to_owner() {
  if [ "$owner" != - ]; then chown -- "$owner" "$1" 2>/dev/null || chown -- "${owner%%:*}" "$1" 2>/dev/null || true; fi
  chmod "$mode" "$1"
}

# The list of what was there is complete before anything is replaced, so a repeat never takes a new file for an old one.
set_old_files_aside() {
  rm -rf "$FILE_SET/old"
  while next_file; do
    if ! is_there "$path"; then
      echo "new $coded_path"
    elif [ "$kind" != folder ]; then
      [ ! -d "$path" ] || [ -L "$path" ] || die "$path is a folder, and was to be a file"
      (umask 077 && mkdir -p "$FILE_SET/old${path%/*}")
      cp -pP "$path" "$FILE_SET/old$path"
      echo "old $coded_path"
    fi
  done <"$FILE_SET/bundle" >"$FILE_SET/list.part"
  find "$FILE_SET" ! -type l -exec sync {} +
  mv "$FILE_SET/list.part" "$FILE_SET/list"
  sync "$FILE_SET"
}

# The draft is hidden, since the kubelet and systemd read whole folders.
draft_of() { printf '%s/.refloat-%s' "${1%/*}" "${1##*/}"; }

place_file() {
  (umask 022 && mkdir -p "${path%/*}/")
  draft=$(draft_of "$path")
  rm -rf "$draft"
  case $kind in
    folder) [ ! -d "$path" ] || return 0 && mkdir "$draft" && give_to_owner "$draft" ;;
    link) ln -s -- "$(decode "$content")" "$draft" ;;
    *) (umask 077 && decode "$content" >"$draft") && give_to_owner "$draft" && sync "$draft" ;;
  esac || die "$path could not be written"
  mv -fT "$draft" "$path"
  sync "${path%/*}/"
  if command -v restorecon >/dev/null; then restorecon "$path" || true; fi
}

place_files() {
  [ ! -e "$FILE_SET/placed" ] || [ -e "$FILE_SET/bundle" ] || return 0
  [ -e "$FILE_SET/list" ] || set_old_files_aside
  while next_file; do place_file; done <"$FILE_SET/bundle"
  : >"$FILE_SET/placed"
  sync "$FILE_SET"
  rm "$FILE_SET/bundle"
}

# Backwards, so that a new folder is empty by its turn.
unplace_files() {
  rm -f "$FILE_SET"/bundle*
  if [ -e "$FILE_SET/list" ]; then
    sed '1!G;h;$!d' "$FILE_SET/list" | while read -r was coded_path; do
      path=$(decode "$coded_path")
      rm -rf "$(draft_of "$path")"
      if [ "$was" = old ]; then
        cp -pP "$FILE_SET/old$path" "$(draft_of "$path")"
        [ -L "$(draft_of "$path")" ] || sync "$(draft_of "$path")"
        mv -fT "$(draft_of "$path")" "$path"
      elif [ -d "$path" ] && [ ! -L "$path" ]; then
        remove_if_empty "$path"
      else
        rm -f "$path"
      fi
      [ ! -d "${path%/*}/" ] || sync "${path%/*}/"
    done
    rm "$FILE_SET/list"
    sync "$FILE_SET"
  fi
  rm -rf "$FILE_SET"
  remove_if_empty "${FILE_SET%/*}"
}

discard_bundle() {
  rm -f "$FILE_SET"/bundle*
  remove_if_empty "$FILE_SET" "${FILE_SET%/*}"
}
