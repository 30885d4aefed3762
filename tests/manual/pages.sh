#!/bin/sh
# Fails if a manual page differs from --help. With --update, rewrites the part that comes from there.
# The pages are committed, since a cross build cannot run the programs.
set -eu
: "${srcdir:?}"
export LC_ALL=C
mode=${1:-}

describe() {
    "$@" --help | awk -f "$srcdir/tests/manual/help.awk"
}

describe_commands() {
    for command in $(./tenon --help | awk '/^  [a-z]/ { print $1 }'); do
        echo ".SS $command"
        describe ./tenon "$command"
    done
}

describe_check_options() {
    describe ./tenon-check | sed -n '/^\.TP/,$p'
}

# refresh PAGE COMMAND...
refresh() {
    page=$srcdir/$1
    shift
    fresh=$(sed '/^\.\\" From --help/q' "$page" && "$@" && sed -n '/^\.\\" End of --help/,$p' "$page")
    if [ "$mode" = --update ]; then
        printf '%s\n' "$fresh" >"$page"
    elif ! printf '%s\n' "$fresh" | diff -u "$page" -; then
        echo "$page is stale: run 'make manual-pages'"
        exit 1
    fi
}

refresh clients/cli/tenon.1 describe_commands
refresh clients/check/tenon-check.1 describe_check_options

for variable in $(./tenon --help | grep -o 'TENON_[A-Z_]*'); do
    grep -qx ".B $variable" "$srcdir/clients/cli/tenon.1" || { echo "tenon.1 lacks $variable" && exit 1; }
done
