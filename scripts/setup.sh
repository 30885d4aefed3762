# shellcheck shell=sh
# Sourced by the scripts that set up a machine and build Tenon, after they set $root to the top of
# the source tree.
#
#   install_needs [NEED...]           what a build needs, plus any extra needs from the table below
#   build_tenon [FOLDER [ARGUMENT...]]  configures FOLDER (default $root/build) with the arguments
#                                     and builds it, each only as far as it is out of date

: "${root:?set root to the top of the source tree}"

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

fail() {
    say "$@"
    exit 1
}

has_program() {
    command -v "$1" >/dev/null 2>&1
}

# A need, and its packages for apt, dnf and pacman. A need that is not listed is a program with a
# package of its own name.
package_table='
cc            gcc,libc6-dev  gcc                 gcc
pkg-config    pkgconf        pkgconf-pkg-config  pkgconf
libpcre2-8    libpcre2-dev   pcre2-devel         pcre2
jansson       libjansson-dev jansson-devel       jansson
libutf8proc   libutf8proc-dev utf8proc-devel     libutf8proc
libcurl       libcurl4-openssl-dev libcurl-devel curl
libcrypto     libssl-dev     openssl-devel       openssl
libedit       libedit-dev    libedit-devel       libedit
check         check          check-devel         check
curl          curl,ca-certificates curl          curl
clang-format  clang-format   clang-tools-extra   clang
clang-tidy    clang-tidy     clang-tools-extra   clang
flock         util-linux     util-linux          util-linux
qemu-x86_64   qemu-user      qemu-user           qemu-user
vulkan        libvulkan-dev  vulkan-loader-devel vulkan-headers,vulkan-icd-loader
glslc         glslc          glslc               shaderc
lavapipe      mesa-vulkan-drivers mesa-vulkan-drivers vulkan-swrast
cmake         cmake          cmake               cmake
openblas      libopenblas-dev openblas-devel     openblas
shellcheck    shellcheck     ShellCheck          shellcheck
mypy          mypy           python3-mypy        mypy
python3       python3        python3             python
c++           g++            gcc-c++             gcc
abidiff       abigail-tools  libabigail          libabigail
libfuzzer     libclang-rt-dev compiler-rt        compiler-rt
llvm-symbolizer llvm         llvm                llvm
'
# For .ci/cross and .ci/windows, which need Debian.
package_table=$package_table'
ld.lld-19 lld-19
llvm-mca-19 llvm-19
aarch64-linux-gnu-gcc gcc-aarch64-linux-gnu,libc6-dev-arm64-cross
arm-linux-gnueabihf-gcc gcc-arm-linux-gnueabihf,libc6-dev-armhf-cross
powerpc64le-linux-gnu-gcc gcc-powerpc64le-linux-gnu,libc6-dev-ppc64el-cross
riscv64-linux-gnu-gcc gcc-riscv64-linux-gnu,libc6-dev-riscv64-cross
s390x-linux-gnu-gcc gcc-s390x-linux-gnu,libc6-dev-s390x-cross
i686-linux-gnu-gcc gcc-i686-linux-gnu,libc6-dev-i386-cross
x86_64-w64-mingw32-gcc-posix gcc-mingw-w64-x86-64-posix
wine wine,wine64
'
# For .ci/release, which does too.
package_table=$package_table'
dh debhelper
dpkg-buildpackage dpkg-dev,build-essential
man man-db,groff-base
musl-gcc musl-tools
'

# $CC and $PKG_CONFIG may hold arguments, as they may for configure.
# shellcheck disable=SC2086
is_met() {
    case $1 in
    cc) echo '#include <stdio.h>' | ${CC:-cc} -E - >/dev/null 2>&1 ;;
    libtool) has_program libtoolize ;;
    pkg-config) ${PKG_CONFIG:-pkg-config} --version >/dev/null 2>&1 ;;
    libpcre2-8 | jansson | libutf8proc | libcurl | libcrypto | libedit | check | vulkan | openblas) ${PKG_CONFIG:-pkg-config} --exists "$1" 2>/dev/null ;;
    *-linux-*-gcc) echo '#include <stdio.h>' | "$1" -E - >/dev/null 2>&1 && [ -d "/usr/${1%-gcc}/include" ] ;;
    libfuzzer)
        echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' |
            clang -fsanitize=fuzzer,address -x c -o /dev/null - 2>/dev/null
        ;;
    time) [ -x /usr/bin/time ] ;;
    wasi-libc) [ -d /usr/include/wasm32-wasi ] ;;
    lavapipe) ls /usr/share/vulkan/icd.d/lvp_icd*.json >/dev/null 2>&1 ;;
    *) has_program "$1" ;;
    esac
}

# packages_for MANAGER NEED
packages_for() {
    printf '%s' "$package_table" | while read -r listed apt dnf pacman; do
        if [ "$listed" = "$2" ]; then
            case $1 in
            apt-get) echo "$apt" ;;
            dnf) echo "$dnf" ;;
            pacman) echo "$pacman" ;;
            esac
        fi
    done | tr , ' ' | grep . || echo "$2"
}

# Sets $missing to the needs that are not met, each after a space.
find_missing() {
    missing=
    for need in cc make autoconf automake libtool pkg-config libpcre2-8 jansson libutf8proc \
        libcurl libcrypto libedit "$@"; do
        is_met "$need" || missing="$missing $need"
    done
}

install_needs() {
    find_missing "$@"
    [ -n "$missing" ] || return 0
    for manager in apt-get dnf pacman ''; do
        has_program "$manager" && break
    done
    [ -n "$manager" ] || fail "install these, with their headers, and run this again:$missing"
    packages=
    for need in $missing; do
        packages="$packages $(packages_for "$manager" "$need")"
    done

    sudo='sudo '
    [ "$(id -u)" -ne 0 ] || sudo=
    advice='packages are missing; install them and run this again:'
    case $manager in
    dnf) fail "$advice ${sudo}dnf install$packages" ;;
    pacman) fail "$advice ${sudo}pacman -S --needed$packages" ;;
    esac
    [ -z "$sudo" ] || fail "$advice sudo apt install$packages"

    say "running as root, so installing the missing packages:$packages"
    apt-get -qq update >&2 || say 'apt-get update failed; trying the package lists at hand'
    # shellcheck disable=SC2086 # a list of words
    DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends $packages >&2 </dev/null ||
        fail "apt-get could not install:$packages"
    find_missing "$@"
    [ -z "$missing" ] || fail "still missing after the installation:$missing"
}

# quietly LOG COMMAND...: keeps the command's output in LOG, and shows its end after a failure.
quietly() {
    log=$1
    shift
    "$@" >"$log" 2>&1 && return
    tail -n 20 "$log" >&2
    fail "${1##*/} failed; its output is in $log"
}

# Runs in a subshell, so the caller's folder and variables stay as they are.
build_tenon() (
    folder=${1:-$root/build}
    [ $# -eq 0 ] || shift
    source=$(cd "$root" && pwd) || exit
    mkdir -p "$folder" && cd "$folder" || exit
    case $source$PWD in
    *[[:space:]]*) fail "Libtool cannot build in a path that holds a space: $source, $PWD" ;;
    esac
    if [ ! -f "$source/configure" ] || [ ! -f "$source/Makefile.in" ]; then
        say 'generating configure'
        quietly "$PWD/autoreconf.out" autoreconf -i "$source"
    fi
    # These are optional, so a folder that was configured before one came must be configured again.
    recipe="$* with $(for need in check vulkan glslc nvcc; do ! is_met $need || printf '%s ' $need; done)"
    if [ ! -f Makefile ] || [ "$(cat configured-as 2>/dev/null)" != "$recipe" ]; then
        say "configuring in $PWD"
        if [ -f Makefile ] && [ $# -eq 0 ]; then # keep the options that it was given before
            quietly "$PWD/configure.out" ./config.status --recheck
        else
            [ ! -f Makefile ] || quietly "$PWD/make.out" make clean
            quietly "$PWD/configure.out" "$source/configure" "$@"
        fi
        sed -n '/will build:$/,$p' configure.out >&2
        printf '%s\n' "$recipe" >configured-as
    fi
    say "building in $PWD"
    make -s -j"${JOBS:-$(nproc)}" V=0 >make.out || fail 'the build failed'
)
