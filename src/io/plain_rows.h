/* The quick way through a CSV file. A row is plain if the cells that are read are bare numbers, it has no quotes, and
 * it is of the same event as the line before it. Runs of such rows are parsed ahead, a block at a time and by several
 * threads. Every other line is left to csv_reader.c, which alone knows the dialects and finds the faults. */
#ifndef HR_PLAIN_ROWS_H
#define HR_PLAIN_ROWS_H

#include "io/cells.h"
#include "io/fields.h"

typedef struct hr_plain_rows hr_plain_rows;

/* The sheet and the fields must outlive it. NULL if memory is short. */
hr_plain_rows *hr_plain_rows_create(hr_sheet *sheet, const hr_fields *fields);
void hr_plain_rows_destroy(hr_plain_rows *plain);

/* Goes past the plain rows that follow the sheet's current row, as far as their block goes. If it `stores` them, they
 * are fills of the frame. The frame, which may be NULL, is completed before its fills would become invalid. `mark` is
 * the decimal mark that the file has shown so far, or 0. */
hepreco_status hr_take_plain_rows(hr_plain_rows *plain, char mark, hr_frame *frame, bool stores, hr_error *error);

#endif
