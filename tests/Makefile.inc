test_sources += tests/support.c
test_sources += tests/core_test.c tests/own_stage_test.c
test_sources += tests/arrow_test.c
test_sources += tests/reader_test.c
test_sources += tests/tools_test.c
test_sources += tests/pixel_fit_peer_test.c
test_sources += tests/raw_support.c
test_sources += tests/raw_test.c
test_sources += tests/clusters_test.c
noinst_HEADERS += tests/raw_support.h
noinst_HEADERS += tests/support.h
test_sources += tests/pixel_events.c
test_sources += tests/pixel_geometry_test.c
test_sources += tests/pixel_score_test.c
test_sources += tests/pixel_sim_test.c
noinst_HEADERS += tests/pixel_events.h

AM_TESTS_ENVIRONMENT = export HEPRECO_DATA="$${HEPRECO_DATA:-$(abs_srcdir)/../shared/data}" \
	HEPRECO_PROGRAM='$(abs_builddir)/hepreco' HEPRECO_DEVICE='$(test_device)';
EXTRA_DIST += tests/same-files

# `make check` needs no GPU, so that it passes where the code is built. `make check-gpu` insists on one.
test_device = $(DEVICE_NAME:gpu=)
check-gpu: all
	./hepreco pixel --events 1 --device gpu
	$(MAKE) $(AM_MAKEFLAGS) check test_device=gpu
	$(srcdir)/tests/same-files ./hepreco './hepreco --device gpu' './hepreco --device gpu --batch 3 --set team_size=96'
.PHONY: check-gpu

if TESTS_ENABLED
check_PROGRAMS += tests/unit
TESTS += tests/unit
tests_unit_SOURCES = $(test_sources)
tests_unit_CFLAGS = $(AM_CFLAGS) -O1 $(TEST_CFLAGS)
tests_unit_LDADD = libtools.la libinside.la $(TEST_LIBS)
tests_unit_LDFLAGS = -Wl,-rpath,'$$ORIGIN/../.libs'
endif
test_sources += tests/compiler_test.c
test_sources += tests/team_test.c
test_sources += tests/job_limits_test.c
test_sources += tests/pixel_search_test.c
test_sources += tests/pixel_chain_test.c
test_sources += tests/pixel_peer_test.c
test_sources += tests/its_frames.c tests/its_batch_test.c tests/its_chain_test.c tests/its_input_test.c tests/its_peer_test.c tests/its_physics_test.c
noinst_HEADERS += tests/its_frames.h
test_sources += tests/pacing_test.c
test_sources += tests/samples.c tests/ecal_chain_test.c tests/ecal_peer_test.c
noinst_HEADERS += tests/samples.h
TESTS += tests/program/run
EXTRA_DIST += tests/program tests/compatibility tests/peers
