#!/bin/sh
# Keeps copies of certificates and their keys in $OLD_FILES, each under its own full path.

put_files_back() {
  [ -d "$OLD_FILES" ] || return 0
  find "$OLD_FILES" -type f | while IFS= read -r copy; do
    cmp -s "$copy" "${copy#"$OLD_FILES"}" || cp -p "$copy" "${copy#"$OLD_FILES"}"
    sync "${copy#"$OLD_FILES"}"
  done
}

# set_files_aside FILE... passes over those that do not exist. The folder appears whole, or not at all.
set_files_aside() (
  umask 077
  [ ! -d "$OLD_FILES" ] || exit 0
  rm -rf "$OLD_FILES.part"
  mkdir -p "$OLD_FILES.part"
  for file; do
    [ -f "$file" ] || continue
    mkdir -p "$OLD_FILES.part${file%/*}"
    cp -pL "$file" "$OLD_FILES.part$file"
  done
  find "$OLD_FILES.part" -exec sync {} +
  mv "$OLD_FILES.part" "$OLD_FILES"
  sync "${OLD_FILES%/*}"
)

# ask_to_end COMMAND... gives the processes that it prints three seconds, in which etcd's leader hands over.
ask_to_end() {
  for pid in $("$@"); do kill -s TERM "$pid" 2>/dev/null || true; done
  tries=30
  while [ -n "$("$@")" ] && [ $((tries -= 1)) -gt 0 ]; do sleep 0.1; done
}
