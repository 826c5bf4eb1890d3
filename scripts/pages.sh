#!/usr/bin/env bash
# Lints and type-checks the scripts of the viewer and of the browser game, and tests the viewer in
# headless Chromium. With --game it builds the game for wasm32, and tests that too.
# The screenshots stay in target/pages.
#
#   CHROMIUM   the browser's program (default: `chromium`, which is installed if it is missing)
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/toolchain.sh

case "$*" in
    "") tests=(viewer.test.mjs) ;;
    --game) tests=(viewer.test.mjs game.test.mjs) ;;
    *) echo "usage: $0 [--game]" >&2; exit 2 ;;
esac

missing=()
has "${CHROMIUM:-chromium}" || missing+=(chromium fonts-dejavu-core)
has npm || missing+=(npm)
install_missing "${missing[@]}"
npm ci --prefix tests/pages --no-audit --no-fund

tools=tests/pages/node_modules/.bin
$tools/eslint --max-warnings 0 --config tests/pages/eslint.config.mjs \
    memory-viewer/src/page examples/web/page tests/pages tests/golden/run.mjs
$tools/tsc --project tests/pages/tsconfig.viewer.json
$tools/tsc --project tests/pages/tsconfig.game.json

# With the examples, Cargo picks the features that `cargo test --workspace` has built already.
cargo build --workspace --bins --examples
[[ -z $* ]] || examples/web/build.sh
cd tests/pages
for test in "${tests[@]}"; do
    node --test --test-reporter spec "$test"
done
