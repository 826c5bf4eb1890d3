#!/usr/bin/env bash
# Runs the adapters' tests under the Rapier features that change the most. It builds Rapier anew.
set -euo pipefail
cd "$(dirname "$0")/.."
cargo test -p memory-tests --test rapier --no-default-features --features simd8,parallel,fem,verify "$@"
