# TENON_PART(NAME, DESCRIPTION, CONDITIONAL, CHECKS, [TITLE])
# Adds --enable-NAME. CHECKS sets $why_not if the part cannot be built here.
AC_DEFUN([TENON_PART], [
  AC_ARG_ENABLE([$1], [AS_HELP_STRING([--enable-$1], [build $2 @<:@default: if possible@:>@])],
    [wanted=$enableval], [wanted=auto])
  why_not=
  AS_CASE([$wanted,$enable_all],
    [no,*], [why_not="disabled by --disable-$1"],
    [auto,no], [why_not="disabled by --disable-all"],
    [yes,*|auto,*], [$4],
    [AC_MSG_ERROR([--enable-$1 takes yes, no or auto, not '$wanted'])])
  AS_IF([test "$wanted" = yes && test -n "$why_not"],
    [AC_MSG_ERROR([$2 cannot be built: $why_not])])
  AM_CONDITIONAL([$3], [test -z "$why_not"])
  TENON_SUMMARY([m4_default([$5], [$1])], [$why_not])
])

# TENON_PLUGIN(NAME, CONDITIONAL, CHECKS)
AC_DEFUN([TENON_PLUGIN], [TENON_PART([$1], [the $1 plugin], [$2], [$3], [plugin $1])])

# TENON_SUMMARY(PART, WHY_NOT)
# Adds a line to the closing summary; an empty WHY_NOT means that the part is built.
AC_DEFUN([TENON_SUMMARY], [
  AS_IF([test -z "$2"], [verdict=yes], [verdict="no: $2"])
  tenon_summary="$tenon_summary
$(printf '  %-20s %s' "$1" "$verdict")"
])

# TENON_NEED_CFLAGS(FLAGS)
# Sets $why_not unless the C compiler accepts FLAGS.
AC_DEFUN([TENON_NEED_CFLAGS], [
  AC_MSG_CHECKING([whether $CC accepts $1])
  saved_CFLAGS=$CFLAGS
  CFLAGS="$CFLAGS $1"
  AC_COMPILE_IFELSE([AC_LANG_PROGRAM()], [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no]); why_not="$CC does not accept $1"])
  CFLAGS=$saved_CFLAGS
])

# TENON_IF_CFLAGS(VARIABLE, FLAGS)
# Substitutes FLAGS for VARIABLE if the C compiler knows them all, and otherwise nothing.
AC_DEFUN([TENON_IF_CFLAGS], [
  why_not=
  TENON_NEED_CFLAGS([-Werror $2])
  test -n "$why_not" || $1="$2"
  AC_SUBST([$1])
])

# TENON_CHECK_INLINING
# GCC's -Og resolves a call through a constant table too late to inline it, and then rejects an
# always_inline function. No predefined macro tells -Og from -O1.
AC_DEFUN([TENON_CHECK_INLINING], [
  AC_MSG_CHECKING([whether $CC can force inlining through a table])
  AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[
    static inline __attribute__((always_inline)) int one(void) { return 1; }
    static inline __attribute__((always_inline)) int call(int (*const *f)(void)) { return (*f)(); }
    static int (*const table[])(void) = {one};]], [[return call(table);]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_DEFINE([NO_FORCED_INLINING], [1], [Define if always_inline fails through a table.])])
])
