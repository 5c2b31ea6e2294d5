/* An input as it is, for a caller who wants its tables and not a run on them: the source's flag "all_tables". */
#ifndef HR_IO_ALL_TABLES_H
#define HR_IO_ALL_TABLES_H

#include "io/chain_setup.h"

/* Opens every table of a folder with all its columns, or another project's hits with their truth if that is beside
 * them. Else it leaves `*input` NULL. */
hepreco_status hr_open_all_tables(hr_chain_setup *setup, const char *path, hr_event_reader **input, hr_error *error);

/* Takes a file's reader, for the table that fits it best, with all its columns. */
hepreco_status hr_add_any_table(hr_chain_setup *setup, hr_reader *reader, hr_event_reader **input, hr_error *error);

/* If the request names no chain, gives it that of its first input's record, or else the first of all. */
void hr_choose_chain(hepreco_request *request);

/* The chain of the record of a file or a folder or, with none, the one that has most of its columns. */
const hr_chain_tools *hr_recognise_chain(const hepreco_request *request, const char *path);

/* Opens a folder's table of that name, or a plain file whatever its name. NULL on any failure. */
hr_reader *hr_try_table(const hepreco_request *request, const char *path, const char *name);

#endif
