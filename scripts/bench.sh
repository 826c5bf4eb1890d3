#!/usr/bin/env bash
# Runs every benchmark of docs/benchmarks.md, one after another, and prints their tables.
# Run nothing else meanwhile. The Box2D baseline needs a C compiler.
set -euo pipefail
cd "$(dirname "$0")/.."
export CFLAGS=-DNDEBUG

benches=(frame compare steps state rewind session replay scrub hitscan sync)
bench() {
    cargo bench --locked -p memory-benches --features box2d "$@"
}
bevy() {
    cargo "$1" --locked --release --manifest-path memory-bevy/Cargo.toml -p memory-bevy-bench
}

bench --no-run
bevy build
for name in "${benches[@]}"; do
    printf '\n# %s\n\n' "$name"
    bench --quiet --bench "$name"
done
printf '\n# bevy\n\n'
bevy run
