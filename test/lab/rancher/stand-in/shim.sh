#!/bin/sh
# The parent of one pod. The killall script finds pods by this file's path in the data directory.
sh -c "exec $POD_COMMAND" &
wait
