#!/usr/bin/env bash
# The task runners that wrap other tools, for their conformance samples.
source "$(dirname "$0")/lib.bash"

conda wrappers mise=2026.4.3 go-task=3.51.1 tox=4.50.3 nox=2026.2.9 python=3.13 pytest=9.1.1 setuptools=80
from_npm nx nx@24.1.1
from_npm nx-jest nx@23.2.1 @nx/jest@23.2.1 jest@30.5.2
