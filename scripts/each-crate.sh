#!/usr/bin/env bash
# Checks each published crate by itself, as a user or docs.rs builds it. A build of the workspace
# unites the features of all its crates, and so hides one that is missing.
set -euo pipefail
cd "$(dirname "$0")/.."

check() {
    echo "cargo check -p $*"
    cargo check --quiet --locked -p "$@"
}

for crate in rewind-memory-core rewind-memory-derive memory-sync-derive memory-sync memory-rewind memory-hitscan memory-viewer memory-inspect; do
    check "$crate"
done
for crate in rewind-memory-core memory-sync memory-rewind memory-hitscan; do
    check "$crate" --features derive
done
check memory-rewind --features ggrs
check memory-rewind --features renet
check memory-viewer --features rapier2d
check memory-viewer --features rapier3d
check memory-hitscan --features rapier
check memory-hitscan --features rapier2d
check memory-hitscan --no-default-features
check memory-hitscan --no-default-features --features rapier

for crate in memory-rapier2d memory-rapier3d; do
    check "$crate"
    check "$crate" --no-default-features
    # Rapier refuses this one beside `enhanced-determinism`.
    check "$crate" --no-default-features --features simd8
    for feature in derive verify block-solver debug-render fem parallel profiler unsync-callbacks; do
        check "$crate" --features "$feature"
    done
done

for features in 2d 3d 2d,3d 2d,mesh 3d,gizmos 3d,renet; do
    check memory-bevy --manifest-path memory-bevy/Cargo.toml --all-targets --no-default-features --features $features
done
