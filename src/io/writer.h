/* Tables as CSV. */
#ifndef HR_WRITER_H
#define HR_WRITER_H

#include "core/table.h"

#include <stdio.h>

/* The header's line, which the caller frees; NULL if memory has run out. "event" comes after `event_position` columns,
 * and is left out if that is negative. */
char *hr_csv_header(const hepreco_table *table, int event_position);

/* Writes the rows of a table on the host, formatted on several threads. Returns 0, or errno's value. */
int hr_write_csv_rows(FILE *file, const hepreco_table *table, int event_position, int threads);

#endif
