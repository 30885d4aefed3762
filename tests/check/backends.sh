#!/bin/sh
# Holds the reference and every CPU tier to the check, and to the list of what each must support.
set -eu
: "${top_srcdir:?}" "${top_builddir:?}"

check() {
    "$top_builddir/tenon-check" --device "$1" --require "$top_srcdir/tests/check/$1.txt" \
        ${TENON_TEST_LARGE:+--large}
}

check reference
if "$top_builddir/tenon" devices | grep -q 'role cpu'; then
    tiers=$(TENON_CPU_ISA=unknown "$top_builddir/tenon" devices 2>&1 | sed -n 's/.* is none of //p')
    for tier in $(echo "${tiers:?}" | tr -d ,); do
        export TENON_CPU_ISA="$tier"
        if "$top_builddir/tenon" devices | grep -q "role cpu, tier $tier,"; then
            echo "$tier"
            check cpu
            checked=$tier
        else
            echo "$tier is skipped: this processor lacks it"
        fi
    done
    : "${checked:?}"
fi
