tool_sources += src/its/tools/collisions.c
tool_sources += src/its/tools/explain.c
tool_sources += src/its/tools/hooks.c
tool_sources += src/its/tools/score.c
tool_sources += src/its/tools/simulation.c
tool_sources += src/its/tools/transport.c
noinst_HEADERS += src/its/tools/hooks.h
noinst_HEADERS += src/its/tools/simulation.h
