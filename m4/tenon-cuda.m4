# TENON_CHECK_CUDA
# Sets $why_not unless nvcc 12 or later, cuda.h and at least one wanted target are here.
AC_DEFUN([TENON_CHECK_CUDA], [
  AC_ARG_VAR([NVCC], [the CUDA compiler, for the cuda plugin])
  AC_ARG_VAR([NVCCFLAGS], [more flags for it, such as -ccbin or -lineinfo])
  AC_ARG_VAR([CUDA_CFLAGS], [where cuda.h is, if not beside that compiler])
  AC_ARG_WITH([cuda-targets],
    [AS_HELP_STRING([--with-cuda-targets=LIST],
      [compute capabilities to compile for; the last also gets PTX @<:@default: 70,75,80,90,100,120, and 87 on Arm@:>@])],
    [], [with_cuda_targets=70,75,80,90,100,120
      test "$host_cpu" != aarch64 || with_cuda_targets=87,$with_cuda_targets])
  AC_PATH_PROG([NVCC], [nvcc], [], [$PATH:/usr/local/cuda/bin])
  AS_IF([test -z "$NVCC"], [why_not="nvcc not found"], [TENON_CUDA_HEADER])
  AS_IF([test -z "$why_not"], [TENON_CUDA_TARGETS])
  AS_IF([test -z "$why_not"], [
    AC_MSG_CHECKING([whether $NVCC compiles a kernel])
    echo '__global__ void kernel() {}' >conftest.cu
    AS_IF([$NVCC -std=c++17 -fatbin -Wno-deprecated-gpu-targets $SQUARE_GENCODE $MMA_GENCODE $NVCCFLAGS -o conftest.fatbin conftest.cu 2>&AS_MESSAGE_LOG_FD],
      [AC_MSG_RESULT([yes])],
      [AC_MSG_RESULT([no]); why_not="$NVCC cannot compile a kernel; config.log says why"])
    rm -f conftest.cu conftest.fatbin])
  AC_C_BIGENDIAN([why_not="the target is big-endian"], [:], [:], [:])
])

# nvcc says where its own headers are. A distribution's are in /usr/include, and it says nothing.
AC_DEFUN([TENON_CUDA_HEADER], [
  AS_IF([test -z "$CUDA_CFLAGS"], [
    CUDA_CFLAGS=$($NVCC --dryrun -E conftest.cu 2>&1 |
      sed -n 's/^@%:@. INCLUDES="-I\(@<:@^"@:>@*\)".*/-isystem \1/p')])
  saved_CPPFLAGS=$CPPFLAGS
  CPPFLAGS="$CPPFLAGS $CUDA_CFLAGS"
  AC_MSG_CHECKING([for cuda.h of CUDA 12 or later])
  AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <cuda.h>
      _Static_assert(CUDA_VERSION >= 12000 && sizeof(void *) == 8, "");]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no]); why_not="it needs cuda.h of CUDA 12 or later, and a 64-bit target"])
  CPPFLAGS=$saved_CPPFLAGS
])

# TENON_ADD_GENCODE(TARGET, sm or compute)
AC_DEFUN([TENON_ADD_GENCODE], [
  gencode=-gencode=arch=compute_$1,code=$2_$1
  AS_IF([test $1 -lt 75], [SQUARE_GENCODE="$SQUARE_GENCODE $gencode"], [MMA_GENCODE="$MMA_GENCODE $gencode"])
])

# Sets $SQUARE_GENCODE for Volta and $MMA_GENCODE for later cards, of the wanted targets that $NVCC has.
AC_DEFUN([TENON_CUDA_TARGETS], [
  known=$($NVCC --list-gpu-code 2>&AS_MESSAGE_LOG_FD)
  SQUARE_GENCODE= MMA_GENCODE= cuda_targets= newest= OLDEST_CUDA_TARGET=
  for target in $(echo "$with_cuda_targets" | tr ', ' '\n\n' | sed 's/^sm_//; s/^90a$/90/' | sort -nu); do
    AS_CASE([$target],
      [*@<:@!0-9@:>@*], [AC_MSG_ERROR([--with-cuda-targets takes numbers such as 75,80,90, not '$target'])])
    AS_IF([test "$target" -lt 70],
        [AC_MSG_ERROR([the cuda plugin needs compute capability 70 or later, not $target])],
      [echo "$known" | grep -qx "sm_$target"], [
        TENON_ADD_GENCODE([$target], [sm])
        cuda_targets="${cuda_targets}sm_$target, "
        test "$target" != 90 || has_wgmma=yes
        newest=$target OLDEST_CUDA_TARGET=${OLDEST_CUDA_TARGET:-$target}],
      [AC_MSG_WARN([leaving out sm_$target, which $NVCC lacks])])
  done
  AS_IF([test -z "$newest"], [why_not="$NVCC has none of the targets $with_cuda_targets"],
    [TENON_ADD_GENCODE([$newest], [compute])])
  AC_SUBST([MMA_GENCODE])
  AC_SUBST([SQUARE_GENCODE])
  AC_SUBST([OLDEST_CUDA_TARGET])
  AC_SUBST([NEWEST_CUDA_TARGET], [$newest])
  AC_SUBST([CUDA_TARGETS], ["${cuda_targets}and PTX for later cards"])
])
