pkginclude_HEADERS += include/hepreco/tools.h
tool_sources += src/tools/bench.c
tool_sources += src/tools/bench_files.c
tool_sources += src/tools/compare/compare.c
tool_sources += src/tools/compare/compared_output.c
tool_sources += src/tools/compare/comparison.c
tool_sources += src/tools/compare/comparison_text.c
tool_sources += src/tools/compare/differences.c
tool_sources += src/tools/compare/event_order.c
tool_sources += src/tools/compare/identity.c
tool_sources += src/tools/compare/matching.c
tool_sources += src/tools/compare/stage_comparison.c
tool_sources += src/tools/compare/tolerance.c
tool_sources += src/tools/explain.c
tool_sources += src/tools/figures.c
tool_sources += src/tools/flags.c
tool_sources += src/tools/lists.c
tool_sources += src/tools/read_table.c
tool_sources += src/tools/reconstruct.c
tool_sources += src/tools/report/binning.c
tool_sources += src/tools/report/display.c
tool_sources += src/tools/report/plots.c
tool_sources += src/tools/report/report.c
tool_sources += src/tools/report/report_run.c
tool_sources += src/tools/requests.c
tool_sources += src/tools/sample_table.c
tool_sources += src/tools/score.c
tool_sources += src/tools/scores.c
tool_sources += src/tools/selftest.c
tool_sources += src/tools/shares.c
tool_sources += src/tools/simulate.c
tool_sources += src/tools/sources.c
tool_sources += src/tools/spread.c
tool_sources += src/tools/truth.c
tool_sources += src/tools/tune.c
noinst_HEADERS += src/tools/command.h
noinst_HEADERS += src/tools/compare/compared_output.h
noinst_HEADERS += src/tools/compare/comparison.h
noinst_HEADERS += src/tools/compare/identity.h
noinst_HEADERS += src/tools/compare/pairing.h
noinst_HEADERS += src/tools/compare/tolerance.h
noinst_HEADERS += src/tools/explainer.h
noinst_HEADERS += src/tools/figures.h
noinst_HEADERS += src/tools/reconstruction.h
noinst_HEADERS += src/tools/report/binning.h
noinst_HEADERS += src/tools/report/display.h
noinst_HEADERS += src/tools/report/plots.h
noinst_HEADERS += src/tools/samples.h
noinst_HEADERS += src/tools/scores.h
noinst_HEADERS += src/tools/spread.h
noinst_HEADERS += src/tools/truth.h
noinst_HEADERS += src/tools/tuner.h

tool_assets = src/tools/report/page.html src/tools/report/page.js src/tools/selftest.json
EXTRA_DIST += src/tools/embed $(tool_assets)
CLEANFILES += tool_assets.c
tool_assets.c: src/tools/embed $(tool_assets) $(CHART_JS)
	$(AM_V_GEN)set --; for file in $(tool_assets); do set -- "$$@" "$${file##*/}" "$(srcdir)/$$file"; done; \
	test -z "$(CHART_JS)" || set -- "$$@" chart.js "$(CHART_JS)"; \
	$(SHELL) $(srcdir)/src/tools/embed "$$@" >$@.part && mv $@.part $@

# After a change that is meant to change bits.
selftest-reference: hepreco$(EXEEXT)
	./hepreco selftest --record $(srcdir)/src/tools/selftest.json
	$(MAKE) $(AM_MAKEFLAGS) hepreco$(EXEEXT)
.PHONY: selftest-reference
