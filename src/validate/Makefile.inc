tool_sources += src/validate/pixel_pulls.c
noinst_HEADERS += src/validate/pixel_pulls.h
noinst_HEADERS += src/validate/scorer.h
tool_sources += src/validate/pixel.c
noinst_HEADERS += src/validate/pixel.h
tool_sources += src/validate/counts.c
noinst_HEADERS += src/validate/counts.h
