#!/usr/bin/env bash
# The checker of the GitHub workflows, ours and those in docs/, with the shell linter that it calls.
. "$(dirname "$0")/lib.bash"

conda actionlint actionlint=1.7.12
link actionlint/bin/actionlint
debian shellcheck
