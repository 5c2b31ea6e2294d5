program_sources += src/cli/arguments.c
program_sources += src/cli/bench_summary.c
program_sources += src/cli/ecal_id.c
program_sources += src/cli/flags.c
program_sources += src/cli/lists.c
program_sources += src/cli/main.c
program_sources += src/cli/messages.c
program_sources += src/cli/tuning_commands.c
if MPI
program_sources += src/cli/ranks_mpi.c
program_sources += src/cli/shares.c
endif
if !MPI
program_sources += src/cli/ranks_none.c
endif
noinst_HEADERS += src/cli/arguments.h
noinst_HEADERS += src/cli/bench_summary.h
noinst_HEADERS += src/cli/commands.h
noinst_HEADERS += src/cli/flags.h
noinst_HEADERS += src/cli/messages.h
noinst_HEADERS += src/cli/ranks.h
noinst_HEADERS += src/cli/tuning_commands.h
