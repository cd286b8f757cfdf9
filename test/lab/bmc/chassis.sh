#!/bin/sh
# The machine behind ipmi_sim, which runs this as: chassis.sh FOLDER get power, or FOLDER set power 0|1.
case "$2 $3" in
  'get power') echo "power:$(cat "$1/power")" ;;
  'set power')
    echo "$4" >"$1/power"
    echo "$4" >>"$1/actions"
    ;;
esac
