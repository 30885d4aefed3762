# shellcheck shell=bash disable=SC2154 # the caller sets the variables
# Sourced by .ci/cross, .ci/windows and .ci/wasm, to get what they need from Debian and not install it: the targets' libraries,
# and from Debian 13 a qemu and a C library for LoongArch.

mirror=${DEBIAN_MIRROR:-http://deb.debian.org/debian}

this_release() {
    echo "$mirror $(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release) main"
}

# use_sources LINE...: gives private_apt these sources, whose lists are its own.
use_sources() {
    mkdir -p "$shared/apt/lists/partial"
    printf '%s\n' "$@" >"$shared/apt/sources.list"
    private_apt update --error-on=any
}

# So that dpkg needs no foreign architecture.
private_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$shared/apt/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State="$shared/apt" -o Dir::State::Status=/dev/null -o Dir::Cache="$shared/apt" \
        -o APT::Architectures="$ports" -o Acquire::Languages=none \
        -o Acquire::IndexTargets::deb::DEP-11::DefaultEnabled=false \
        -o APT::Sandbox::User="$(id -un)" "$@"
}

# fill FOLDER COMMAND...: runs the command in it. The folder appears only if that succeeds.
fill() {
    rm -rf "$1.partial"
    mkdir "$1.partial"
    cd "$1.partial" || return
    "${@:2}"
    cd "$root" || return
    mv "$1.partial" "$1"
}

unpack() {
    local package
    private_apt download "$@"
    for package in *.deb; do dpkg-deb -x "$package" .; done
    rm ./*.deb
}

# Its qemu is linked statically.
fetch_newer_tools() {
    [ ! -d "$newer" ] || return 0
    say 'fetching qemu, and the C library of LoongArch'
    local ports
    ports=$(dpkg --print-architecture)
    use_sources "deb $mirror trixie main"
    fill "$newer" unpack qemu-user {libc6,libc6-dev,libgcc-14-dev,libgcc-s1,linux-libc-dev}-loong64-cross
}

unpack_libraries() {
    unpack {libpcre2-{8-0,dev},libjansson{4,-dev},libutf8proc{2,-dev},check,libsubunit-dev}:"$debian"
    rm "$libdir/libsubunit.so" # leaves the static one
}

# Fills each missing sysroot with PCRE2, Jansson, utf8proc and Check; or, where Debian 12 has no
# port, with the sources of the first three.
fetch_libraries() {
    local missing=() ports='' name
    for name; do
        select_architecture "$name"
        [ ! -d "$sysroot" ] || continue
        missing+=("$name")
        ! has_port || ports+=${ports:+,}$debian
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    say "fetching libraries for ${missing[*]}"
    use_sources "deb-src $(this_release)" "${ports:+deb [arch=$ports] $(this_release)}"
    for name in "${missing[@]}"; do
        select_architecture "$name"
        if has_port; then
            fill "$sysroot" unpack_libraries
        else
            fill "$sysroot" private_apt source --download-only pcre2 jansson utf8proc >/dev/null
        fi
    done
}

# build_library SOURCE [FLAGS [OPTION...]]: builds it into the sysroot, unoptimised since no test waits on it.
build_library() (
    cd "$sysroot" || exit
    [ ! -f "$1.built" ] || exit 0
    mkdir -p "$1"
    tar -xf "$1"_*.orig.tar.?z --strip-components=1 -C "$1"
    cd "$1" || exit
    if [ -f configure.ac ]; then
        [ -f configure ] || autoreconf -i
        ./configure -q --host="$triplet" --prefix=/usr --libdir="/$libdir" --disable-shared \
            --disable-dependency-tracking --with-pic CC="$compiler" LDFLAGS="$linking" CFLAGS="-O0 -w ${2:-}" "${@:3}"
        make -s install DESTDIR="$sysroot" MAKEINFO=true
        rm "$sysroot/$libdir"/*.la
    else
        make -s install DESTDIR="$sysroot" CC="$compiler" CFLAGS="-O0 -w ${2:-}" LDFLAGS="$linking" \
            prefix=/usr libdir="/$libdir"
        rm "$sysroot/$libdir/lib$1".so*
    fi
    touch "../$1.built"
)
