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
    [AS_HELP_STRING([--with-isa=LIST], [instruction sets, of base, v3 and v4; or native, only that of this
                                        processor @<:@all three on x86-64, else base@:>@])],
    [], [with_isa=yes])
  AS_CASE([$with_isa:$host_cpu], [yes:x86_64], [with_isa=v3,v4], [yes:* | no:*], [with_isa=base])
  hepreco_base=base hepreco_v3= hepreco_v4=
  AS_IF([test "$with_isa" = native], [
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
      [AC_MSG_ERROR([--with-isa takes base and, on x86-64, v3 and v4, but not '$hepreco_isa' on $host_cpu])])
  done
  isa_summary=$(echo $hepreco_base $hepreco_v3 $hepreco_v4)
  HEPRECO_VARIANT([BASE], [test -n "$hepreco_base"])
  HEPRECO_VARIANT([V3], [test -n "$hepreco_v3"])
  HEPRECO_VARIANT([V4], [test -n "$hepreco_v4"])
])
