/* A run's record: all that decides the bytes of its output. It is in run.json, and in each HDF5 file. */
#ifndef HR_RECORD_H
#define HR_RECORD_H

#include "cli/task.h"

/* NULL if memory has run out. The task is prepared. */
json_t *hr_describe_run(const hr_task *task, const char *command);

/* Fills in from the record at `path` what the command line has left open. The arguments keep the record. */
hepreco_status hr_adopt_record(hr_arguments *arguments, const char *path, const char *command, hr_error *error);

/* Warns if a repeated run's detector is no longer as the record has it. */
void hr_check_repeated_detector(const hr_task *task);

#endif
