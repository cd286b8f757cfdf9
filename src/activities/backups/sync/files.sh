#!/bin/sh
# Usage: files.sh FOLDER [FILE...]
# Prints "SIZE MTIME PATH" and a NUL for each regular file in FOLDER, which may be blank, and each FILE that is one.
folder=$1
shift
if [ -d "$folder" ]; then
  # A folder that cannot be read must not pass for an empty one.
  (cd "$folder" && ls >/dev/null) || exit 1
  set -- "$@" "${folder%/}"/*
fi
for file; do
  # A file may be pruned at any moment.
  if [ -f "$file" ] && facts=$(stat -L -c '%s %Y' "$file"); then
    printf '%s %s\000' "$facts" "$file"
  elif [ -f "$file" ]; then
    exit 1
  fi
done
