#!/usr/bin/env bash
# The agent programs that the end-to-end tests drive against a scripted model.
# They are not linked onto the tests' PATH: a test that wants one names it.
. "$(dirname "$0")/lib.bash"

from_npm agents @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3
from_npm agents-more @github/copilot@1.0.102 opencode-ai@1.19.5
# Some clients run their hooks' lines in PowerShell.
conda powershell powershell=7.6.6
