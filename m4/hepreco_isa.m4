# HEPRECO_VARIANT(NAME, CONDITION): tells the Makefile (HAS_NAME) and the code (HR_HAS_NAME) whether a variant is built.
AC_DEFUN([HEPRECO_VARIANT], [
  AS_IF([$2], [hepreco_has=1], [hepreco_has=0])
  AC_DEFINE_UNQUOTED([HR_HAS_$1], [$hepreco_has], [Whether the stages are built for $1.])
  AM_CONDITIONAL([HAS_$1], [$2])
])

# HEPRECO_ISA: the instruction sets that the stages are compiled for. A list always gets base too, so that
# the program runs on any node. "native" is the best one for this processor, alone.
AC_DEFUN([HEPRECO_ISA], [
  AC_ARG_WITH([isa],
    [AS_HELP_STRING([--with-isa=LIST], [instruction sets, of base, v3, v4 and neon; or native, only that of this
                                        processor @<:@all that the architecture has@:>@])],
    [], [with_isa=yes])
  AS_CASE([$with_isa:$host_cpu], [yes:x86_64], [with_isa=v3,v4], [yes:aarch64], [with_isa=neon],
    [yes:* | no:*], [with_isa=base])
  hepreco_base=base hepreco_v3= hepreco_v4= hepreco_neon=
  AS_CASE([$with_isa:$host_cpu], [native:aarch64], [with_isa=neon hepreco_base=], [native:*], [
    with_isa=base
    for hepreco_isa in v3:__AVX2__ v4:__AVX512VL__; do
      AS_IF([$CC -march=native -dM -E - </dev/null 2>&AS_MESSAGE_LOG_FD | grep -q "${hepreco_isa@%:@*:}"],
        [with_isa=${hepreco_isa%:*} hepreco_base=])
    done])
  for hepreco_isa in $(echo "$with_isa" | tr , ' '); do
    AS_CASE([$hepreco_isa:$host_cpu],
      [base:*], [],
      [v3:x86_64], [hepreco_v3=v3],
      [v4:x86_64], [hepreco_v4=v4],
      [neon:aarch64], [hepreco_neon=neon],
      [AC_MSG_ERROR([--with-isa takes base, v3 and v4 on x86-64, and base and neon on aarch64, but not '$hepreco_isa' on $host_cpu])])
  done
  for hepreco_isa in $hepreco_v3 $hepreco_v4; do
    HEPRECO_IF_FLAGS([-march=x86-64-$hepreco_isa], [],
      [AC_MSG_ERROR([$CC does not know -march=x86-64-$hepreco_isa; use a newer compiler, or --with-isa=base])])
  done
  isa_summary=$(echo $hepreco_base $hepreco_v3 $hepreco_v4 $hepreco_neon)
  HEPRECO_VARIANT([BASE], [test -n "$hepreco_base"])
  HEPRECO_VARIANT([V3], [test -n "$hepreco_v3"])
  HEPRECO_VARIANT([V4], [test -n "$hepreco_v4"])
  HEPRECO_VARIANT([NEON], [test -n "$hepreco_neon"])
])
