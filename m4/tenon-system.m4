# TENON_SYSTEM
# Sets $system to linux, windows, wasm or posix, and what follows from that.
AC_DEFUN([TENON_SYSTEM], [
  AS_CASE([$host_os], [*android*], [system=posix], [linux*], [system=linux], [mingw*], [system=windows],
    [emscripten], [system=wasm], [system=posix])
  AM_CONDITIONAL([LINUX], [test $system = linux])
  AM_CONDITIONAL([WINDOWS], [test $system = windows])
  AM_CONDITIONAL([WASM], [test $system = wasm])
  AS_IF([test $system = linux], [
    AC_DEFINE([HAVE_PROBE], [1], [Define if plugins are tried in another process.])
    AC_DEFINE([HAVE_EXEC], [1], [Define if there is a ggml adapter for tenon exec.])
    AC_DEFINE([HAVE_FETCH], [1], [Define if -hf runs tenon-fetch.])])
  AS_CASE([$host_os], [darwin*|emscripten|mingw*], [], [VERSION_SCRIPT=-Wl,--version-script=
    DROP_UNUSED=-Wl,--gc-sections])

  AS_IF([test $system = windows], [
    plugindir='${bindir}'
    CC="$CC -static-libgcc" # Libtool would drop it from LDFLAGS
    SYSTEM_CPPFLAGS='-I$(srcdir)/system/windows/include -include $(srcdir)/system/windows/posix.h'
    # GCC checks formats against msvcrt's printf, though MinGW's is used. It also spills AVX
    # registers as if the stack were aligned for them.
    SYSTEM_CFLAGS=-Wno-format
    AS_CASE([$host_cpu], [x86_64], [STACK_CFLAGS=-Wa,-muse-unaligned-vector-move])
    LIBRARY_RUNPATH= PROGRAM_RUNPATH=-Wl,--stack,8388608
  ], [test $system = wasm], [
    plugindir='${libdir}/tenon-1'
    SYSTEM_CFLAGS=-msimd128
    WASM_LDFLAGS='-sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=8MB -sDEFAULT_PTHREAD_STACK_SIZE=2MB'
    WASM_LDFLAGS="$WASM_LDFLAGS -Wno-pthreads-mem-growth"
  ], [
    plugindir='${libdir}/tenon-1'
    AC_SEARCH_LIBS([dlopen], [dl], [], [AC_MSG_ERROR([dlopen is required])])])
  AC_SUBST([plugindir])
  AC_SUBST([VERSION_SCRIPT])
  AC_SUBST([DROP_UNUSED])
  AC_SUBST([SYSTEM_CPPFLAGS])
  AC_SUBST([SYSTEM_CFLAGS])
  AC_SUBST([STACK_CFLAGS])
  AC_SUBST([WASM_LDFLAGS])
])

# TENON_ON_LINUX(CHECKS)
AC_DEFUN([TENON_ON_LINUX], [AS_IF([test $system = linux], [$1], [why_not="it needs Linux"])])

# TENON_WASM_DEFAULTS
# Comes before the compiler is sought. WebAssembly has static libraries alone.
AC_DEFUN([TENON_WASM_DEFAULTS], [
  AS_IF([test "$host_os" = emscripten], [
    enable_shared=no enable_static=yes ac_cv_exeext=.js
    OBJCOPY='$(srcdir)/system/wasm/objcopy.py'])
])
