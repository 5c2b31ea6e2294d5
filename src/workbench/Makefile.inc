program_sources += src/workbench/binning.c
program_sources += src/workbench/compare.c
program_sources += src/workbench/comparison.c
program_sources += src/workbench/comparison_text.c
program_sources += src/workbench/differences.c
program_sources += src/workbench/display.c
program_sources += src/workbench/event_order.c src/workbench/stage_comparison.c src/workbench/tolerance.c
program_sources += src/workbench/flags.c
program_sources += src/workbench/identity.c
program_sources += src/workbench/json.c
program_sources += src/workbench/matching.c
program_sources += src/workbench/operand.c
program_sources += src/workbench/plots.c
program_sources += src/workbench/pulses.c
program_sources += src/workbench/report.c
program_sources += src/workbench/report_run.c
program_sources += src/workbench/selftest.c
noinst_HEADERS += src/workbench/assets.h
noinst_HEADERS += src/workbench/binning.h
noinst_HEADERS += src/workbench/comparison.h
noinst_HEADERS += src/workbench/differences.h
noinst_HEADERS += src/workbench/display.h
noinst_HEADERS += src/workbench/event_order.h src/workbench/stage_comparison.h src/workbench/tolerance.h
noinst_HEADERS += src/workbench/flags.h
noinst_HEADERS += src/workbench/identity.h
noinst_HEADERS += src/workbench/json.h
noinst_HEADERS += src/workbench/operand.h
noinst_HEADERS += src/workbench/pairing.h
noinst_HEADERS += src/workbench/plots.h
noinst_HEADERS += src/workbench/report_run.h
noinst_HEADERS += src/validate/samples.h

workbench_assets = src/workbench/page.html src/workbench/page.js src/workbench/reference.json
EXTRA_DIST += src/workbench/embed $(workbench_assets)
CLEANFILES += workbench_assets.c
nodist_hepreco_SOURCES = workbench_assets.c
workbench_assets.c: src/workbench/embed $(workbench_assets) $(CHART_JS) Makefile
	$(AM_V_GEN)set --; for file in $(workbench_assets); do set -- "$$@" "$${file##*/}" "$(srcdir)/$$file"; done; \
	test -z "$(CHART_JS)" || set -- "$$@" chart.js "$(CHART_JS)"; \
	$(SHELL) $(srcdir)/src/workbench/embed "$$@" >$@.part && mv $@.part $@

# After a change that is meant to change bits.
selftest-reference: hepreco$(EXEEXT)
	./hepreco selftest --record $(srcdir)/src/workbench/reference.json
	$(MAKE) $(AM_MAKEFLAGS) hepreco$(EXEEXT)
.PHONY: selftest-reference
