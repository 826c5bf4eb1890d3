#!/usr/bin/env bash
# The checks of `.ci/run` for memory-bevy, which is a workspace of its own.
set -euo pipefail
cd "$(dirname "$0")/.."

bevy() {
    cargo "$1" --manifest-path memory-bevy/Cargo.toml "${@:2}"
}

bevy test --locked --features gizmos
bevy fmt --check -p memory-bevy -p memory-bevy-bench
bevy clippy --locked --workspace --all-targets --features window -- -D warnings
RUSTDOCFLAGS="-D warnings" bevy doc --locked --no-deps --features gizmos
