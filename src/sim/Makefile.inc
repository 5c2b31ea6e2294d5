tool_sources += src/sim/random.c
tool_sources += src/sim/scalar.c
noinst_HEADERS += src/sim/random.h
noinst_HEADERS += src/sim/scalar.h
