#!/usr/bin/env bash
# The frameworks whose dev servers the cycles are tested under.
. "$(dirname "$0")/lib.bash"

from_npm apps-node vite@8.4.6 @vitejs/plugin-react@6.4.0 react@19.3.1 react-dom@19.3.1 express@5.3.0 next@16.5.3
conda apps-fastapi python=3.13 fastapi-core=0.136.3 uvicorn=0.54.0
