#!/usr/bin/env bash
# Builds and runs the snippets of the released manual against this checkout.
#
# The `diff` and `sed` blocks of CHANGELOG.md are first applied to them. So a snippet may break only
# if the changelog has an upgrade step that mends it. The two that drive a timeline's copy by hand
# are left out, since their step is to use a session. This needs the release's commit, which a
# shallow clone lacks.
set -euo pipefail
release=a4d9ab9

# Cargo calls this script back as its rustdoc. It runs the released pages in place of one crate's
# own doctests, with that crate's dependencies.
if [ -n "${RELEASED_CRATE-}" ]; then
    case " $* " in
    *" --crate-name $RELEASED_CRATE "*) ;;
    *" --test "*) exit ;;
    esac
    arguments=()
    for argument; do
        [[ $argument == *src/lib.rs ]] && argument=$RELEASED_PAGES/$RELEASED_CRATE.rs
        arguments+=("$argument")
    done
    exec rustdoc "${arguments[@]}"
fi

cd "$(dirname "$0")/.."
RELEASED_PAGES=$(mktemp -d)
trap 'rm -rf "$RELEASED_PAGES"' EXIT
export RELEASED_PAGES RUSTDOC=$PWD/scripts/compat.sh

# Prints the text $1 after the changelog's upgrade steps.
upgraded() {
    local text=$1 is_step=false line old new
    while IFS= read -r line; do
        case $is_step:$line in
        'false:```diff') is_step=true old='' new='' ;;
        'true:```') is_step=false text=${text//"$old"/"$new"} ;;
        true:-*) old+=${line:1}$'\n' ;;
        true:+*) new+=${line:1}$'\n' ;;
        true:*) old+=${line:1}$'\n' new+=${line:1}$'\n' ;;
        esac
    done <CHANGELOG.md
    sed -E -f <(sed -n '/^```sed/,/^```$/{/^```/!p}' CHANGELOG.md) <<<"$text" | awk '
        /^```rust/, /^```$/ { block = block $0 "\n"; if ($0 != "```") next }
        block !~ /TimelineOptions::client/ { print block == "" ? $0 : block }
        { block = "" }'
}

pages=$(git grep -l '^```rust' "$release" -- '*.md')
for page in $pages; do
    name=${page#*:}
    name=${name//[^[:alnum:]]/_}
    crate=manual
    [[ $name == memory_bevy* ]] && crate=memory_bevy
    upgraded "$(git show "$page")" >"$RELEASED_PAGES/$name.md"
    echo "#[doc = include_str!(\"$name.md\")] pub mod ${name,,} {}" >>"$RELEASED_PAGES/$crate.rs"
done

RELEASED_CRATE=manual cargo test --locked --workspace --doc
RELEASED_CRATE=memory_bevy cargo test --locked --manifest-path memory-bevy/Cargo.toml --features gizmos --doc
