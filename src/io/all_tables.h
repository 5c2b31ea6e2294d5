/* An input as it is, for a caller who wants its tables and not a run on them: the source's flag "all_tables". */
#ifndef HR_IO_ALL_TABLES_H
#define HR_IO_ALL_TABLES_H

#include "io/chain_setup.h"

/* Opens every table of a folder, or a file's one, with all their columns, and another project's hits with their truth
 * if that is beside them. Leaves `*input` NULL for what only the chain's usual way opens. */
hepreco_status hr_open_all_tables(hr_chain_setup *setup, const char *path, hr_event_reader **input, hr_error *error);

/* The chain of the input's record or, with none, the one that has most of its columns. */
hepreco_status hr_recognise_chain(const hepreco_request *request, const char *path, const hr_chain_tools **tools,
                                  hr_error *error);

#endif
