AC_INIT([hepreco], [0.2.0])
AC_CONFIG_SRCDIR([include/hepreco.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall tar-ustar])
AM_SILENT_RULES([yes])
AC_CANONICAL_HOST

# current:revision:age of the shared library, which is not the release number.
AC_SUBST([LIBRARY_VERSION], [1:0:1])

: ${CFLAGS=""} # Makefile.am chooses the optimisation for each part, unless CFLAGS does
: ${AR_FLAGS=cr}
AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
LT_INIT([dlopen pic-only])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_OPENMP
AS_IF([test -z "$OPENMP_CFLAGS"], [AC_MSG_ERROR([$CC has no OpenMP; for clang, install libomp])])
AC_SEARCH_LIBS([fma], [m])
HEPRECO_COMPILER
AC_CHECK_FUNC([argp_parse], [], [AC_MSG_ERROR([argp is missing: hepreco needs Linux with the GNU C library])])
AC_SEARCH_LIBS([dlopen], [dl])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.13])
PKG_CHECK_MODULES([ZLIB], [zlib])
AC_CHECK_HEADER([csv.h], [], [AC_MSG_ERROR([libcsv is missing])])
AC_CHECK_HEADER([Random123/philox.h], [], [AC_MSG_ERROR([Random123 is missing])])
AS_IF([test "$cross_compiling" = no], [AC_CHECK_PROG([HELP2MAN], [help2man], [help2man])])
AM_CONDITIONAL([HAVE_CXX], [$CXX --version >/dev/null 2>&1])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
HEPRECO_KNOWN_FLAGS([WARNINGS], ["-Wall -Wextra -Wshadow -Wvla"])
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_ARG_ENABLE([tests], [AS_HELP_STRING([--enable-tests], [insist on Criterion and MPFR @<:@default: if found@:>@])])
have_tests=no
AS_IF([test "$enable_tests" != no], [PKG_CHECK_MODULES([TEST], [criterion mpfr], [have_tests=yes], [:])])
AS_IF([test "$enable_tests:$have_tests" = yes:no], [AC_MSG_ERROR([the tests need Criterion and MPFR])])
AM_CONDITIONAL([TESTS_ENABLED], [test "$have_tests" = yes])

HEPRECO_ISA
HEPRECO_LAPACK
HEPRECO_HDF5
HEPRECO_MPI
HEPRECO_PLOTS
HEPRECO_OFFLOAD
AM_CONDITIONAL([PYTHON_MODULES], [test "$enable_shared" = yes])
AM_CONDITIONAL([MODULES], [test "$with_lapack:$enable_offload" != no:no])

AC_CONFIG_FILES([Makefile hepreco.pc hepreco-tools.pc])
AC_OUTPUT

cat <<END

hepreco $PACKAGE_VERSION
  compiler          $CC $EXACT_CFLAGS $CFLAGS $OPENMP_CFLAGS
  instruction sets  $isa_summary
  offload           $offload_summary
  LAPACK            ${LAPACK_LIBS:-none}
  HDF5              $have_hdf5
  MPI               $have_mpi
  Chart.js          ${CHART_JS:-no}
  tests             $have_tests
  prefix            $prefix
END
