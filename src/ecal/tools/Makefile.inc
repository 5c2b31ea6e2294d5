tool_sources += src/ecal/tools/ecal_id.c
tool_sources += src/ecal/tools/hooks.c
tool_sources += src/ecal/tools/pulses.c
tool_sources += src/ecal/tools/score.c
tool_sources += src/ecal/tools/simulation.c
noinst_HEADERS += src/ecal/tools/hooks.h
tool_assets += src/ecal/tools/pulses.js
