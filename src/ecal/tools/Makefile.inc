tool_sources += src/ecal/tools/frontend.c
tool_sources += src/ecal/tools/pulses.c
tool_sources += src/ecal/tools/score.c
tool_sources += src/ecal/tools/simulation.c
noinst_HEADERS += src/ecal/tools/frontend.h
noinst_HEADERS += src/ecal/tools/score.h
noinst_HEADERS += src/ecal/tools/simulation.h
