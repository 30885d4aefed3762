#!/bin/sh
# Runs the program in docs/api.md on the plugin in docs/plugins.md.
set -eu

examples=${top_builddir:?}/tests/host/examples
promised=$(sed -n '/^\$ cc example\.c/{n;p;}' "${top_srcdir:?}/docs/api.md")
got=$(TENON_PLUGIN_PATH=$examples/.libs TENON_BACKEND=adder TENON_STRICT=1 "$examples/api")
if [ "$got" != "$promised" ]; then
    echo "the example prints '$got', not '$promised'" >&2
    exit 1
fi
