#!/usr/bin/env bash
# Embeds each crate's docs/*.svg and docs/*.png in its docs/links.md, since rustdoc copies no images.
# With --check it changes nothing, and fails if a file is stale.
set -euo pipefail
shopt -s nullglob
cd "$(dirname "$0")/.."

case "$*" in
    "" | --check) ;;
    *) echo "usage: $0 [--check]" >&2; exit 2 ;;
esac

# The file that $1 should be. Its last line is blank, to part it from the page that follows.
with_pictures() {
    sed -e '/^\[[^]]*\]: data:image/d' -e '/^$/d' "$1"
    for picture in "$(dirname "$1")"/*.{svg,png}; do
        type=${picture##*.}
        echo "[$(basename "$picture")]: data:image/${type/svg/svg+xml};base64,$(base64 <"$picture" | tr -d '\r\n')"
    done
    echo
}

fresh=$(mktemp)
trap 'rm -f "$fresh"' EXIT
status=0
for links in memory-*/docs/links.md; do
    with_pictures "$links" >"$fresh"
    if cmp -s "$fresh" "$links"; then
        continue
    elif [ "$*" = --check ]; then
        echo "$links is stale: run scripts/pictures.sh" >&2
        status=1
    else
        cat "$fresh" >"$links"
        echo "wrote $links"
    fi
done
exit $status
