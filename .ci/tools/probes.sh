#!/usr/bin/env bash
# The programs and libraries that the Node and Python cycles are tested against.
. "$(dirname "$0")/lib.bash"

conda probes-python python=3.13 debugpy=1.8.22 requests=2.34.2 httpx=0.28.1 aiohttp=3.13.5
from_npm probes-node typescript@5.9.3 @grpc/grpc-js@1.14.7
conda probes-uvicorn python=3.13 debugpy=1.8.22 uvicorn=0.54.0
from_npm probes-tsx tsx@4.23.16
# debugpy attaches to a process that is already running through gdb.
debian gdb procps
