# HEPRECO_IF_FLAGS(FLAGS, YES, NO): whether the compiler takes the flags without a word of complaint.
AC_DEFUN([HEPRECO_IF_FLAGS], [
  AC_MSG_CHECKING([whether $CC takes $1])
  echo 'int main(void) { return 0; }' >conftest.c
  $CC -c conftest.c >conftest.plain 2>&1
  AS_IF([$CC $1 -c conftest.c >conftest.flags 2>&1 && cmp -s conftest.plain conftest.flags],
    [hepreco_takes=yes], [hepreco_takes=no])
  rm -f conftest.c conftest.$OBJEXT conftest.plain conftest.flags
  AC_MSG_RESULT([$hepreco_takes])
  AS_IF([test $hepreco_takes = yes], [$2], [$3])
])

# HEPRECO_KNOWN_FLAGS(VARIABLE, WORDS): sets the variable to those of the shell words that the compiler takes.
AC_DEFUN([HEPRECO_KNOWN_FLAGS], [
  $1=
  for hepreco_flag in $2; do
    HEPRECO_IF_FLAGS([$hepreco_flag], [$1="${$1:+$$1 }$hepreco_flag"])
  done
  AC_SUBST([$1])
])

# HEPRECO_COMPILER: sets EXACT_CFLAGS and HOST_ONLY_CFLAGS, and refuses a compiler or flags that would change the bits.
AC_DEFUN([HEPRECO_COMPILER], [
  # Intel's and NVIDIA's compilers are inexact unless told otherwise. The first two words are for them.
  HEPRECO_KNOWN_FLAGS([EXACT_CFLAGS], ["-fp-model=precise -no-ftz -Wno-overriding-option -Wno-recommended-option" \
    "-Kieee -Mnofma -Mnoflushz -Mnodaz" \
    -ffp-contract=off "-fno-math-errno -fno-trapping-math"])
  # gcc would otherwise offload to every target that is installed. And gcc 11 and 12 can give two live variables one
  # place on the stack: tests/compiler_test.c shows how.
  HEPRECO_KNOWN_FLAGS([HOST_ONLY_CFLAGS], [-foffload=disable -fstack-reuse=none])
  # Scheduling before registers are allocated, which gcc does on aarch64, costs the ECAL fit a fifth more instructions in spills.
  # Its usual allocator, and its two-step loads of constants, cost a tenth more in spills, moves and addresses.
  AS_CASE([$host_cpu:$HOST_ONLY_CFLAGS], [aarch64:*-fstack-reuse*],
    [HOST_ONLY_CFLAGS="$HOST_ONLY_CFLAGS -fno-schedule-insns -fira-algorithm=priority -frename-registers -mpc-relative-literal-loads"])

  AC_MSG_CHECKING([for GNU C's vector types and atomics])
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[
    typedef float floats __attribute__((vector_size(16)));
    typedef int ints __attribute__((vector_size(16)));]], [[
    floats x = 1.0f - (floats){0};
    __typeof__(x < 0) mask = __builtin_convertvector(x, ints) & (x < 2.0f);
    int first = mask[0];
    return __atomic_fetch_add(&first, 1, __ATOMIC_RELAXED);]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_MSG_FAILURE([$CC lacks GNU C's vector types or atomics; docs/install.md lists the compilers that have them])])

  # For this processor, so that a fused multiply-add shows.
  hepreco_native=
  AS_IF([test "$cross_compiling" = no], [HEPRECO_IF_FLAGS([-march=native], [hepreco_native=-march=native])])
  AC_MSG_CHECKING([whether arithmetic is exact])
  hepreco_cflags=$CFLAGS
  CFLAGS="-O3 $hepreco_native $EXACT_CFLAGS $CFLAGS"
  AC_LANG_CONFTEST([AC_LANG_PROGRAM([[
    #if defined __FAST_MATH__ || __FINITE_MATH_ONLY__ || defined __ASSOCIATIVE_MATH__ || \
        defined __RECIPROCAL_MATH__ || defined __NO_SIGNED_ZEROS__ || __FLT_EVAL_METHOD__ == 2
    #error inexact
    #endif
    volatile float one = 1, five = 5, zero = 0, near = 1 + 0x1p-12f, square = 1 + 0x1p-11f, tiny = 0x1p-126f;]], [[
    float x = near, large = 0x1p30f * one, nan = zero / zero;
    volatile float half = tiny / 2, sum = -zero + 0.0f;
    int fuses = x * x - square != 0, reorders = (x + large) - large != 0, inverts = five / 3 != 0x1.aaaaaap0f;
    int flushes = half * 2 != tiny, drops_nan = nan == nan, drops_sign = __builtin_signbit(sum);
    return fuses || reorders || inverts || flushes || drops_nan || drops_sign;]])])
  AS_IF([test "$cross_compiling" = no],
    [AC_RUN_IFELSE([], [hepreco_exact=yes], [hepreco_exact=no], [:])],
    [AC_LINK_IFELSE([], [hepreco_exact=yes], [hepreco_exact=no])])
  CFLAGS=$hepreco_cflags
  # This processor may have no fused multiply-add, or be another than the one that will run the program.
  AS_CASE(["$CPPFLAGS $CFLAGS $OFFLOAD_CFLAGS"], [*-ffp-contract=fast* | *-ffp-contract=on*], [hepreco_exact=no])
  AC_MSG_RESULT([$hepreco_exact])
  AS_IF([test $hepreco_exact = no], [AC_MSG_ERROR([$CC would change the results with CFLAGS='$CFLAGS' LDFLAGS='$LDFLAGS'.
Leave out -ffast-math, -Ofast and whatever else fuses, reorders or approximates arithmetic.])])
])
