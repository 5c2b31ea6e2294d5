# HEPRECO_MPI: sets MPI_CFLAGS, MPI_LIBS, have_mpi and the conditional MPI. Only the program uses them.
AC_DEFUN([HEPRECO_MPI], [
  AC_ARG_ENABLE([mpi], [AS_HELP_STRING([--enable-mpi], [share the events among the ranks of mpirun or srun])])
  AC_ARG_VAR([MPICC], [the MPI compiler whose flags are used, unless CC is one; by default mpicc])
  AC_ARG_VAR([MPI_CFLAGS], [C compiler flags for MPI, in place of those of MPICC])
  AC_ARG_VAR([MPI_LIBS], [linker flags for MPI, in place of those of MPICC])
  have_mpi=no
  AS_IF([test "${enable_mpi:-no}" != no], [
    AC_MSG_CHECKING([for MPI])
    # CC=mpicc and Cray's cc need no flags, and another MPI's would win over theirs.
    AS_IF([test -z "$MPICC" || test -n "$MPI_CFLAGS$MPI_LIBS"], [_HEPRECO_TRY_MPI])
    AS_IF([test "$have_mpi" = no && test -z "$MPI_CFLAGS$MPI_LIBS"], [
      hepreco_last=
      for hepreco_word in `${MPICC:-mpicc} -show 2>/dev/null`; do
        AS_CASE([$hepreco_last,$hepreco_word],
          [-Xlinker,* | *,-Xlinker | *,-L* | *,-l* | *,-Wl,* | *,-pthread], [MPI_LIBS="$MPI_LIBS $hepreco_word"],
          [*,-I*], [MPI_CFLAGS="$MPI_CFLAGS $hepreco_word"])
        hepreco_last=$hepreco_word
      done
      _HEPRECO_TRY_MPI
    ])
    AC_MSG_RESULT([$have_mpi$MPI_LIBS])
    AS_IF([test "$have_mpi" = no], [AC_MSG_ERROR([MPI 3 is missing; set MPICC, or MPI_CFLAGS and MPI_LIBS])])
  ], [MPI_CFLAGS= MPI_LIBS=])
  AM_CONDITIONAL([MPI], [test "$have_mpi" = yes])
])

AC_DEFUN([_HEPRECO_TRY_MPI], [
  hepreco_cppflags=$CPPFLAGS hepreco_libs=$LIBS
  CPPFLAGS="$CPPFLAGS $MPI_CFLAGS" LIBS="$MPI_LIBS $LIBS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]], [[return MPI_Comm_split_type(MPI_COMM_WORLD, 0, 0, MPI_INFO_NULL, 0);]])],
    [have_mpi=yes])
  CPPFLAGS=$hepreco_cppflags LIBS=$hepreco_libs
])
