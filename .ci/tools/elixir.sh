#!/usr/bin/env bash
# Elixir, for its conformance sample and for the formatter that checks its observer.
source "$(dirname "$0")/lib.bash"

conda elixir elixir=1.19.5 erlang=29.0.1
