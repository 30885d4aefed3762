#!/bin/bash
# future.sh PLUGINS: runs the 1.0 program and plugin on libraries whose structs have all grown,
# under AddressSanitizer. PLUGINS is a folder that holds tenon-reference.so.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
release=$root/tests/abi/1.0
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$1/tenon-reference.so" "$work"
cd "$work"

"$root/tests/abi/grow.sh" grown "$root/abi" "$root/clients/models/include"
read -ra libraries < <(pkg-config --cflags --libs libpcre2-8 jansson libutf8proc)
compile=(cc -g1 -fsanitize=address -fPIC)
library=("${compile[@]}" -shared -fvisibility=hidden -D_GNU_SOURCE -DPACKAGE_VERSION='""' -Igrown -I"$root"
    "$root"/system/posix/{files,libraries,memory,paths,threads}.c)
"${library[@]}" "$root"/host/*.c -o host.so
"${library[@]}" -I"$root/clients/models" "$root"/clients/models/*/*.c "${libraries[@]}" -lm -o models.so
"${compile[@]}" -shared -I"$release" "$release/plugin.c" -o tenon-frozen.so
"$root/tests/abi/application.sh" >application.c
"${compile[@]}" -I"$release" application.c ./models.so ./host.so -o application
TENON_PLUGIN_PATH=$work XDG_CACHE_HOME=$work ./application "$release/model.gguf" out.gguf
echo 'the 1.0 program and plugin run on a host with longer structs'
