/* All that is guessed about a table as people save it: its header, separator, comments, missing values and names.
 * docs/formats.md lists what is accepted. */
#ifndef HR_DIALECT_H
#define HR_DIALECT_H

#include "io/cells.h"

typedef struct {
    char **at;
    int n;
} hr_names;

/* Chooses the header and the separator from the first lines in the buffer, and makes that header the current row. */
hepreco_status hr_find_header(hr_sheet *sheet, hr_error *error);

hr_text_line hr_classify_line(const char *start, size_t bytes);

/* Fails if the comment may be a row instead, such as one that starts with a spreadsheet's #N/A. */
hepreco_status hr_check_comment(hr_sheet *sheet, hr_text_line line, hr_error *error);

/* Whether the current row is the header again, as in files that were joined with cat; and whether it starts as R's do.
 */
bool hr_repeats_header(const hr_sheet *sheet, hr_names names);
bool hr_starts_with_row_name(const hr_sheet *sheet);

/* What would divide the thousands in a file with this separator, or 0. */
char hr_thousands_mark(const hr_sheet *sheet);

/* Whether it is one of the words that programs write where there is no finite number. */
bool hr_is_special(const char *text, double *value);

/* Rewrites a header's cell in lower case, with underscores, and without a ROOT type or one of our own units. */
void hr_make_plain_name(char *name);

/* The place of the column, or -1. A name without its underscores will do, if none has them. `*twin`, unless that is
 * NULL, is the place of another that would do as well, or -1. */
int hr_find_name(hr_names names, const char *name, int *twin);

/* The place of a column that has this name and then a unit that is not ours, as "x [mm]" has; or -1. */
int hr_find_foreign_unit(hr_names names, const char *name);

#endif
