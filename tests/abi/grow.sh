#!/bin/sh
# grow.sh FOLDER INCLUDE...: copies the headers into FOLDER as a later version might have them, with
# a field `newer` at the end of every struct that may grow.
set -eu
folder=$1
shift
mkdir "$folder"
for include; do
    cp -R --no-preserve=mode "$include/tenon" "$folder"
done
find "$folder" -name '*.h' -exec sed -i \
    -e '/^} tenon_type_info;/!s/^} tenon_[a-z_]*;/    uint64_t newer[2];\n&/' \
    -e '/^struct tenon_host {/,/^};/s/^};/    uint64_t newer[2];\n&/' \
    -e 's/^\(#define TENON_ABI_MINOR\) .*/\1 999u/' {} +
