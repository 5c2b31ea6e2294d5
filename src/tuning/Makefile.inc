program_sources += src/tuning/commands.c
