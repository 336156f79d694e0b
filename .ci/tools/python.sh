#!/usr/bin/env bash
# The Python runners and launchers whose reach is observed.
. "$(dirname "$0")/lib.bash"

conda python-runners python=3.13 pytest=9.1.1 django=6.0.3 mypy=1.20.0 uv=0.12.21 poetry=2.5.1 pdm=2.26.6
# The last Python without sys.monitoring.
conda python-3.11 python=3.11 pytest=9.1.1 coverage=7.16.0 pytest-cov=7.1.0
from_npm pyright pyright@1.1.408
