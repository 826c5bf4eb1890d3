#!/usr/bin/env bash
# Checks that programs written against the release still build, with cargo-semver-checks. Further
# arguments go to that tool. It needs the release's commit, so a shallow clone will not do.
set -euo pipefail
cd "$(dirname "$0")/.."
release=ebac00b

cargo semver-checks --version >/dev/null 2>&1 || cargo install --locked cargo-semver-checks

# The tool would unpack the commit itself, but without its symbolic links.
baseline=$(mktemp -d)
trap 'rm -rf "$baseline"' EXIT
git archive "$release" | tar -x -C "$baseline"

check() {
    cargo semver-checks --baseline-root "$baseline" --release-type minor "$@"
}
# Not all features at once: Rapier's exclude each other.
check --default-features -p rewind-memory-core -p memory-sync -p memory-rapier2d -p memory-rapier3d "$@"
check --default-features -p memory-rewind --features ggrs "$@"
check --default-features -p memory-hitscan "$@"
# In the release, this feature does not build beside the default one.
check --only-explicit-features -p memory-hitscan --features rapier "$@"
