#!/bin/sh
# Runs a command beside a process that has nothing to do with it, and fails if that process
# is signalled. The tests end many process trees, and must end nothing else.
sleep 86400 >/dev/null 2>&1 &
bystander=$!
trap 'kill "$bystander"; exit 130' INT
"$@"
status=$?
kill -s USR1 "$bystander" 2>/dev/null
wait "$bystander" 2>/dev/null
signal=$(kill -l $?)
if [ "$signal" != USR1 ]; then
	echo "bystander.sh: a process outside the tests was ended by SIG$signal" >&2
	exit 1
fi
exit "$status"
