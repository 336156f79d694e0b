#!/bin/sh
# Stands in for go, from the bin folder of an observer's folder. It builds the program of a `go run`
# with hooks.go. Any other command, and one whose observed build fails, runs as it was given.
# Variables have a prefix, since one that the caller exported would reach the program changed.

pm_bin=${0%/*}
pm_dir=${pm_bin%/*}
# Go has this file since 1.23.
pm_hooks=src/internal/coverage/cfile/hooks.go

# Neither go nor the program may find this script again.
PATH=:$PATH:
while [ "${PATH#*:"$pm_bin":}" != "$PATH" ]; do
	PATH=${PATH%%:"$pm_bin":*}:${PATH#*:"$pm_bin":}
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

# observable takes the arguments of `go run`. Those after the package are the program's. If files
# stand for the package, it notes their folder.
observable() {
	for pm_flag in $(go env GOFLAGS); do
		if clashes "$pm_flag"; then return 1; fi
	done
	while [ $# -gt 0 ] && ! clashes "$1"; do
		case $1 in
		-*=*) ;;
		-*) if grep -qF -e " ${1##*-} " "$pm_dir/go-valued-flags" && [ $# -gt 1 ]; then shift; fi ;;
		*@*) return 1 ;;
		*.go)
			pm_files="command-line-arguments $(CDPATH='' cd "$(dirname "$1")" && pwd)"
			return 0
			;;
		*) return 0 ;;
		esac
		shift
	done
	return 1
}

# builds makes the observed build, and starts `true` in place of the program.
builds() {
	pm_goroot=$(go env GOROOT) &&
		[ -f "$pm_goroot/$pm_hooks" ] &&
		pm_modules=$(go list -m -f '{{.Path}} {{.Dir}}') &&
		printf '{"Replace": {"%s": "%s"}}' "$pm_goroot/$pm_hooks" "$pm_dir/hooks.go" >"$pm_overlay" &&
		go run -cover -covermode=atomic -overlay="$pm_overlay" -exec=true "$@"
}

[ "$1" = run ] || exec go "$@"
shift
pm_files=
pm_overlay=$pm_dir/go-overlay-$$.json
if { observable "$@" && builds "$@"; } </dev/null >/dev/null 2>&1; then
	export PROOFMARK_GO_WATCH="$pm_dir" PROOFMARK_GO_FOLDERS="$pm_files
$pm_modules"
	exec go run -cover -covermode=atomic -overlay="$pm_overlay" "$@"
fi
exec go run "$@"
