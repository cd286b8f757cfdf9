#!/bin/sh
# After a restore with an older token, that token must outrank the one in the operator's own settings.
KEPT_TOKEN=${TOKEN_DROP_IN%.yaml}

drop_token() { rm -f "$TOKEN_DROP_IN" "$KEPT_TOKEN"; }

settle_token() {
  [ -e "$PRIVATE/keep-token" ] || return 0
  if [ "$(cat "$PRIVATE/keep-token")" != yes ]; then
    drop_token
    return
  fi
  mkdir -p "${TOKEN_DROP_IN%/*}"
  (umask 077 && cp "$PRIVATE/token" "$KEPT_TOKEN")
  printf "# Refloat restored a snapshot that was taken with this token. Delete this file once your own settings give it.\ntoken-file: '%s'\n" \
    "$(printf %s "$KEPT_TOKEN" | sed "s/'/''/g")" >"$TOKEN_DROP_IN"
  sync "$KEPT_TOKEN" "$TOKEN_DROP_IN" "${TOKEN_DROP_IN%/*}"
}
