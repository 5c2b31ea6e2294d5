program_sources += src/cli/main.c
noinst_HEADERS += src/cli/frontend.h
program_sources += src/cli/arguments.c
program_sources += src/cli/bench.c
program_sources += src/cli/lists.c
program_sources += src/cli/messages.c
program_sources += src/cli/output.c
program_sources += src/cli/pixel.c
program_sources += src/cli/pixel_fit_cases.c
program_sources += src/cli/pixel_trackml.c
program_sources += src/cli/reconstruct.c
program_sources += src/cli/score.c
program_sources += src/cli/scores.c
program_sources += src/cli/simulate.c
program_sources += src/cli/source.c
program_sources += src/cli/table_feed.c
program_sources += src/cli/task.c
noinst_HEADERS += src/cli/arguments.h
noinst_HEADERS += src/cli/commands.h
noinst_HEADERS += src/cli/messages.h
noinst_HEADERS += src/cli/output.h
noinst_HEADERS += src/cli/pixel.h
noinst_HEADERS += src/cli/scores.h
noinst_HEADERS += src/cli/source.h
noinst_HEADERS += src/cli/table_feed.h
noinst_HEADERS += src/cli/task.h
program_sources += src/cli/record.c
noinst_HEADERS += src/cli/ranks.h src/cli/reconstruction.h src/cli/record.h
if MPI
program_sources += src/cli/ranks_mpi.c src/cli/shares.c
else
program_sources += src/cli/ranks_none.c
endif
program_sources += src/cli/save.c
noinst_HEADERS += src/cli/save.h
program_sources += src/cli/event_files.c
noinst_HEADERS += src/cli/event_files.h
