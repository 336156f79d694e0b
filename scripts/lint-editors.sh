#!/usr/bin/env bash
# Lints and type-checks both editors' plugins, with the tools of .ci/tools/editors.sh.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=${PROOFMARK_TOOLS:-$HOME/.cache/proofmark-tools}

sh scripts/npm-deps.sh
npm run --prefix editors/vscode --silent lint
# The agents' plugins, with the extension's compiler.
(cd editors/vscode && node_modules/.bin/tsc --noEmit --allowJs --checkJs --strict --skipLibCheck --target es2022 --module es2022 \
	--moduleResolution bundler --types node ../../server/agents/*/*.js)
git ls-files -z 'features/*.cjs' | xargs -0 editors/vscode/node_modules/.bin/eslint --config editors/vscode/eslint.preloads.mjs

PATH=$tools/lua-linters/bin:$PATH
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
cd editors/nvim
stylua --check .
selene --quiet .
VIMRUNTIME=$tools/nvim-0.12/share/nvim/runtime lua-language-server --check "$PWD" --checklevel Warning --logpath "$logs" --metapath "$logs"
