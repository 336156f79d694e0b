#!/usr/bin/env bash
# Gradle and Ninja, for their conformance samples. Gradle runs offline, on the JUnit that ecosystems.sh installs.
source "$(dirname "$0")/lib.bash"

conda gradle gradle=9.3.1 openjdk=17
conda ninja ninja=1.13.1
