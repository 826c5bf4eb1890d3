#!/usr/bin/env bash
# Checks that each link of the manual reaches its page, heading or item. It reads what `cargo doc`
# has built, in the workspace and in memory-bevy.
set -euo pipefail
shopt -s globstar failglob
cd "$(dirname "$0")/.."
docs=${CARGO_TARGET_DIR:-target}/doc
bevy=${CARGO_TARGET_DIR:-memory-bevy/target}/doc

status=0
for page in "$docs"/manual/**/index.html; do
    for link in $(grep -oE 'href="((\.\./)+(manual|memory_)|https://docs.rs/memory-bevy|#[a-z])[^"]*' "$page" | sort -u); do
        link=${link#href=\"}
        case $link in
        https://*) file=$bevy/${link#*/latest/} ;;
        '#'*) file=$page ;;
        *) file=$(dirname "$page")/$link ;;
        esac
        file=${file%%#*}
        if [ ! -f "$file" ] || { [[ $link == *#* ]] && ! grep -qF "id=\"${link#*#}\"" "$file"; }; then
            echo "$page links to $link, which is not there" >&2
            status=1
        fi
    done
done
exit $status
