tool_sources += src/validate/pixel.c
tool_sources += src/validate/pixel_pulls.c
noinst_HEADERS += src/validate/pixel.h
noinst_HEADERS += src/validate/pixel_pulls.h
