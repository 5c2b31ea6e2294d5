/* A table's bytes, appended block by block until they become an HDF5 file. Unlike that, a spool can be cut back to a
 * checkpoint, and survives a kill. It is never read by another version.
 *
 * A block is an hr_spool_block and then arrays: the events' numbers, statuses and rows' ends, and if it has rows, each
 * column's values, after its lists' ends if it has those. Each array has its length before it. All but the values are
 * int64_t, and the ends count from the block's start. */
#ifndef HR_SPOOL_H
#define HR_SPOOL_H

#include "core/table.h"

#include <stdio.h>

typedef struct {
    int64_t n_events, n_rows;
} hr_spool_block;

/* These two are as those of io/writer.h. The header is JSON, and is kept outside the spool:
 * [event_position, [name, type, is_list, [label...]]...] */
char *hr_spool_header(const hepreco_table *table, int event_position);
int hr_write_spool_rows(FILE *file, const hepreco_table *table, int event_position, int threads);

#endif
