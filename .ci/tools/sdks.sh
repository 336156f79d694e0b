#!/usr/bin/env bash
# Dart and .NET, for their conformance samples, which need no packages.
source "$(dirname "$0")/lib.bash"

conda dotnet dotnet-sdk=10.0.401

dart=3.12.1
conda dart dart-sdk=$dart
# conda-forge's package leaves out this file of the SDK, without which the analyzer cannot start.
echo $dart >"$PROOFMARK_TOOLS/dart/version"
