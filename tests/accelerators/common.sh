# shellcheck shell=sh
# Enters an empty folder with a plugin folder and a cache of its own.
set -eux
: "${top_builddir:?}" "${top_srcdir:?}"
built=$top_builddir/tests/accelerators/.libs
model=$top_srcdir/tests/abi/1.0/model.gguf
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir plugins
export TENON_PLUGIN_PATH="$work/plugins" XDG_CACHE_HOME="$work/cache"

tenon() {
    "$top_builddir/tenon" "$@"
}

install_plugin() {
    cp "$built/tenon-$1.so" plugins
}

# lacks PATTERN FILE
lacks() {
    ! grep "$@" || exit 1
}

# The model has learned one sentence.
speaks() {
    tenon run -m "$model" --raw --temp 0 -n 40 -p 'A tenon is' >out 2>err
    grep ' the tongue that fits a mortise.' out
}
