program_sources += src/cli/arguments.c
program_sources += src/cli/launcher.c
program_sources += src/cli/main.c
program_sources += src/cli/messages.c
if MPI
program_sources += src/cli/ranks_mpi.c
endif
if !MPI
program_sources += src/cli/ranks_none.c
endif
noinst_HEADERS += src/cli/program.h
