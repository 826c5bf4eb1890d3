#!/usr/bin/env bash
# Builds the game, and serves it with a native host, on this machine alone. Try --help.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)

"$root/examples/web/build.sh"
exec cargo run --locked --manifest-path "$root/Cargo.toml" -p memory-web -- --page "$root/target/web/index.html" "$@"
