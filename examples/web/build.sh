#!/usr/bin/env bash
# Builds the game as one file, target/web/index.html, which any static server can serve.
set -euo pipefail
cd "$(dirname "$0")/../.."
. scripts/toolchain.sh

out=target/web
target=wasm32-unknown-unknown

has_target() { [[ -d $(rustc --print sysroot)/lib/rustlib/$target ]]; }
if ! has_target && ! [[ -d $toolchain/lib/rustlib/$target ]]; then
    rustup target add $target || install_toolchain
fi

# The command must be of the same release as the crate.
version=$(cargo pkgid wasm-bindgen | sed 's/.*@//')
PATH=$PWD/$out/tools/bin:$PATH
if [[ $(wasm-bindgen --version 2>/dev/null) != "wasm-bindgen $version" ]]; then
    cargo install wasm-bindgen-cli --version "$version" --bin wasm-bindgen --debug --root $out/tools
fi

(
    has_target || PATH=$toolchain/bin:$PATH
    cargo rustc --locked --release --target $target --target-dir $out -p memory-web --lib --crate-type cdylib
)
wasm-bindgen --target no-modules --no-typescript --remove-name-section --out-dir $out/bound \
    $out/$target/release/memory_web.wasm

page=examples/web/page
{
    cat $page/index.html
    echo "<style>" && cat $page/page.css && echo "</style>"
    echo '<script type="text/plain" id="wasm">' && base64 <$out/bound/memory_web_bg.wasm && echo "</script>"
    echo '<script>"use strict";' && cat $out/bound/memory_web.js $page/{panel,thumb,main}.js && echo "</script>"
} >$out/index.html
echo "wrote $out/index.html"
