# TENON_CHECK_HIP
# Sets $why_not unless HIP's header is here, and a Clang that compiles for at least one wanted target.
AC_DEFUN([TENON_CHECK_HIP], [
  AC_ARG_VAR([HIP_CLANG], [a Clang 19 or later with ROCm's device libraries, for the hip plugin])
  AC_ARG_VAR([HIP_CLANGFLAGS], [more flags for it, such as --rocm-device-lib-path])
  AC_ARG_VAR([HIP_CFLAGS], [where hip/hip_runtime_api.h is, if not in /usr/include or ROCm's folder])
  AC_ARG_WITH([hip-targets],
    [AS_HELP_STRING([--with-hip-targets=LIST],
      [AMD architectures to compile for @<:@default: gfx90a,gfx942,gfx1030,gfx1100,gfx1101,gfx1151,gfx1201@:>@])],
    [], [with_hip_targets=gfx90a,gfx942,gfx1030,gfx1100,gfx1101,gfx1151,gfx1201])
  rocm=${ROCM_PATH:-/opt/rocm}
  AS_IF([test -z "$HIP_CLANG"],
    [AC_PATH_PROGS([HIP_CLANG], [amdclang clang-22 clang-21 clang-20 clang-19 clang], [], [$PATH:$rocm/bin])])
  AS_IF([test -z "$HIP_CLANG"], [why_not="clang not found"], [TENON_HIP_HEADER])
  AS_IF([test -z "$why_not"], [TENON_HIP_TARGETS])
  AC_C_BIGENDIAN([why_not="the target is big-endian"], [:], [:], [:])
])

AC_DEFUN([TENON_HIP_HEADER], [
  HIP_CFLAGS="-D__HIP_PLATFORM_AMD__ ${HIP_CFLAGS:--isystem $rocm/include}"
  saved_CPPFLAGS=$CPPFLAGS
  CPPFLAGS="$CPPFLAGS $HIP_CFLAGS"
  AC_MSG_CHECKING([for the header of HIP 5.2 or later])
  AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <hip/hip_runtime_api.h>
      _Static_assert(HIP_VERSION >= 50200000 && sizeof(void *) == 8, "");]])],
    [AC_MSG_RESULT([yes]); AC_COMPUTE_INT([HIP_MAJOR], [HIP_VERSION_MAJOR], [@%:@include <hip/hip_version.h>])],
    [AC_MSG_RESULT([no]); why_not="it needs the header of HIP 5.2 or later, and a 64-bit target"])
  AC_SUBST([HIP_MAJOR])
  CPPFLAGS=$saved_CPPFLAGS
])

# Sets $HIP_ARCHITECTURES for the wanted targets that $HIP_CLANG has.
AC_DEFUN([TENON_HIP_TARGETS], [
  AC_SUBST([HIP_COMPILE], ["$HIP_CLANG -x hip -std=c++17 -O3 -fno-strict-aliasing --cuda-device-only -nogpuinc \
-mcode-object-version=5 -fuse-cuid=none -DFOR_HIP -I$srcdir/plugins/hip/kernels $HIP_CLANGFLAGS -c"])
  echo '#include "hip/kernels/amd.cuh"
    using Pointer = float *;
    ENTRY(kernel, Pointer, 64, 1) { *p = tanhf(*p); }' >conftest.cu
  HIP_ARCHITECTURES= HIP_TARGETS= HIP_NUMBERS=
  for target in $(echo "$with_hip_targets" | tr ', ' '\n\n' | sort -u); do
    AS_CASE([$target], [gfx90@<:@68a@:>@|gfx942|gfx950|gfx103?|gfx11??|gfx120?], [],
      [AC_MSG_ERROR([the hip plugin is for gfx906, 908, 90a, 942, 950, 103x, 11xx and 120x, not '$target'])])
    AC_MSG_CHECKING([whether $HIP_CLANG compiles a kernel for $target])
    AS_IF([$HIP_COMPILE -I$srcdir/plugins --offload-arch=$target -o conftest.hipfb conftest.cu 2>&AS_MESSAGE_LOG_FD], [
        AS_IF([test "$(head -c 24 conftest.hipfb | tr -d '\0')" != __CLANG_OFFLOAD_BUNDLE__],
          [AC_MSG_ERROR([the hip plugin needs plain offload bundles: remove the flag that compresses or unbundles them])])
        AC_MSG_RESULT([yes])
        HIP_ARCHITECTURES="$HIP_ARCHITECTURES --offload-arch=$target"
        HIP_TARGETS=${HIP_TARGETS:+$HIP_TARGETS, }$target
        HIP_NUMBERS=${HIP_NUMBERS:+$HIP_NUMBERS,}0x${target@%:@gfx}],
      [AC_MSG_RESULT([no]); AC_MSG_WARN([leaving out $target; config.log says why])])
  done
  rm -f conftest.cu conftest.hipfb
  test -n "$HIP_TARGETS" || why_not="$HIP_CLANG compiles for none of $with_hip_targets; config.log says why"
  AC_SUBST([HIP_ARCHITECTURES])
  AC_SUBST([HIP_NUMBERS])
  AC_SUBST([FIRST_HIP_NUMBER], [${HIP_NUMBERS%%,*}])
  AC_SUBST([LAST_HIP_NUMBER], [${HIP_NUMBERS@%:@@%:@*,}])
  AC_SUBST([HIP_TARGETS])
])
