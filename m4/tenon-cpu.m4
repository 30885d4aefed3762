# TENON_LET_TIERS_CHOOSE
# Automake puts CFLAGS last, where a user's -march or -flto would override a tier's own flags. This
# moves those into $TARGET_CFLAGS, which come first.
AC_DEFUN([TENON_LET_TIERS_CHOOSE], [
  other_flags=
  for flag in $CFLAGS; do
    AS_CASE([$flag], [-march=*|-mcpu=*|-mfpu=*|-flto|-flto=*], [TARGET_CFLAGS="$TARGET_CFLAGS $flag"],
      [other_flags="$other_flags $flag"])
  done
  test -z "$TARGET_CFLAGS" || CFLAGS=$other_flags
  AC_SUBST([TARGET_CFLAGS])
])

# TENON_CPU_PLUGIN(FAMILY, HOSTS, TITLE, [FLAGS])
# The plugin cpu-FAMILY, for a host that matches the pattern HOSTS and a compiler that takes FLAGS.
# If it is built, sets $cpu_plugin; if not, $why_not.
AC_DEFUN([TENON_CPU_PLUGIN], [
  TENON_PLUGIN([cpu-$1], [BUILD_CPU_]m4_toupper([$1]), [
    AS_CASE([$host], [$2], [m4_ifval([$4], [TENON_NEED_CFLAGS([$4])])],
      [why_not="the target is $host_cpu, not $3"])])
  test -n "$why_not" || cpu_plugin=$1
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
