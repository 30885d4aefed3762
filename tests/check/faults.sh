#!/bin/sh
# The check passes a right plugin, names each fault of a wrong one, and refuses wrong usage.
set -eu
: "${top_builddir:?}"
PATH=$top_builddir:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
plugin="$work/it's here/tenon-wrong.so"
mkdir "${plugin%/*}"
cp "$top_builddir/tests/check/.libs/tenon-wrong.so" "$plugin"

# Usage: expect STATUS PATTERN COMMAND...
expect() {
    wanted=$1 pattern=$2 status=0
    shift 2
    "$@" >"$work/out" 2>&1 || status=$?
    if [ "$status" != "$wanted" ] || ! grep -q -- "$pattern" "$work/out"; then
        cat "$work/out"
        echo "wanted status $wanted and '$pattern', got status $status: $*"
        exit 1
    fi
}

with_fault() {
    fault=$1
    shift
    TENON_OPTIONS=wrong.fault=$fault tenon-check --plugin "$plugin" "$@"
}

expect 0 '^[1-9][0-9]* passed, 0 failed, [1-9][0-9]* skipped$' tenon check --plugin "$plugin"
grep -q '^wrong skips [0-9]* of add: it takes f32 alone\\x1b\[2J\\n$' "$work/out"

expect 1 'is nan, not' with_fault tail --op mul
expect 1 'has a write outside it' with_fault overrun --op scale
expect 1 '^FAIL wrong case [0-9]*: scale(' with_fault parameter --op scale
expect 1 'is an input, and has changed' with_fault input --op scale
expect 1 'has other bits in a smaller batch' with_fault batch --op scale
expect 1 'starts a block whose rms error' with_fault truncation --op copy
expect 1 'it was not refused' with_fault greed --op custom
expect 1 ' 1 failed' with_fault fusion --op mul
grep -q '^FAIL.*: mul(.*; add(' "$work/out"
expect 1 'while opening.*it crashed' with_fault open --op scale
expect 1 'while closing: it crashed' with_fault close --op scale

# The printed command repeats the failure, and another seed draws other values.
expect 1 ' 1 failed' with_fault element --op scale --seed 7
failure=$(grep '^  #' "$work/out")
command=$(sed -n 's/^  repeat: //p' "$work/out")
expect 1 '^0 passed, 1 failed, 0 skipped$' sh -c "$command"
grep -qxF "$failure" "$work/out"
expect 1 ' 1 failed' sh -c "$command --seed 8"
[ "$(grep '^  #' "$work/out")" != "$failure" ]

# One case is lost, and all the others run.
expect 0 ' 0 failed' with_fault none --op add
totals=$(awk 'END { print $1 - 1, "passed, 1 failed,", $5, "skipped" }' "$work/out")
expect 1 'it crashed: Abort' with_fault crash --op add
grep -q '^FAIL wrong case [0-9]*: add(#1 f32\[100003\]' "$work/out"
grep -qx "$totals" "$work/out"
expect 1 'it hung' with_fault hang --op add --timeout 3
grep -q '^  repeat: .* --timeout 3 ' "$work/out"
grep -qx "$totals" "$work/out"

# The shards hold each case once, under its own number, and only one of them meets a fault.
expect 0 ' 0 failed' with_fault none --op add --verbose
grep ' case [0-9]*: ' "$work/out" | sort >"$work/whole"
for shard in 1 2 3; do
    expect 0 '^[1-9][0-9]* passed' with_fault none --op add --verbose --shard $shard/3
    awk -v shard=$shard '$3 == "case" && $4 % 3 == shard % 3 { print; next }
        $3 == "case" { print "in the wrong shard:", $0 }' "$work/out" >>"$work/shards"
done
sort "$work/shards" | diff "$work/whole" -
number=${command##* }
expect 1 ' 1 failed' with_fault element --op scale --seed 7 --shard $(((number - 1) % 2 + 1))/2
grep -qxF "$failure" "$work/out"
expect 0 ' 0 failed' with_fault element --op scale --seed 7 --shard $((number % 2 + 1))/2

printf '\357\273\277# saved on Windows\r\nADD, mul: f32 strided\r\n' >"$work/met"
expect 0 ' 0 failed' with_fault none --op add --require "$work/met"
echo 'add: floats' >"$work/unmet"
expect 1 'it is required, and was refused' with_fault none --op add --require "$work/unmet"
expect 1 'it is required, and was refused' with_fault none --shard 2/3 --require "$work/unmet"
expect 0 ' 0 failed' with_fault none --shard 1/1000000 --require "$work/met"
echo 'add: f23' >"$work/mistyped"
expect 1 "mistyped:1: unknown type 'f23'" with_fault none --require "$work/mistyped"
for line in 'matmul: q4_0' 'add:' ': f32'; do
    printf 'add: f32\n%s\n' "$line" >"$work/idle"
    expect 1 'idle:2: it covers no case' with_fault none --require "$work/idle"
done

expect 1 'absent.so' tenon check --plugin "$work/absent.so"
expect 1 'nowhere' tenon check --device nowhere
expect 2 "unknown op 'ad'" tenon check --op ad
expect 2 "not '-1'" tenon check --seed -1
expect 2 'needs a value' tenon check --plugin
expect 2 "unexpected argument 'add'" tenon check add
expect 2 'the last case is' tenon check --case 1000000
expect 2 'the last case is' tenon check --shard 1000000/1000000
for shard in '' 1 1/ /2 0/2 3/2 1/0 -1/2 1/-2 1/2/3 1/99999999999999999999; do
    expect 2 "takes I/N.* not '$shard'" tenon check --shard "$shard"
done
