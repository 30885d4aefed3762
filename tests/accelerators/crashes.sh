#!/bin/sh
# A plugin or driver that crashes, aborts, exits or hangs costs only itself.
# shellcheck source=tests/accelerators/common.sh
. "${top_srcdir:?}/tests/accelerators/common.sh"
install_plugin crash

# loads_are TEXT: who has loaded the plugin since the last time.
loads_are() {
    [ "$(sed 's/^lt-//' loads | tr '\n' ' ')" = "$1" ]
    : >loads
}

for stage in load describe open close; do
    for fault in 'crash:crashed in STAGE: Segm' 'abort:crashed in STAGE: Abort' 'exit:ended the process in STAGE'; do
        export FAULT="${fault%%:*}:$stage"
        speaks
        lacks noise out
        tenon devices | grep -A 2 '^crash' | grep "skipped  it $(echo "${fault#*:}" | sed "s/STAGE/$stage/")"
    done
done
! TENON_BACKEND=crash tenon run -m "$model" -p x 2>err || exit 1
grep 'crash is not usable: it ended the process in close' err

# A crash is remembered, and a hang is not.
FAULT=crash:open
speaks
grep 'warning: .*tenon-crash.so is not used: it crashed in open' err
: >loads
speaks
loads_are ''
for stage in load describe open; do
    FAULT=hang:$stage
    TENON_OPTIONS=host.probe=1 speaks
    grep "it hung in $stage for 1 s" err
done
TENON_OPTIONS=host.probe=1 speaks
loads_are 'tenon-probe tenon-probe tenon-probe tenon-probe '

# So is success, until the plugin, its driver or the verdict's file changes.
unset FAULT
export DRIVER="$work/driver.so"
cp "$built/tenon-npu.so" driver.so
speaks
speaks
loads_are 'tenon-probe tenon tenon '
cp "$built/driver.so" driver.so
speaks
grep 'crashed in open' err
cp "$built/tenon-npu.so" driver.so
speaks
install_plugin crash
speaks
loads_are 'tenon-probe tenon-probe tenon tenon-probe tenon '
sed -i 's/^role 2/role 1/' cache/tenon/verdicts/*
speaks
loads_are 'tenon-probe tenon '
TENON_OPTIONS=host.probe=0 XDG_CACHE_HOME=$work/other speaks
loads_are 'tenon '

# What would not be used is not loaded: an unlisted accelerator, or one that has only software.
TENON_BACKEND=cpu speaks
SOFTWARE=1 speaks
SOFTWARE=1 speaks
loads_are 'tenon-probe tenon-probe '
! SOFTWARE=1 TENON_BACKEND=accelerator,-blas tenon run -m "$model" -p x 2>err || exit 1
grep 'accelerator is not usable' err
SOFTWARE=1 TENON_BACKEND=crash speaks

# With a manifest it is not even tried.
mv plugins/tenon-crash.so plugins/libcrash.so.1
printf '\357\273\277# Saved on Windows.\r\nName = crash\r\n\r\nrole=accelerator \r\nabi = 1.1\r\nlibrary = libcrash.so.1\r\nlater = 1' \
    >plugins/tenon-crash.plugin
: >loads
FAULT=crash:load TENON_BACKEND=cpu speaks
loads_are ''
tenon devices >out
grep 'device   crash' out
lacks 'it is ignored' out

# The list is whole even when the selection is wrong.
cp plugins/libcrash.so.1 plugins/libtenon-stray.so
! TENON_BACKEND=absent tenon devices >out 2>err || exit 1
grep 'device   crash' out
grep -A 2 '^libtenon-stray.so' out | grep 'it is ignored'
grep 'no plugin has the name or role "absent"' err
