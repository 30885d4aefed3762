#!/bin/sh
# A path that differs from the plain one is switched off, and stays off.
set -eux
: "${top_builddir:?}"
XDG_CACHE_HOME=$(mktemp -d)
trap 'rm -rf "$XDG_CACHE_HOME"' EXIT
cd "$XDG_CACHE_HOME"
export XDG_CACHE_HOME LD_LIBRARY_PATH="$top_builddir/tests/cuda/.libs" TENON_STAND_IN_LOG=kernels

# open_card STAND_IN_SETTINGS
open_card() {
    : >kernels
    TENON_STAND_IN=$1 "$top_builddir/tenon" devices >out 2>err
}

open_card cards=1
[ ! -s err ]
grep gemv_one kernels
open_card cards=1
[ ! -s kernels ]
grep 'code for sm_90a' out || exit 77 # the build has no wgmma, so the rest is skipped

rm -r tenon
for fault in wrong_wgmma=1 wrong_wgmma=0; do
    open_card $fault
    grep 'code for sm_90,' out
    [ "$(grep -c 'is off' err)" = 1 ]
    grep 'wgmma is off, since it failed against the plain path' err
done
TENON_OPTIONS=cuda.wgmma=1 open_card cards=1
grep 'code for sm_90a' out
