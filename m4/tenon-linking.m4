# TENON_RUN_PATHS
# Precedes LT_INIT. Under the prefix /usr nothing gets a run path, whatever the library folder's name.
# Elsewhere a relative one comes first, so that a staged or moved prefix runs on its own libraries.
# Libtool would put the absolute one before it, so it is told that none is needed.
AC_DEFUN([TENON_RUN_PATHS], [
  AS_CASE([$exec_prefix,$prefix],
    [NONE,NONE], [top=$ac_default_prefix], [NONE,*], [top=$prefix], [top=$exec_prefix])
  programs=$(prefix=$top exec_prefix=$top; eval echo "$bindir")
  libraries=$(prefix=$top exec_prefix=$top; eval echo "$libdir")
  AC_SUBST([cmake_libdir], [$libraries])
  AC_SUBST([cmake_includedir], [$(prefix=$(test "$prefix" = NONE && echo "$ac_default_prefix" || echo "$prefix"); eval echo "$includedir")])
  LT_SYS_LIBRARY_PATH=$libraries:$LT_SYS_LIBRARY_PATH
  AS_CASE([$top], [/usr|/|''], [], [
    LIBRARY_RUNPATH="-Wl,-rpath,'\$\$ORIGIN' -Wl,-rpath,'\$(libdir)'"
    AS_CASE([$libraries], ["${programs%/*}"/*],
      [PROGRAM_RUNPATH="-Wl,-rpath,'\$\$ORIGIN/..${libraries@%:@"${programs%/*}"}'"])
    PROGRAM_RUNPATH="$PROGRAM_RUNPATH -Wl,-rpath,'\$(libdir)'"])
  AC_SUBST([LIBRARY_RUNPATH])
  AC_SUBST([PROGRAM_RUNPATH])
])

# TENON_LINKAGE
# Follows LT_INIT. Sets the conditionals SHARED, STATIC and CAN_ARCHIVE; see static.mk.
AC_DEFUN([TENON_LINKAGE], [
  AC_CHECK_TOOL([OBJCOPY], [objcopy])
  why_not=
  test -n "$OBJCOPY" || why_not="objcopy not found"
  AS_CASE(["$CC $CFLAGS"], [*-flto*], [why_not="objcopy cannot hide symbols in the objects of -flto"])
  AS_CASE([$host_os], [darwin*|mingw*], [why_not="they need ELF"])
  AM_CONDITIONAL([CAN_ARCHIVE], [test -z "$why_not"])
  AS_IF([test "$enable_static" != yes], [why_not="they need --enable-static"],
    [test -n "$why_not"], [AC_MSG_ERROR([static libraries cannot be built: $why_not])])
  AM_CONDITIONAL([STATIC], [test -z "$why_not"])
  TENON_SUMMARY([static libraries], [$why_not])
  AM_CONDITIONAL([SHARED], [test "$enable_shared" = yes])
])

# TENON_IF_SHARED(CHECKS)
# For a plugin that has no static form.
AC_DEFUN([TENON_IF_SHARED], [
  AS_IF([test "$enable_shared" = yes], [$1], [why_not="it needs --enable-shared"])
])

# TENON_HIDE_BUILD_PATHS
# Keeps the source and build folders out of debugging information, so that the build is reproducible.
AC_DEFUN([TENON_HIDE_BUILD_PATHS], [
  AS_CASE([$CFLAGS], [*-prefix-map=*], [],
    [PATH_CFLAGS='-fdebug-prefix-map=$(srcdir)/= -fdebug-prefix-map=$(abs_builddir)=.'])
  AC_SUBST([PATH_CFLAGS])
])
