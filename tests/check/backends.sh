#!/bin/sh
# Holds the reference and every x86 tier to the check, and to the list of what each must support.
set -eu
: "${top_srcdir:?}" "${top_builddir:?}"

check() {
    "$top_builddir/tenon-check" --device "$1" --require "$top_srcdir/tests/check/$1.txt" \
        ${TENON_TEST_LARGE:+--large}
}

check reference
if "$top_builddir/tenon" devices | grep -q cpu-x86; then
    for tier in baseline avx2 avx-vnni avx512 avx512-bf16; do
        echo "at most $tier"
        TENON_CPU_ISA=$tier check cpu-x86
    done
fi
