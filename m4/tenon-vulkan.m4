# TENON_CHECK_VULKAN
# Sets $why_not unless the loader, its headers and a shader compiler are here.
AC_DEFUN([TENON_CHECK_VULKAN], [
  AC_ARG_VAR([GLSLC], [the GLSL compiler, for the vulkan plugin])
  AC_CHECK_PROG([GLSLC], [glslc], [glslc])
  PKG_CHECK_MODULES([VULKAN], [vulkan >= 1.3], [], [why_not="the Vulkan loader 1.3 or later not found"])
  AS_IF([test -n "$why_not"], [],
    [test -z "$GLSLC"], [why_not="glslc not found"],
    [TENON_TRY_GLSL([GL_EXT_buffer_reference])])
  AC_C_BIGENDIAN([why_not="the target is big-endian"], [:], [:], [:])
  test -n "$why_not" || builds_vulkan=yes
])

# TENON_TRY_GLSL(EXTENSION)
# Sets $why_not unless $GLSLC knows the extension.
AC_DEFUN([TENON_TRY_GLSL], [
  AC_MSG_CHECKING([whether $GLSLC knows $1])
  printf '%s\n' '@%:@version 460' '@%:@extension $1 : require' 'void main() {}' >conftest.comp
  AS_IF([$GLSLC --target-env=vulkan1.2 -o conftest.spv conftest.comp 2>&AS_MESSAGE_LOG_FD],
    [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no]); why_not="$GLSLC does not know $1"])
  rm -f conftest.comp conftest.spv
])

# TENON_VULKAN_PATH(TITLE, NAME, GLSL_EXTENSION, VULKAN_EXTENSION)
# Sets the conditional NAME, and HAVE_NAME to 0 or 1, for shaders that older tools cannot build.
AC_DEFUN([TENON_VULKAN_PATH], [
  has_path=0
  AS_IF([test "$builds_vulkan" = yes], [
    why_not=
    TENON_TRY_GLSL([$3])
    m4_ifnblank([$4], [
      saved_CPPFLAGS=$CPPFLAGS
      CPPFLAGS="$CPPFLAGS $VULKAN_CFLAGS"
      AC_CHECK_DECL([$4], [], [why_not="the Vulkan headers lack $4"], [@%:@include <vulkan/vulkan.h>])
      CPPFLAGS=$saved_CPPFLAGS])
    test -n "$why_not" || has_path=1
    TENON_SUMMARY([  with $1], [$why_not])])
  AC_DEFINE_UNQUOTED([HAVE_$2], [$has_path], [1 if the vulkan plugin has its shaders with $1.])
  AM_CONDITIONAL([$2], [test $has_path = 1])
])
