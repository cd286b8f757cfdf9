#!/bin/sh
# Answers OpenSSH's questions from the environment. The ssh of a ProxyCommand asks here too, so the password is given
# only for the login it belongs to.
case $1 in
  'Enter passphrase'*) printf '%s\n' "$REFLOAT_SSH_PASSPHRASE" ;;
  "$REFLOAT_SSH_LOGIN's password"* | "($REFLOAT_SSH_LOGIN) "*[Pp]assword*) printf '%s\n' "$REFLOAT_SSH_PASSWORD" ;;
  *) exit 1 ;;
esac
