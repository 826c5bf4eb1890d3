#!/usr/bin/env bash
# Runs the tests of the adapters' unsafe code under valgrind: its own, and those that reach it with
# every kind of record and with forged ticks.
set -euo pipefail
cd "$(dirname "$0")/.."

command -v valgrind >/dev/null || { echo "valgrind.sh: install valgrind first" >&2; exit 2; }
host=$(rustc -vV | sed -n 's/^host: //p')
runner="target.$host.runner = 'valgrind --quiet --error-exitcode=1 --leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite'"

cargo test --config "$runner" --workspace --lib "$@" adapter::
MEMORY_SEEDS=${MEMORY_SEEDS:-1} cargo test --config "$runner" --workspace --test rapier "$@" -- \
    random_games a_take_ each_number_that_a_hold_relies_on
