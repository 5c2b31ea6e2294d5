# HEPRECO_LAPACK: sets LAPACK_LIBS to the flags that link LAPACKE.
AC_DEFUN([HEPRECO_LAPACK], [
  AC_ARG_WITH([lapack],
    [AS_HELP_STRING([--with-lapack=FLAGS], [link flags of LAPACKE and its BLAS @<:@-llapacke -lopenblas@:>@])
AS_HELP_STRING([--without-lapack], [leave out the reference algebra])],
    [], [with_lapack=$enable_shared])
  AS_IF([test "$with_lapack" != no && test "$enable_shared" = no],
    [AC_MSG_ERROR([the LAPACK variant is a module, so it needs --enable-shared])])
  AS_CASE([$with_lapack],
    [yes], [LAPACK_LIBS="-llapacke -lopenblas"],
    [no], [LAPACK_LIBS=],
    [-* | */* | *.a | *.so], [LAPACK_LIBS=$with_lapack],
    [LAPACK_LIBS=-l$with_lapack])
  AS_IF([test "$with_lapack" != no], [
    AC_CHECK_HEADER([lapacke.h], [], [AC_MSG_ERROR([lapacke.h is missing; name its folder in CPPFLAGS])])
    hepreco_libs=$LIBS
    LIBS="$LAPACK_LIBS $LIBS"
    AC_CHECK_FUNC([LAPACKE_dpotrf_work], [],
      [AC_MSG_ERROR([LAPACKE does not link with '$LAPACK_LIBS'; see --with-lapack])])
    LIBS=$hepreco_libs
  ])
  HEPRECO_VARIANT([LAPACK], [test "$with_lapack" != no])
  AC_SUBST([LAPACK_LIBS])
])
