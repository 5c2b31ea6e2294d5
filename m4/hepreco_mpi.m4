# HEPRECO_MPI: sets MPI_CFLAGS, MPI_LIBS, have_mpi and the conditional MPI. Only the program uses them.
AC_DEFUN([HEPRECO_MPI], [
  AC_ARG_ENABLE([mpi], [AS_HELP_STRING([--enable-mpi], [share the events among the ranks of mpirun or srun])])
  have_mpi=no
  AS_IF([test "${enable_mpi:-no}" != no], [
    # With no .pc file the flags stay empty, which is right for CC=mpicc and for Cray's cc.
    PKG_CHECK_MODULES([MPI], [ompi-c], [:], [:])
    hepreco_cppflags=$CPPFLAGS hepreco_libs=$LIBS
    CPPFLAGS="$CPPFLAGS $MPI_CFLAGS" LIBS="$MPI_LIBS $LIBS"
    AC_MSG_CHECKING([whether MPI links])
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]], [[return MPI_Comm_split_type(MPI_COMM_WORLD, 0, 0, MPI_INFO_NULL, 0);]])],
      [have_mpi=yes])
    AC_MSG_RESULT([$have_mpi])
    CPPFLAGS=$hepreco_cppflags LIBS=$hepreco_libs
    AS_IF([test "$have_mpi" = no], [AC_MSG_ERROR([MPI 3 is missing; set CC=mpicc, or MPI_CFLAGS and MPI_LIBS])])
  ], [MPI_CFLAGS= MPI_LIBS=])
  AM_CONDITIONAL([MPI], [test "$have_mpi" = yes])
])
