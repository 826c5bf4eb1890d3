#!/usr/bin/env bash
# Packages the workspace, then runs the README's snippet in a new project outside the checkout:
# once from the packages, and once from a git URL. Both use what is committed.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$work/target}

cd "$root"
cargo package --workspace "$@"
for package in rewind-memory-core rewind-memory-derive memory-rapier3d; do
    mkdir "$work/$package"
    tar -xzf "$CARGO_TARGET_DIR/package/$package"-[0-9]*.crate -C "$work/$package" --strip-components 1
done

run() {
    cargo new --quiet "$work/$1"
    printf '%s\n' "$2" >>"$work/$1/Cargo.toml"
    awk '/^```rust/ { on = 1; next } on && /^```/ { exit } on' "$root/README.md" >"$work/$1/src/main.rs"
    # The derive must find the core through the one dependency.
    echo '#[derive(memory_rapier3d::Memory)] pub struct Game { world: memory_rapier3d::World, score: u32 }' \
        >>"$work/$1/src/main.rs"
    (cd "$work/$1" && cargo run --quiet)
    echo "ok: $1"
}
run from-packages "memory-rapier3d = { path = \"../memory-rapier3d\", features = [\"derive\"] }
[patch.crates-io]
rewind-memory-core = { path = \"../rewind-memory-core\" }
rewind-memory-derive = { path = \"../rewind-memory-derive\" }"
run from-git "memory-rapier3d = { git = \"file://$root\", features = [\"derive\"] }"
