#!/usr/bin/env bash
# The linter and the type checker for Python. They are not linked: the tests' projects must not find them.
. "$(dirname "$0")/lib.bash"

conda python-linters python=3.13 ruff=0.16.9 mypy=1.20.0
