program_sources += src/tuning/commands.c
noinst_HEADERS += src/pixel/greedy.h
noinst_HEADERS += src/pixel/selection.h
noinst_HEADERS += src/pixel/sight.h
