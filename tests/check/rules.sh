#!/bin/sh
# The check passes a plugin that queues its work, and names each rule that a wrong one breaks.
set -eu
: "${top_builddir:?}"
out=$(mktemp)
trap 'rm -f "$out"' EXIT

# Usage: expect STATUS FAULT PATTERN [ARGUMENT...]
expect() {
    wanted=$1 fault=$2 pattern=$3 status=0
    shift 3
    TENON_OPTIONS=queued.fault=$fault "$top_builddir/tenon-check" \
        --plugin "$top_builddir/tests/check/.libs/tenon-queued.so" "$@" >"$out" 2>&1 || status=$?
    if [ "$status" != "$wanted" ] || ! grep -q -- "$pattern" "$out"; then
        cat "$out"
        echo "wanted status $wanted and '$pattern' for the fault $fault, got status $status"
        exit 1
    fi
}

expect 0 none '^[1-9][0-9]* passed, 0 failed'

expect 1 fill 'wrong after a fill' --op sum_rows
expect 1 copy 'wrong after a copy' --op sum_rows
expect 1 hasty 'that a queue keeps its order' --op sum_rows
expect 1 read 'that a call with a null queue follows' --op sum_rows
expect 1 wait 'that a wait finishes' --op sum_rows
expect 1 bindings 'that a segment follows its operands' --op sum_rows
expect 1 shared 'that streams share no state' --op sum_rows
expect 1 queued-read 'that a queued read follows' --op sum_rows
expect 1 null 'gave a null queue' --op sum_rows
expect 1 long '^FAIL.*sum_rows(#1 f32\[8451' --op sum_rows
expect 1 packed '^FAIL.*a constant that is not packed' --op matmul
expect 1 truncation '^FAIL.*must be rounded to nearest' --op matmul
expect 1 idle 'it took none of the cases'

# These two read freed memory, so AddressSanitizer may end the case before the check can.
expect 1 pointer '^FAIL.*the rules of memory' --op sum_rows
expect 1 release '^FAIL.*the rules of memory' --op add
