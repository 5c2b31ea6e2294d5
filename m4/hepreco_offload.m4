# HEPRECO_TRY_OFFLOAD(CFLAGS, LIBS): unless others were found, takes these if a target region links with them.
AC_DEFUN([HEPRECO_TRY_OFFLOAD], [
  AS_IF([test -z "$DEVICE_CFLAGS"], [
    hepreco_cflags=$CFLAGS hepreco_libs=$LIBS hepreco_tried="$1 $OFFLOAD_CFLAGS"
    CFLAGS="-O2 $CFLAGS $OPENMP_CFLAGS $hepreco_tried" LIBS="$2 $LIBS"
    AC_MSG_CHECKING([whether a target region links with $hepreco_tried])
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <omp.h>]], [[
      int on_host = 1;
      #pragma omp target map(from : on_host)
      on_host = omp_is_initial_device();
      return on_host;]])],
      [AC_MSG_RESULT([yes])
       DEVICE_CFLAGS=$hepreco_tried DEVICE_LIBS="$2"],
      [AC_MSG_RESULT([no])])
    CFLAGS=$hepreco_cflags LIBS=$hepreco_libs
  ])
])

# HEPRECO_GCC_OFFLOAD: gcc knows few NVIDIA architectures, and the driver compiles an older one's PTX for a newer card.
AC_DEFUN([HEPRECO_GCC_OFFLOAD], [
  AS_IF([test "$enable_offload" != nvptx], [AC_MSG_ERROR([--enable-offload=$enable_offload needs clang or amdclang])])
  hepreco_wanted=$(echo "$with_offload_arch" | sed -n 's/^sm_\([[0-9]][[0-9]]*\)[[a-z]]*$/\1/p')
  AS_IF([test -z "$hepreco_wanted"], [AC_MSG_ERROR([--with-offload-arch takes a name such as sm_90, not '$with_offload_arch'])])
  for hepreco_sm in 80 75 70 53 35; do
    test $hepreco_sm -le $hepreco_wanted || continue
    # Range propagation crashes gcc 12 on vectors of one lane.
    HEPRECO_TRY_OFFLOAD([-foffload=nvptx-none -foffload-options=-lm -foffload-options=-latomic \
-foffload-options=-ffp-contract=off -foffload-options=nvptx-none=-misa=sm_$hepreco_sm \
-foffload-options=nvptx-none=-wrapper -foffload-options=nvptx-none=$(cd "$srcdir" && pwd)/scripts/exact-ptx \
-fcf-protection=none -fno-stack-protector -fno-tree-vrp -fstack-reuse=none])
  done
])

# HEPRECO_LLVM_OFFLOAD: for clang and its kin. Not every vectorising hint makes sense on a GPU, hence -Wno-pass-failed.
AC_DEFUN([HEPRECO_LLVM_OFFLOAD], [
  # The runtime lies outside the loader's path.
  hepreco_runtime=$($CC -print-file-name=libomptarget.so)
  AS_CASE([$hepreco_runtime], [/*], [hepreco_runtime=${hepreco_runtime%/*}],
    [hepreco_runtime=$($CC -print-resource-dir)/../..])
  hepreco_link="-lomptarget -Wl,-rpath,$hepreco_runtime"
  # Before functions are inlined, the OpenMP pass of clang 19 loses track of a local struct that they change, and has
  # dropped whole parts of kernels. So it runs only at the link. Its other job, to find that a thread's variables are its
  # own, is done by -fopenmp-cuda-mode, which despite its name is for any GPU.
  hepreco_passes="-Xclang=-mllvm -Xclang=-openmp-opt-disable -Wno-pass-failed -Wno-unused-command-line-argument"
  hepreco_arch="--offload-arch=$with_offload_arch -fopenmp-cuda-mode $hepreco_passes"
  AS_CASE([$enable_offload],
    [host], [HEPRECO_TRY_OFFLOAD([-fopenmp-targets=$($CC -dumpmachine) -DHR_DEVICE_IS_HOST=1 -DHR_SPANS_BLOCKS=1 $hepreco_passes], [$hepreco_link])],
    [nvptx], [HEPRECO_TRY_OFFLOAD([$hepreco_arch -DHR_SPANS_BLOCKS=1 -foffload-lto -Wno-unknown-cuda-version], [$hepreco_link])],
    [HEPRECO_TRY_OFFLOAD([$hepreco_arch], [$hepreco_link])
     # Debian's clang 19 comes without ROCm's device libraries. We need none, but leaving them out drops OpenMP's too.
     HEPRECO_TRY_OFFLOAD([$hepreco_arch -nogpulib], [-Wl,$hepreco_runtime/libomptarget.devicertl.a $hepreco_link])])
])

# HEPRECO_OFFLOAD: finds the flags of the device module. It links a target region, but never runs one.
AC_DEFUN([HEPRECO_OFFLOAD], [
  AC_ARG_ENABLE([offload], [AS_HELP_STRING([--enable-offload=nvptx|amdgcn|host], [add the device build])],
    [], [enable_offload=no])
  AC_ARG_WITH([offload-arch],
    [AS_HELP_STRING([--with-offload-arch=ARCH], [the GPU, such as sm_90 or gfx942 @<:@sm_80, gfx90a@:>@])])
  AC_ARG_VAR([OFFLOAD_CFLAGS], [more flags for the device build, such as --cuda-path=DIR])
  AS_CASE([$enable_offload],
    [no | host], [],
    [nvptx], [: ${with_offload_arch:=sm_80}],
    [amdgcn], [: ${with_offload_arch:=gfx90a}],
    [AC_MSG_ERROR([--enable-offload takes nvptx, amdgcn or host, not '$enable_offload'])])

  offload_summary=none DEVICE_CFLAGS= DEVICE_LDFLAGS=
  AS_IF([test "$enable_offload" != no], [
    AS_IF([test "$enable_shared" = no], [AC_MSG_ERROR([the device code is a module, so it needs --enable-shared])])
    AS_CASE([$HOST_ONLY_CFLAGS], [*-foffload=*], [HEPRECO_GCC_OFFLOAD], [HEPRECO_LLVM_OFFLOAD])
    AS_IF([test -z "$DEVICE_CFLAGS"],
      [AC_MSG_FAILURE([$CC cannot offload to $enable_offload $with_offload_arch; docs/install.md lists what each target needs])])
    offload_summary="$enable_offload $with_offload_arch ($DEVICE_CFLAGS)"

    # Libtool drops link flags that it does not know.
    for hepreco_flag in $DEVICE_CFLAGS; do DEVICE_LDFLAGS="$DEVICE_LDFLAGS -Xcompiler $hepreco_flag"; done
  ])
  HEPRECO_VARIANT([DEVICE], [test "$enable_offload" != no])
  AC_SUBST([DEVICE_CFLAGS])
  AC_SUBST([DEVICE_LDFLAGS])
  AC_SUBST([DEVICE_LIBS])
  AC_SUBST([DEVICE_NAME], [$(case $enable_offload in no) ;; host) echo host ;; *) echo gpu ;; esac)])
])
