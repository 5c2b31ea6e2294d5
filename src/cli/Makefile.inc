program_sources += src/cli/main.c
