#!/bin/sh
# Fails if the table that ends docs/ops.md is stale. With --update, rewrites it.
set -eu
: "${top_srcdir:?}" "${top_builddir:?}"
page=$top_srcdir/docs/ops.md

table=$("$top_builddir/tenon-check" --table --device reference,cpu-x86)
fresh=$(sed '/^| op | error bound |/,$d' "$page" && printf '%s\n' "$table")
if [ "${1:-}" = --update ]; then
    printf '%s\n' "$fresh" >"$page"
elif ! printf '%s\n' "$fresh" | diff -u "$page" -; then
    echo "docs/ops.md is stale: run 'make ops-table'"
    exit 1
fi
