#!/bin/sh
# Keeps a unit from starting, even at boot.
drop_in=${HOLD_FILE%/*}/zz-refloat-hold.conf

hold() {
  mkdir -p "${HOLD_FILE%/*}"
  : >"$HOLD_FILE"
  sync "$HOLD_FILE" "${HOLD_FILE%/*}"
  [ -n "$UNIT" ] || return 0
  printf '# Refloat keeps this down while it swaps the data of etcd. "refloat start" ends that.\n[Unit]\n%s\n' \
    "ConditionPathExists=!$HOLD_FILE" >"$drop_in"
  sync "$drop_in" "${HOLD_FILE%/*}" "${HOLD_FILE%/*/*}"
  systemctl daemon-reload
  systemctl show -p DropInPaths -- "$UNIT" | grep -q zz-refloat-hold || die "systemd did not load $drop_in"
}

lift_hold() {
  rm -f "$HOLD_FILE"
  [ -n "$UNIT" ] && [ -e "$drop_in" ] || return 0
  rm "$drop_in"
  remove_if_empty "${HOLD_FILE%/*}"
  systemctl daemon-reload
}

require_held() { [ -e "$HOLD_FILE" ] || die "$HOLD_FILE is gone, so something could start etcd again"; }

# start_unit [OTHER_UNIT...] does not wait, since a unit may count as started only once there is a quorum.
start_unit() {
  rm -f "$HOLD_FILE"
  systemctl reset-failed -- "$UNIT" 2>/dev/null || true
  systemctl start --no-block -- "$UNIT" "$@"
}
