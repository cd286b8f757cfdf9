#!/bin/sh
# Becomes .tools/bin/sshd on a machine without one: runs the package that is unpacked in .tools/openssh.
root=$(cd "$(dirname "$(readlink -f "$0")")/../openssh" && pwd) || exit
LD_LIBRARY_PATH="$root/usr/lib/$(uname -m)-linux-gnu"
export LD_LIBRARY_PATH
# Since OpenSSH 9.8 sshd is several programs, which it looks for where they would be installed.
helpers=$root/usr/lib/openssh
[ ! -e "$helpers/sshd-session" ] || set -- -o "SshdSessionPath=\"$helpers/sshd-session\"" "$@"
[ ! -e "$helpers/sshd-auth" ] || set -- -o "SshdAuthPath=\"$helpers/sshd-auth\"" "$@"
exec "$root/usr/sbin/sshd" "$@"
