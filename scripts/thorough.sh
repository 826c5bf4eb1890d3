#!/usr/bin/env bash
# The checks that are too slow for `.ci/run`. Run both before you call a piece of work done.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/pages.sh --game
scripts/compat.sh
scripts/each-crate.sh
scripts/json-features.sh
scripts/without-links.sh
