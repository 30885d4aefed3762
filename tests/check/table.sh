#!/bin/sh
# Fails if the table that ends docs/ops.md is stale. With --update, rewrites it.
set -eu
: "${top_srcdir:?}" "${top_builddir:?}"
page=$top_srcdir/docs/ops.md

unset VK_LOADER_DRIVERS_DISABLE
if ! "$top_builddir/tenon" devices | grep -q 'device  *vulkan:0'; then
    echo 'the table needs a Vulkan driver, such as lavapipe'
    exit 77
fi
table=$("$top_builddir/tenon-check" --table --device reference,cpu-x86,vulkan:0)
stand_in=$top_builddir/tests/cuda/.libs
if [ -f "$stand_in/libcuda.so.1" ]; then # one column stands for both
    LD_LIBRARY_PATH=$stand_in "$top_builddir/tenon-check" --table --device cuda:0,vulkan:0 |
        awk -F ' *[|] *' 'NR > 2 && $4 != $5 { print; differs = 1 } END { exit differs || NR < 50 }'
fi
fresh=$(sed '/^| op | error bound |/,$d' "$page" && printf '%s\n' "$table")
if [ "${1:-}" = --update ]; then
    printf '%s\n' "$fresh" >"$page"
elif ! printf '%s\n' "$fresh" | diff -u "$page" -; then
    echo "docs/ops.md is stale: run 'make ops-table'"
    exit 1
fi
