noinst_HEADERS += examples/toy_event.h
check_PROGRAMS += examples/chain examples/connections examples/fit examples/its_cells examples/multifit
TESTS += examples/chain examples/connections examples/fit examples/its_cells examples/multifit
examples_chain_LDADD = libhepreco.la
examples_connections_LDADD = libhepreco.la
examples_fit_LDADD = libhepreco.la
examples_its_cells_LDADD = libhepreco.la
examples_multifit_LDADD = libhepreco.la
EXTRA_DIST += examples/eleven_layers.json examples/new_pixels.json examples/small_tracker.json
if HAVE_CXX
check_PROGRAMS += examples/vertices
TESTS += examples/vertices
examples_vertices_SOURCES = examples/vertices.cpp
examples_vertices_CXXFLAGS = $(WARNINGS)
examples_vertices_LDADD = libhepreco.la
endif
check_PROGRAMS += examples/own_stage
TESTS += examples/own_stage
examples_own_stage_LDADD = libhepreco.la
if HAS_DEVICE
examples_own_stage_CFLAGS = $(common_flags) $(DEVICE_CFLAGS)
examples_own_stage_LDFLAGS = $(DEVICE_LDFLAGS) $(DEVICE_LIBS)
check_PROGRAMS += examples/device_hits
TESTS += examples/device_hits
examples_device_hits_CFLAGS = $(common_flags) $(DEVICE_CFLAGS)
examples_device_hits_LDADD = libhepreco.la
examples_device_hits_LDFLAGS = $(DEVICE_LDFLAGS) $(DEVICE_LIBS)
else
examples_own_stage_CFLAGS = $(AM_CFLAGS)
endif
EXTRA_DIST += examples/root_tracks.py examples/gpu_tracks.py

tool_examples = examples/tools_cuts examples/tools_site examples/tools_source examples/tools_workbench
noinst_HEADERS += examples/tool_check.h
check_PROGRAMS += $(tool_examples)
TESTS += $(tool_examples)
examples_tools_cuts_LDADD = libhepreco-tools.la libhepreco.la
examples_tools_site_LDADD = libhepreco-tools.la libhepreco.la
examples_tools_source_LDADD = libhepreco-tools.la libhepreco.la
examples_tools_workbench_LDADD = libhepreco-tools.la libhepreco.la
mostlyclean-local:
	rm -rf cuts.out.json source.out workbench.out
