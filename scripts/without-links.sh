#!/usr/bin/env bash
# Checks a clone as git makes it on Windows, where a symbolic link becomes a plain file. With
# `--full` it runs the README's commands there, and a program that depends on both adapters through
# git; without, it checks that everything compiles.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Not the checkout's own: Cargo would take what it builds here for builds of the checkout.
cd "$root"
mkdir -p "${CARGO_TARGET_DIR:=target}/without-links"
CARGO_TARGET_DIR=$(cd "$CARGO_TARGET_DIR/without-links" && pwd)
export CARGO_TARGET_DIR

# A repository of the files as they are now, committed or not.
git init --quiet --bare "$work/origin"
origin() { git --git-dir "$work/origin" --work-tree "$root" -c user.name=ci -c user.email= "$@"; }
origin add --all
origin commit --quiet --no-gpg-sign --message "The working tree"
git clone --quiet -c core.symlinks=false -c core.autocrlf=true "$work/origin" "$work/clone"
cd "$work/clone"
test -f memory-rapier2d/src/adapter
if [ "${1-}" != --full ]; then
    cargo check --locked --workspace --all-targets
    exit
fi
cargo run --locked --example rollback
cargo test --locked --workspace

# Cargo checks a git dependency out by itself, under the user's git configuration.
mkdir "$work/home"
printf '[core]\nsymlinks = false\nautocrlf = true\n' >"$work/home/.gitconfig"
cargo new --quiet "$work/game"
cd "$work/game"
for dimension in 2d 3d; do
    echo "memory-rapier$dimension = { git = \"file://$work/origin\" }" >>Cargo.toml
    awk '/^```rust/ { on = 1; next } on && /^```/ { exit } on' "$root/README.md" |
        sed "s/rapier3d/rapier$dimension/" >"$dimension.rs"
    mkdir -p src/bin
    mv "$dimension.rs" "src/bin/in_$dimension.rs"
done
CARGO_HOME=${CARGO_HOME:-$HOME/.cargo} RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup} HOME=$work/home cargo fetch
adapter=$(dirname "$(cargo metadata --format-version 1 | grep -o '"[^"]*memory-rapier2d/Cargo.toml"' | tr -d '"')")
test -f "$adapter/src/adapter"
cargo run --bin in_2d
cargo run --bin in_3d
