#!/bin/sh
# Holds the HIP plugin to the check on the stand-in, on each card that the build is for. Large cards,
# where work is split, take turns with small ones. Every kernel must have run, unless
# TENON_TEST_SHARD names a part of the cases.
set -eu
: "${top_srcdir:?}" "${top_builddir:?}" "${HIP_NUMBERS:?}"
driver=$top_builddir/tests/hip/.libs
shard=${TENON_TEST_SHARD:-1/1}
export LD_LIBRARY_PATH="$driver" TENON_STAND_IN_LOG="$top_builddir/tests/hip/kernels.out"

: >"$TENON_STAND_IN_LOG"
size=104
for card in $(echo "$HIP_NUMBERS" | tr , ' '); do
    echo "gfx${card#0x} with $size multiprocessors"
    TENON_STAND_IN=capability=$card,multiprocessors=$size "$top_builddir/tenon-check" --device hip \
        --shard "$shard" --require "$top_srcdir/tests/check/gpu.txt"
    size=$((105 - size))
done

# The kernel for bf16 needs a matrix unit.
[ "$shard" = 1/1 ] && echo "$HIP_NUMBERS" | grep -qE '0x(1[12]|90[8a]|9[45])' || exit 0
sort -u -o "$TENON_STAND_IN_LOG" "$TENON_STAND_IN_LOG"
nm -C "$driver/libamdhip64.so" | sed -n 's/.* d \([a-z].*\)_entry$/\1/p' | sort |
    diff - "$TENON_STAND_IN_LOG"
