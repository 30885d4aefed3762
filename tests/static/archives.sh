#!/bin/sh
# A static library defines its API and no other global name.
set -eu

# defines ARCHIVE NAMES
defines() {
    [ -f "static/$1" ] || return 0
    # AddressSanitizer's names start with two underscores, which no application may use.
    got=$(nm --defined-only --extern-only "static/$1" | awk 'NF == 3 && $3 !~ /^__/ { print $3 }' | sort)
    [ "$got" = "$2" ] || { printf '%s defines:\n%s\n' "$1" "$got" && exit 1; }
}

listed_in() {
    grep -o 'tenon_[a-z0-9_]*' "${srcdir:?}/$1" | sort
}

[ -f static/libtenon.a ]
defines libtenon.a "$(listed_in host/libtenon.map)"
defines libtenon-models.a "$(listed_in clients/models/libtenon-models.map)"
defines libtenon-cpu.a tenon_cpu_entry
defines libtenon-reference.a tenon_reference_entry
