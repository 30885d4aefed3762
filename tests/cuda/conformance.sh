#!/bin/sh
# Holds the CUDA plugin to the check on the stand-in driver: on a large new card, where work is
# split, and on a small old one, where it is not. Every kernel must have run, unless
# TENON_TEST_SHARD names a part of the cases.
set -eu
: "${top_srcdir:?}" "${top_builddir:?}" "${OLDEST_CUDA_TARGET:?}"
driver=$top_builddir/tests/cuda/.libs
shard=${TENON_TEST_SHARD:-1/1}
export LD_LIBRARY_PATH="$driver" TENON_STAND_IN_LOG="$top_builddir/tests/cuda/kernels.out"

: >"$TENON_STAND_IN_LOG"
for card in multiprocessors=132 "multiprocessors=1,capability=$OLDEST_CUDA_TARGET"; do
    echo "$card"
    TENON_STAND_IN=$card "$top_builddir/tenon-check" --device cuda --shard "$shard" \
        --require "$top_srcdir/tests/check/gpu.txt"
done
for op in matmul attention; do # what wgmma takes from the other kernels on a new card
    TENON_OPTIONS=cuda.wgmma=0 "$top_builddir/tenon-check" --device cuda --shard "$shard" --op $op
done

# Some kernels need compute capability 8.0, and Volta has no use for the one in squares for bf16.
[ "${NEWEST_CUDA_TARGET:?}" -ge 80 ] && [ "$shard" = 1/1 ] || exit 0
sort -u -o "$TENON_STAND_IN_LOG" "$TENON_STAND_IN_LOG"
nm -C "$driver/libcuda.so.1" | sed -n 's/.* d \([a-z].*\)_entry$/\1/p' | grep -vx square_gemm_bf16 | sort |
    diff - "$TENON_STAND_IN_LOG"
