# shellcheck shell=bash
# Rust for other platforms, from conda-forge. Scripts read this file with `.`, at the top of the checkout.
#
#   PLATFORMS_TOOLCHAIN   the folder of that toolchain (default: target/platforms/toolchain)

toolchain=${PLATFORMS_TOOLCHAIN:-$PWD/target/platforms/toolchain}
platforms=(x86_64-unknown-linux-gnu aarch64-unknown-linux-gnu wasm32-unknown-unknown)

install_toolchain() {
    local platform complete=yes
    for platform in "${platforms[@]}"; do
        [[ -d $toolchain/lib/rustlib/$platform ]] || complete=no
    done
    [[ $complete == no ]] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "$0: micromamba is missing; it installs Rust for the other platforms" >&2
        exit 2
    fi
    local verb=create
    [[ ! -d $toolchain/conda-meta ]] || verb=install
    micromamba "$verb" --yes --prefix "$toolchain" --override-channels --channel conda-forge \
        rust=1.94 rust-std-aarch64-unknown-linux-gnu=1.94 rust-std-wasm32-unknown-unknown=1.94
}
