#!/bin/sh
# Stands in for go, from the bin folder of an observer's folder. It builds the program of a `go run`
# with hooks.go. Any other command, and one whose observed build fails, runs as it was given.

bin=${0%/*}
dir=${bin%/*}
# Go has this file since 1.23.
hooks=src/internal/coverage/cfile/hooks.go

# Neither go nor the program may find this script again.
PATH=:$PATH:
while [ "${PATH#*:"$bin":}" != "$PATH" ]; do
	PATH=${PATH%%:"$bin":*}:${PATH#*:"$bin":}
done
PATH=${PATH#:}
PATH=${PATH%:}

# clashes succeeds for a flag that the observer's own would override, or that runs no program of the workspace.
clashes() {
	case ${1%%=*} in
	-C | -n | -exec | -toolexec | -overlay | -cover* | -compiler) return 0 ;;
	--*) clashes "${1#-}" ;;
	*) return 1 ;;
	esac
}

# observable takes the arguments of `go run`. Those after the package are the program's.
observable() {
	for flag in $(go env GOFLAGS); do
		if clashes "$flag"; then return 1; fi
	done
	while [ $# -gt 0 ] && ! clashes "$1"; do
		case $1 in
		-*=*) ;;
		-*) if grep -qF -e " ${1##*-} " "$dir/go-valued-flags" && [ $# -gt 1 ]; then shift; fi ;;
		*@*) return 1 ;;
		*) return 0 ;;
		esac
		shift
	done
	return 1
}

# builds makes the observed build, and starts `true` in place of the program.
builds() {
	goroot=$(go env GOROOT) &&
		[ -f "$goroot/$hooks" ] &&
		modules=$(go list -m -f '{{.Path}} {{.Dir}}') &&
		printf '{"Replace": {"%s": "%s"}}' "$goroot/$hooks" "$dir/hooks.go" >"$overlay" &&
		go run -cover -covermode=atomic -overlay="$overlay" -exec=true "$@"
}

[ "$1" = run ] || exec go "$@"
shift
overlay=$dir/go-overlay-$$.json
if { observable "$@" && builds "$@"; } </dev/null >/dev/null 2>&1; then
	export PROOFMARK_GO_WATCH="$dir" PROOFMARK_GO_MODULES="$modules"
	exec go run -cover -covermode=atomic -overlay="$overlay" "$@"
fi
exec go run "$@"
