# HEPRECO_ISA: the instruction sets that the stages are compiled for. base is always among them.
AC_DEFUN([HEPRECO_ISA], [
  AC_ARG_WITH([isa],
    [AS_HELP_STRING([--with-isa=LIST], [instruction sets, of base, v3 and v4 @<:@all three on x86-64, else base@:>@])],
    [], [with_isa=yes])
  AS_CASE([$with_isa:$host_cpu], [yes:x86_64], [with_isa=v3,v4], [yes:* | no:*], [with_isa=base])
  hepreco_v3= hepreco_v4=
  for hepreco_isa in $(echo "$with_isa" | tr , ' '); do
    AS_CASE([$hepreco_isa:$host_cpu],
      [base:*], [],
      [v3:x86_64], [hepreco_v3=", v3"],
      [v4:x86_64], [hepreco_v4=", v4"],
      [AC_MSG_ERROR([--with-isa takes base and, on x86-64, v3 and v4, but not '$hepreco_isa' on $host_cpu])])
  done
  isa_summary=base$hepreco_v3$hepreco_v4
  AM_CONDITIONAL([ISA_V3], [test -n "$hepreco_v3"])
  AM_CONDITIONAL([ISA_V4], [test -n "$hepreco_v4"])
])
