#!/usr/bin/env bash
# Packages the family, then runs the first snippets of the README and of the page on Bevy in new
# projects outside the checkout: once from the packages, and once from a git URL. Both use what is
# committed.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$work/target}

cd "$root"
cargo package --workspace "$@"
# Cargo would look for the rest of the family in the registry. The snippet builds this package.
cargo package --manifest-path memory-bevy/Cargo.toml --exclude-lockfile --no-verify "$@"
family=(rewind-memory-core rewind-memory-derive memory-rapier2d memory-rapier3d memory-rewind memory-bevy)
patches='[patch.crates-io]'
for package in "${family[@]}"; do
    patches+=$'\n'"$package = { path = \"../$package\" }"
    mkdir "$work/$package"
    tar -xzf "$CARGO_TARGET_DIR/package/$package"-[0-9]*.crate -C "$work/$package" --strip-components 1
done

# A project named $1 with the dependencies $2, whose program is the first snippet of the page $3 and then $4.
run() {
    cargo new --quiet "$work/$1"
    printf '%s\n' "$2" >>"$work/$1/Cargo.toml"
    awk '/^```rust/ { on = 1; next } on && /^```/ { exit } on' "$root/$3" >"$work/$1/src/main.rs"
    echo "${4-}" >>"$work/$1/src/main.rs"
    (cd "$work/$1" && cargo run --quiet)
    echo "ok: $1"
}
# The derive must find the core through the one dependency.
derive='#[derive(memory_rapier3d::Memory)] pub struct Game { world: memory_rapier3d::World, score: u32 }'
run from-packages "memory-rapier3d = { path = \"../memory-rapier3d\", features = [\"derive\"] }
$patches" README.md "$derive"
run from-git "memory-rapier3d = { git = \"file://$root\", features = [\"derive\"] }" README.md "$derive"

bevy='bevy = { version = "0.19", default-features = false, features = ["keyboard"] }
bevy_ggrs = "0.22"
serde = { version = "1", features = ["derive"] }'
run bevy-from-packages "$bevy
memory-bevy = { path = \"../memory-bevy\" }
$patches" docs/bevy.md
run bevy-from-git "$bevy
memory-bevy = { git = \"file://$root\", default-features = false, features = [\"3d\", \"renet\"] }" docs/bevy.md
