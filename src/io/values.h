/* From the text of a cell to a column's value. */
#ifndef HR_VALUES_H
#define HR_VALUES_H

#include "io/cells.h"
#include "io/frame.h"

typedef struct {
    hr_column_spec spec;
    const char *const *labels;
    int cell, column; /* its place in the file and in the frame */
    bool needs_value; /* so it may not be empty, NaN or infinite */
    bool is_inferred; /* its column's type follows from the cells */
} hr_field;

/* One value of the field's type. `mark` keeps the file's decimal point or comma: a file with both is ambiguous. */
hepreco_status hr_parse_value(const hr_field *field, const char *text, char *mark, void *value, hr_error *error);

/* Fills the field's column in the frame's last row. The text is overwritten. */
hepreco_status hr_store_cell(const hr_field *field, char *text, char *mark, hr_frame *frame, hr_error *error);

#endif
