# shellcheck shell=bash
# Installs what scripts need: Debian's packages, and Rust for other platforms from conda-forge.
# Scripts read this file with `.`, at the top of the checkout.
#
#   PLATFORMS_TOOLCHAIN   the folder of that toolchain (default: target/platforms/toolchain)

toolchain=${PLATFORMS_TOOLCHAIN:-$PWD/target/platforms/toolchain}
platforms=(x86_64-unknown-linux-gnu aarch64-unknown-linux-gnu wasm32-unknown-unknown)

has() { command -v "$1" >/dev/null; }
stop() {
    echo "${0##*/}: $*" >&2
    exit 2
}

# install_missing PACKAGES...
install_missing() {
    local sudo=()
    (($#)) || return 0
    has apt-get || stop "apt-get is missing; install these yourself: $*"
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" apt-get update
    "${sudo[@]}" apt-get install --yes "$@"
}

install_toolchain() {
    local platform complete=yes
    for platform in "${platforms[@]}"; do
        [[ -d $toolchain/lib/rustlib/$platform ]] || complete=no
    done
    [[ $complete == no ]] || return 0
    has micromamba || stop "micromamba is missing; it installs Rust for the other platforms"
    local verb=create
    [[ ! -d $toolchain/conda-meta ]] || verb=install
    micromamba "$verb" --yes --prefix "$toolchain" --override-channels --channel conda-forge \
        rust=1.94 rust-std-aarch64-unknown-linux-gnu=1.94 rust-std-wasm32-unknown-unknown=1.94
}
