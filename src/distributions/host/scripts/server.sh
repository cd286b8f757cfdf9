#!/bin/sh
# Prints "name value" lines about a Kubernetes server, and changes nothing.

survey_server() {
  fact clock "$(date +%s)"
  [ ! -e "$HOLD_FILE" ] || fact held yes
  # One that keeps failing and is restarted counts, since somebody wants it to run.
  case $(systemctl is-active -- "$UNIT" || true) in active | activating | reloading) fact unitRunning yes ;; esac
}
