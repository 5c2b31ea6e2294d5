/* All that is guessed about a table as people save it: its header, separator, comments and the spelling of its names.
 * docs/formats.md lists what is accepted. */
#ifndef HR_DIALECT_H
#define HR_DIALECT_H

#include "io/cells.h"

/* Chooses the header and the separator from the first lines in the buffer, and makes that header the current row. */
hepreco_status hr_find_header(hr_sheet *sheet, hr_error *error);

/* Fails if the comment may be a row instead, such as one that starts with a spreadsheet's #N/A. */
hepreco_status hr_check_comment(hr_sheet *sheet, hr_text_line line, hr_error *error);

typedef struct {
    char **at;
    int n;
} hr_names;

/* Rewrites a header's cell in lower case, with underscores, and without a ROOT type or one of our own units. */
void hr_make_plain_name(char *name);

/* The place of the column, or -1. A name without its underscores will do, if none has them. `*twin`, unless that is
 * NULL, is the place of another that would do as well, or -1. */
int hr_find_name(hr_names names, const char *name, int *twin);

/* The place of a column that has this name and then a unit that is not ours, as "x [mm]" has; or -1. */
int hr_find_foreign_unit(hr_names names, const char *name);

#endif
