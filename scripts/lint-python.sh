#!/usr/bin/env bash
# Lints and type-checks the scripts that observe Python, with the tools of .ci/tools/lint-python.sh.
set -euo pipefail
cd "$(dirname "$0")/../features"
PATH=${PROOFMARK_TOOLS:-$HOME/.cache/proofmark-tools}/python-linters/bin:$PATH

for folder in toolchains/python/observer watch/observer; do
	pushd "$folder" >/dev/null
	ruff check --quiet --no-cache .
	ruff format --quiet --no-cache --diff .
	mypy --strict --no-error-summary --cache-dir /dev/null ./*.py
	popd >/dev/null
done
