#!/bin/sh
# Comes after every other script, and calls the verb that the instruction names.
"$@"
