#!/usr/bin/env bash
# Shows that x86-64, aarch64 (under qemu-user) and wasm32 (under node) reach the golden digests,
# and resume exactly from each other's ticks, and that hitscan answers alike on the first two.
# It runs on x86-64 Debian or Ubuntu.
#
#   PLATFORMS_TOOLCHAIN   the folder of the Rust toolchain (default: target/platforms/toolchain)
#   PLATFORMS_OPT_LEVEL   how hard to optimize (default: 1)
set -euo pipefail
PLATFORMS_TOOLCHAIN=${PLATFORMS_TOOLCHAIN:+$(realpath -m "$PLATFORMS_TOOLCHAIN")}
cd "$(dirname "$0")/.."
. scripts/toolchain.sh

work=$PWD/target/platforms
stored=tests/golden/stored

install_packages() {
    local missing=()
    has qemu-aarch64 || missing+=(qemu-user)
    has aarch64-linux-gnu-gcc || missing+=(gcc-aarch64-linux-gnu)
    [[ -e /usr/aarch64-linux-gnu/lib/crti.o ]] || missing+=(libc6-dev-arm64-cross)
    has node || missing+=(nodejs)
    install_missing "${missing[@]}"
}

# for_platform PLATFORM COMMAND ARGUMENTS...: runs a command of Cargo's.
for_platform() {
    PATH=$toolchain/bin:$PATH \
        CARGO_PROFILE_RELEASE_OPT_LEVEL=${PLATFORMS_OPT_LEVEL:-1} \
        CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
        CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu" \
        cargo "$2" --locked --release --target "$1" --target-dir "$work" "${@:3}"
}

golden() {
    local program=$work/$1/release/golden
    case $1 in
        x86_64-*) "$program" "${@:2}" ;;
        aarch64-*) qemu-aarch64 -L /usr/aarch64-linux-gnu "$program" "${@:2}" ;;
        wasm32-*) node tests/golden/run.mjs "$program.wasm" "${@:2}" ;;
    esac
}

# check CLAIM LISTS PLATFORM ARGUMENTS... OUT: runs the program, and compares its lists of digests.
failures=0
check() {
    local claim=$1 lists=$2 out=${!#} verdict=ok list dimension
    golden "${@:3}" || verdict=FAILED
    for list in $lists; do
        for dimension in 2d 3d; do
            diff -u {"$stored","$out"}/"$dimension-$list.txt" || verdict=FAILED
        done
    done
    printf '%-7s%s\n' "$verdict" "$claim"
    [[ $verdict == ok ]] || failures=$((failures + 1))
}

[[ $(uname -sm) == "Linux x86_64" ]] || stop "this needs Linux on x86-64"
install_toolchain
install_packages
for platform in "${platforms[@]}"; do
    for_platform "$platform" build --package memory-golden
done

results=$work/results
rm -rf "$results"
for platform in "${platforms[@]}"; do
    check "${platform%%-*} reaches the golden digests" "scenes resumed" \
        "$platform" write "$results/$platform"
done
for reader in "${platforms[@]}"; do
    check "${reader%%-*} resumes from the stored ticks" resumed \
        "$reader" resume "$stored" "$results/$reader-from-stored"
    for writer in "${platforms[@]}"; do
        [[ $writer != "$reader" ]] || continue
        check "${reader%%-*} resumes from the ticks of ${writer%%-*}" resumed \
            "$reader" resume "$results/$writer" "$results/$reader-from-$writer"
    done
done

for_platform aarch64-unknown-linux-gnu test --package memory-hitscan --test hitscan on_every_platform ||
    failures=$((failures + 1))

if ((failures)); then
    echo "$failures checks failed; the files are in $results"
    exit 1
fi
echo "All three platforms agree."
