/* A run's record: all that decides the bytes of its output. It is in run.json, and in each HDF5 file. */
#ifndef HR_IO_RECORD_H
#define HR_IO_RECORD_H

#include "io/chain_setup.h"

/* What was asked for, and the contexts of the inputs so far. NULL if memory has run out. */
json_t *hr_describe_run(const hr_chain_setup *setup, const char *command);

/* Reads and checks a run.json, or the record in an HDF5 file. */
hepreco_status hr_read_record(const char *path, json_t **record, hr_error *error);

/* The record of the run that wrote this folder or file. `*record` is NULL if no run did. */
hepreco_status hr_find_record(const char *path, const hr_chain_tools *tools, json_t **record, hr_error *error);

/* The same, unless the run was a simulation. */
hepreco_status hr_find_run_record(const char *path, json_t **record, hr_error *error);

/* Whether the run wrote a file of this name, or the same table in another form. */
bool hr_record_has_file(const json_t *record, const hr_chain_tools *tools, const char *name);

/* A bit for each stage whose table is in the folder, but is neither an output nor an input of the run that wrote it. */
uint32_t hr_find_leftovers(const hr_chain_setup *setup, const char *folder);

/* The part of the record with the detector, preset, options and configuration of the input at that place. */
const json_t *hr_context_in(const json_t *record, int64_t input);

/* Fills in from the record what the request leaves open, so that it repeats that run. The request keeps the record
 * until hr_forget_record, which is for a failure too. `name` is for messages. */
hepreco_status hr_repeat_record(hepreco_request *request, json_t *record, const char *name, const char *command,
                                hr_error *error);
void hr_forget_record(hepreco_request *request);

/* A JSON string with the whole path. */
json_t *hr_path_as_json(const char *path);

#endif
