#!/usr/bin/env bash
# Runs the tests of notes with the features of serde_json that change what it writes. A project
# outside the workspace turns them on, as a user's other dependency would.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}/json-features

cp "$root/Cargo.lock" "$project"
cat >"$project/Cargo.toml" <<TOML
[package]
name = "json-features"
edition = "2024"

[lib]
path = "lib.rs"
doctest = false

[features]
preserve_order = ["serde_json/preserve_order"]
arbitrary_precision = ["serde_json/arbitrary_precision"]

[dependencies]
rewind-memory-core = { path = "$root/memory-core" }
serde = "1"
serde_json = "1"

[profile.dev]
debug = false

[workspace]
TOML
cat >"$project/lib.rs" <<RUST
#![cfg(test)]

#[path = "$root/memory-core/tests/core/notes.rs"]
mod notes;

#[test]
fn the_features_are_really_on() {
    let json: serde_json::Value = r#"{"b":1.50,"a":0}"#.parse().unwrap();
    let text = json.to_string();
    assert_eq!(text.starts_with(r#"{"b""#), cfg!(feature = "preserve_order"));
    assert_eq!(text.contains("1.50"), cfg!(feature = "arbitrary_precision"));
}
RUST

for features in preserve_order arbitrary_precision preserve_order,arbitrary_precision; do
    echo "serde_json with $features"
    cargo test --quiet --manifest-path "$project/Cargo.toml" --features "$features"
done
