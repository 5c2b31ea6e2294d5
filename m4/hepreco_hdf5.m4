# HEPRECO_HDF5: sets HDF5_CFLAGS, HDF5_LIBS, have_hdf5 and the conditional HDF5. Only the program uses them.
AC_DEFUN([HEPRECO_HDF5], [
  AC_ARG_WITH([hdf5],
    [AS_HELP_STRING([--with-hdf5], [read and write HDF5, 1.10.7 or later @<:@default: if found@:>@])])
  have_hdf5=no
  AS_IF([test "$with_hdf5" != no], [
    AS_CASE([$with_hdf5], [*/*], [: ${HDF5_CFLAGS="-I$with_hdf5/include"} ${HDF5_LIBS="-L$with_hdf5/lib -lhdf5"}])
    PKG_CHECK_MODULES([HDF5], [hdf5], [:], [HDF5_LIBS=-lhdf5])
    hepreco_cppflags=$CPPFLAGS hepreco_libs=$LIBS
    CPPFLAGS="$CPPFLAGS $HDF5_CFLAGS" LIBS="$HDF5_LIBS $LIBS"
    AC_MSG_CHECKING([whether HDF5 links])
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <hdf5.h>]], [[return H5Pset_file_locking(0, 0, 1);]])], [have_hdf5=yes])
    AC_MSG_RESULT([$have_hdf5])
    CPPFLAGS=$hepreco_cppflags LIBS=$hepreco_libs
  ])
  AS_IF([test "$have_hdf5" = no], [
    AS_IF([test "${with_hdf5:-no}" != no],
      [AC_MSG_ERROR([HDF5 1.10.7 or later is missing; give --with-hdf5=PREFIX, or set HDF5_CFLAGS and HDF5_LIBS])])
    HDF5_CFLAGS= HDF5_LIBS=
  ])
  AM_CONDITIONAL([HDF5], [test "$have_hdf5" = yes])
])
