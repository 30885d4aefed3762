AC_PREREQ([2.69])
AC_INIT([Tenon], [1.1.0], [], [tenon])
AC_CONFIG_SRCDIR([abi/tenon/tenon.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

TENON_WASM_DEFAULTS
AC_PROG_CC
AM_PROG_AR
TENON_RUN_PATHS
LT_INIT([dlopen win32-dll disable-static pic-only])
AC_SUBST([objdir])
TENON_LINKAGE
TENON_HIDE_BUILD_PATHS
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

# In strict C, GCC for s390x computes floats as doubles, and so would quantize to other bytes.
AS_CASE([$host_cpu], [s390*], [TENON_IF_CFLAGS([FLOAT_CFLAGS], [-fexcess-precision=fast])])

TENON_SYSTEM

AC_ARG_ENABLE([all],
  [AS_HELP_STRING([--disable-all], [build only the parts that have an --enable option of their own])])

TENON_PART([host], [libtenon, tenon-check and the ggml adapter], [BUILD_HOST], [:])
test -n "$why_not" || has_host=yes

TENON_PART([models], [libtenon-models and the tenon command], [BUILD_MODELS], [
  AS_IF([test "$has_host" != yes], [why_not="it needs --enable-host"], [
    PKG_CHECK_MODULES([PCRE2], [libpcre2-8 >= 10.34])
    PKG_CHECK_MODULES([UTF8PROC], [libutf8proc >= 2.5])
    PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11])])])
test "$enable_shared" = no && test "$system" != wasm || has_programs=yes
AM_CONDITIONAL([BUILD_PROGRAMS], [test "$has_programs" = yes])
test -n "$why_not" || has_command=$has_programs
AM_CONDITIONAL([BUILD_COMMAND], [test "$has_command" = yes])

AC_ARG_ENABLE([downloads],
  [AS_HELP_STRING([--disable-downloads], [leave out tenon-fetch, libcurl and libcrypto])])
test "$system" = linux || enable_downloads=no
AS_IF([test "$has_command" = yes && test "$enable_downloads" != no], [
  PKG_CHECK_MODULES([DOWNLOADS], [libcurl >= 7.85 libcrypto])])
AM_CONDITIONAL([BUILD_DOWNLOADS], [test "$enable_downloads" != no])

AC_ARG_ENABLE([line-editing],
  [AS_HELP_STRING([--disable-line-editing], [leave out the chat's line editing, and libedit])])
AS_CASE([$system], [windows|wasm], [enable_line_editing=no]) # the console edits lines
AS_IF([test "$has_command" = yes && test "$enable_line_editing" != no], [
  PKG_CHECK_MODULES([EDITLINE], [libedit])
  AC_DEFINE([HAVE_LINE_EDITING], [1], [Define if the chat edits lines with libedit.])])

AC_ARG_WITH([adapterdir],
  [AS_HELP_STRING([--with-adapterdir=DIR], [where the ggml adapter goes @<:@LIBDIR@:>@])],
  [], [with_adapterdir='${libdir}'])
AC_SUBST([adapterdir], [$with_adapterdir])

TENON_PLUGIN([reference], [BUILD_REFERENCE], [:])

cpu_plugin=
TENON_CHECK_INLINING
AC_SUBST([AVX2_CFLAGS], ['-mavx2 -mfma -mf16c'])
AC_SUBST([AVX512_BW_CFLAGS], ['-mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mf16c'])
AC_SUBST([AVX512_CFLAGS], ["$AVX512_BW_CFLAGS -mavx512vnni"])
AC_SUBST([AVX512_VBMI_CFLAGS], ["$AVX512_CFLAGS -mavx512vbmi -mgfni"])
AC_SUBST([AVX_VNNI_CFLAGS], ["$AVX2_CFLAGS -mavxvnni"])
AC_SUBST([AVX512_BF16_CFLAGS], ["$AVX512_CFLAGS -mavx512bf16"])
TENON_PLUGIN([cpu-x86], [BUILD_CPU_X86], [
  AS_CASE([$host_cpu],
    [x86_64|amd64], [TENON_NEED_CFLAGS([$AVX512_BF16_CFLAGS -mavxvnni $STACK_CFLAGS])],
    [why_not="the target is $host_cpu, not x86-64"])])
test -n "$why_not" || cpu_plugin=x86

AS_CASE([$host_cpu], [x86_64|amd64], [], [
  TENON_LET_TIERS_CHOOSE
  # GCC's first scheduler hoists a tile's loads until the tile spills.
  TENON_IF_CFLAGS([SCHEDULING_CFLAGS], [-fno-schedule-insns])])

TENON_CPU_PLUGIN([arm], [aarch64-*linux*], [AArch64 with Linux],
  [-march=armv8.2-a+dotprod+i8mm+bf16+sve -msve-vector-bits=256])
TENON_CPU_PLUGIN([riscv], [riscv64-*linux*], [RISC-V with Linux])
TENON_CHECK_RVV
TENON_CPU_PLUGIN([power], [powerpc64le-*linux*], [little-endian POWER with Linux], [-mcpu=power10])
TENON_CPU_PLUGIN([s390x], [s390x-*linux*], [IBM Z with Linux], [-mzvector -march=z15])
TENON_CPU_PLUGIN([loongarch], [loongarch64-*linux*], [LoongArch with Linux], [-mlasx])
TENON_CPU_PLUGIN([arm32], [arm-*linux*eabihf|armv?l-*linux*eabihf|armv7*-*linux*eabihf], [hard-float Arm with Linux],
  [-march=armv7-a -mfpu=neon-vfpv4])
AS_IF([test -z "$why_not"], [TENON_IF_CFLAGS([NEON32_CFLAGS], [-mfp16-format=ieee])])
TENON_CPU_PLUGIN([wasm], [wasm32-*emscripten], [WebAssembly])
AC_ARG_ENABLE([relaxed-simd],
  [AS_HELP_STRING([--disable-relaxed-simd], [leave out the tier that older WebAssembly engines refuse])])
AM_CONDITIONAL([RELAXED_SIMD], [test -z "$why_not" && test "$enable_relaxed_simd" != no])
AM_COND_IF([RELAXED_SIMD], [AC_DEFINE([HAVE_RELAXED_SIMD], [1], [Define if cpu-wasm has its second tier.])])
AM_CONDITIONAL([HAS_OWN_CPU_PLUGIN], [test -n "$cpu_plugin"])

TENON_PLUGIN([cpu-generic], [BUILD_CPU_GENERIC], [
  AS_IF([test -n "$cpu_plugin" && test "$wanted" = auto],
    [why_not="the processor has a plugin of its own"])])
test -n "$why_not" || cpu_plugin=${cpu_plugin:-generic}
AM_CONDITIONAL([BUILD_CPU], [test -n "$cpu_plugin"])
AC_SUBST([cpu_plugin_parts],
  ["\$(plugins_tenon_cpu_${cpu_plugin}_la_OBJECTS) \$(plugins_tenon_cpu_${cpu_plugin}_la_DEPENDENCIES)"])

TENON_PLUGIN([vulkan], [BUILD_VULKAN], [TENON_ON_LINUX([TENON_IF_SHARED([TENON_CHECK_VULKAN])])])
TENON_VULKAN_PATH([integer dot], [GLSL_INTEGER_DOT], [GL_EXT_integer_dot_product], [])
TENON_VULKAN_PATH([matrices], [GLSL_COOPERATIVE_MATRIX], [GL_KHR_cooperative_matrix],
  [VK_KHR_cooperative_matrix])

TENON_PLUGIN([cuda], [BUILD_CUDA], [TENON_ON_LINUX([TENON_IF_SHARED([TENON_CHECK_CUDA])])])
test -z "$why_not" && test "$host_cpu" = x86_64 && has_stand_in=yes
AM_CONDITIONAL([BUILD_STAND_IN], [test "$has_stand_in" = yes])
AM_CONDITIONAL([BUILD_MMA], [test -n "$MMA_GENCODE"])
AM_CONDITIONAL([BUILD_SQUARES], [test -n "$SQUARE_GENCODE"])
AM_CONDITIONAL([BUILD_WGMMA], [test "$has_wgmma" = yes])

# Only on request, since it has never run on a card, and would take one from Vulkan.
TENON_PLUGIN([hip], [BUILD_HIP], [AS_IF([test "$wanted" = yes],
  [TENON_ON_LINUX([TENON_IF_SHARED([TENON_CHECK_HIP])])], [why_not="it needs --enable-hip"])])
AM_CONDITIONAL([BUILD_HIP_STAND_IN], [test -z "$why_not" && test "$has_stand_in" = yes])

# Only on request, since loading a BLAS costs every program its threads and buffers.
TENON_PLUGIN([blas], [BUILD_BLAS], [AS_IF([test "$wanted" = yes],
  [TENON_IF_SHARED([PKG_CHECK_MODULES([BLAS], [openblas], [], [PKG_CHECK_MODULES([BLAS], [blas])])])],
  [why_not="it needs --enable-blas"])])

AS_IF([test "$has_command" != yes], [why_not="they need the tenon command"],
  [test "$enable_shared" != yes], [why_not="they need --enable-shared"],
  [PKG_CHECK_MODULES([CHECK], [check >= 0.13], [why_not=], [why_not="Check 0.13 or later not found"])])
AM_CONDITIONAL([HAVE_CHECK], [test -z "$why_not"])
TENON_SUMMARY([tests], [$why_not])

AC_CONFIG_FILES([Makefile host/tenon.pc host/TenonConfig.cmake host/TenonConfigVersion.cmake
  clients/models/tenon-models.pc])
AC_OUTPUT

AS_ECHO(["
Tenon $PACKAGE_VERSION will build:$tenon_summary
"])
