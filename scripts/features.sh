#!/usr/bin/env bash
# Runs the adapters' tests under the Rapier features that change the most. It builds Rapier anew.
# Without `enhanced-determinism` joints do not travel as bytes, so those tests are skipped.
set -euo pipefail
cd "$(dirname "$0")/.."
cargo test -p memory-tests --test rapier --no-default-features --features simd8,parallel,fem,verify -- \
    --skip ::desync:: --skip forged --skip through_bytes --skip travel --skip chain_of_deltas --skip cannot_carry \
    --skip encodes_as_little "$@"
