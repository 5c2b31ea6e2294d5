# HEPRECO_OFFLOAD: finds the flags of the device module. It links a target region, but never runs one.
AC_DEFUN([HEPRECO_OFFLOAD], [
  AC_ARG_ENABLE([offload], [AS_HELP_STRING([--enable-offload=nvptx|amdgcn|host], [add the device build])],
    [], [enable_offload=no])
  AC_ARG_WITH([offload-arch],
    [AS_HELP_STRING([--with-offload-arch=ARCH], [the GPU, such as sm_90 or gfx942 @<:@sm_80, gfx90a@:>@])])
  AC_ARG_VAR([OFFLOAD_CFLAGS], [more flags for the device build, such as --cuda-path=DIR])
  AC_CHECK_DECL([__clang__], [hepreco_cc=clang], [hepreco_cc=gcc])

  # gcc would otherwise offload to every target that is installed. And gcc 12 can give two live variables
  # one place on the stack, which spoils the Riemann fit on aarch64.
  AS_IF([test $hepreco_cc = gcc], [HOST_ONLY_CFLAGS="-foffload=disable -fstack-reuse=none"])
  AS_CASE([$enable_offload:$hepreco_cc],
    [no:*], [],
    [nvptx:clang], [DEVICE_CFLAGS="--offload-arch=${with_offload_arch:=sm_80} -foffload-lto -Wno-unknown-cuda-version"],
    [nvptx:gcc], [DEVICE_CFLAGS="-foffload=nvptx-none -foffload-options=-lm -foffload-options=-latomic \
-foffload-options=-ffp-contract=off -foffload-options=nvptx-none=-misa=${with_offload_arch:=sm_80} \
-foffload-options=nvptx-none=-wrapper -foffload-options=nvptx-none=$(cd "$srcdir" && pwd)/scripts/exact-ptx \
-fcf-protection=none -fno-stack-protector -fno-tree-vrp"], dnl range propagation crashes gcc 12 on vectors of one lane
    [amdgcn:clang], [DEVICE_CFLAGS="--offload-arch=${with_offload_arch:=gfx90a} -nogpulib"
                     DEVICE_LIBS="-Wl,$($CC -print-resource-dir)/../../libomptarget.devicertl.a"],
    [host:clang], [DEVICE_CFLAGS="-fopenmp-targets=$($CC -dumpmachine) -DHR_DEVICE_IS_HOST=1"],
    [amdgcn:gcc | host:gcc], [AC_MSG_ERROR([--enable-offload=$enable_offload needs clang: set CC=clang-19])],
    [AC_MSG_ERROR([--enable-offload takes nvptx, amdgcn or host, not '$enable_offload'])])

  offload_summary=none
  AS_IF([test "$enable_offload" != no], [
    AS_IF([test "$enable_shared" = no], [AC_MSG_ERROR([the device code is a module, so it needs --enable-shared])])
    DEVICE_CFLAGS="$DEVICE_CFLAGS $OFFLOAD_CFLAGS"
    # Not every vectorising hint makes sense on a GPU, and libomptarget lies outside the loader's path.
    AS_IF([test $hepreco_cc = clang], [
      DEVICE_CFLAGS="$DEVICE_CFLAGS -Wno-pass-failed"
      DEVICE_LIBS="$DEVICE_LIBS -lomptarget -Wl,-rpath,$($CC -print-resource-dir)/../.."])
    offload_summary="$enable_offload $with_offload_arch ($DEVICE_CFLAGS)"

    AC_MSG_CHECKING([whether a target region links])
    hepreco_cflags=$CFLAGS hepreco_libs=$LIBS
    CFLAGS="$CFLAGS $OPENMP_CFLAGS $DEVICE_CFLAGS" LIBS="$DEVICE_LIBS $LIBS"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <omp.h>]], [[
      int on_host = 1;
      #pragma omp target map(from : on_host)
      on_host = omp_is_initial_device();
      return on_host;]])],
      [AC_MSG_RESULT([yes])],
      [AC_MSG_RESULT([no])
       AC_MSG_FAILURE([$CC cannot offload with '$DEVICE_CFLAGS'; docs/install.md lists what each target needs])])
    CFLAGS=$hepreco_cflags LIBS=$hepreco_libs

    # Libtool drops link flags that it does not know.
    for hepreco_flag in $DEVICE_CFLAGS; do DEVICE_LDFLAGS="$DEVICE_LDFLAGS -Xcompiler $hepreco_flag"; done
  ])
  AM_CONDITIONAL([OFFLOAD], [test "$enable_offload" != no])
  AC_SUBST([HOST_ONLY_CFLAGS])
  AC_SUBST([DEVICE_CFLAGS])
  AC_SUBST([DEVICE_LDFLAGS])
  AC_SUBST([DEVICE_LIBS])
  AC_SUBST([DEVICE_NAME], [$(case $enable_offload in no) ;; host) echo host ;; *) echo gpu ;; esac)])
])
