# TENON_LET_TIERS_CHOOSE
# Automake puts CFLAGS last, where a user's -march or -flto would override a tier's own flags. This
# moves those into $TARGET_CFLAGS, which come first.
AC_DEFUN([TENON_LET_TIERS_CHOOSE], [
  other_flags=
  for flag in $CFLAGS; do
    AS_CASE([$flag], [-march=*|-mcpu=*|-flto|-flto=*], [TARGET_CFLAGS="$TARGET_CFLAGS $flag"],
      [other_flags="$other_flags $flag"])
  done
  test -z "$TARGET_CFLAGS" || CFLAGS=$other_flags
  AC_SUBST([TARGET_CFLAGS])
])

# TENON_CHECK_ARM
# Sets $why_not unless the target is little-endian AArch64 with Linux, and the compiler has each tier.
AC_DEFUN([TENON_CHECK_ARM], [
  AS_CASE([$host], [aarch64-*linux*], [
      # GCC's first scheduler hoists a tile's loads until the tile spills.
      TENON_NEED_CFLAGS([-Werror -fno-schedule-insns])
      test -n "$why_not" || NEON_CFLAGS=-fno-schedule-insns
      why_not=
      TENON_NEED_CFLAGS([-march=armv8.2-a+dotprod+i8mm+bf16+sve -msve-vector-bits=256])],
    [why_not="the target is $host_cpu, not AArch64 with Linux"])
  AC_SUBST([NEON_CFLAGS])
  AC_SUBST([DOTPROD_CFLAGS], ["$NEON_CFLAGS -march=armv8.2-a+dotprod"])
  AC_SUBST([I8MM_CFLAGS], ["$DOTPROD_CFLAGS+i8mm"])
  AC_SUBST([I8MM_BF16_CFLAGS], ["$I8MM_CFLAGS+bf16"])
  # GCC's link-time optimizer keeps one vector length for the whole plugin.
  AC_SUBST([SVE256_CFLAGS], ["$I8MM_CFLAGS+sve -msve-vector-bits=256 -fno-lto"])
  AC_SUBST([SVE512_CFLAGS], ["$NEON_CFLAGS -march=armv8.2-a+sve -msve-vector-bits=512 -fno-lto"])
])

# TENON_CHECK_RVV
# Follows the cpu-riscv plugin. Sets the conditional RVV, and HAVE_RVV to 0 or 1.
AC_DEFUN([TENON_CHECK_RVV], [
  AC_SUBST([RVV_CFLAGS], [-mrvv-vector-bits=zvl])
  has_rvv=0
  AS_IF([test -z "$why_not"], [
    AC_MSG_CHECKING([whether $CC has RVV vectors of a fixed length])
    saved_CFLAGS=$CFLAGS
    CFLAGS="$CFLAGS -march=rv64gcv_zvl1024b $RVV_CFLAGS"
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#include <riscv_vector.h>
        typedef float lanes __attribute__((vector_size(64)));
        vfloat32mf2_t root(lanes x) { return __builtin_elementwise_sqrt(x); }]])],
      [AC_MSG_RESULT([yes]); has_rvv=1], [AC_MSG_RESULT([no]); why_not="it needs Clang 19 or later"])
    CFLAGS=$saved_CFLAGS
    TENON_SUMMARY([  with RVV], [$why_not])])
  AC_DEFINE_UNQUOTED([HAVE_RVV], [$has_rvv], [1 if the cpu-riscv plugin has its vector tiers.])
  AM_CONDITIONAL([RVV], [test $has_rvv = 1])
])
