# HEPRECO_PLOTS: sets CHART_JS to the copy of Chart.js that `hepreco report` builds into its pages, or to nothing.
AC_DEFUN([HEPRECO_PLOTS], [
  AC_ARG_WITH([chartjs],
    [AS_HELP_STRING([--with-chartjs=FILE], [chart.min.js of Chart.js 3, for hepreco report @<:@default: if found@:>@])],
    [], [with_chartjs=check])
  AC_MSG_CHECKING([for Chart.js])
  AS_CASE([$with_chartjs],
    [yes | check], [CHART_JS=/usr/share/javascript/chart.js/chart.min.js],
    [no], [CHART_JS=],
    [/*], [CHART_JS=$with_chartjs],
    [CHART_JS=$(pwd)/$with_chartjs])
  AS_IF([test ! -f "$CHART_JS"], [CHART_JS=])
  AC_MSG_RESULT([${CHART_JS:-no}])
  AS_CASE([$with_chartjs:$CHART_JS], [no:* | check:*], [], [*:],
    [AC_MSG_ERROR([Chart.js is missing; install libjs-chart.js, or name its chart.min.js with --with-chartjs])])
  AC_SUBST([CHART_JS])
])
