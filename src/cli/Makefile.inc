program_sources += src/cli/main.c
noinst_HEADERS += src/cli/frontend.h
