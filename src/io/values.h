/* From the text of a cell to a column's value. */
#ifndef HR_VALUES_H
#define HR_VALUES_H

#include "io/frame.h"

typedef struct {
    hr_column_spec spec;
    const char *const *labels;
    int cell, column; /* its place in the file and in the frame */
    bool needs_value; /* so it may not be empty, NaN or infinite */
    bool is_inferred; /* its column's type follows from the cells */
    bool drops_words; /* so it has one label, however many there are */
} hr_field;

/* How a file writes its numbers. */
typedef struct {
    char mark;      /* its decimal point or comma, once one is seen: a file with both is ambiguous */
    char thousands; /* 0, or what would divide the thousands in a file with its separator */
} hr_notation;

/* One value of the field's type. One that is understood but impossible, such as NaN, is HEPRECO_ERR_REFUSED. */
hepreco_status hr_parse_value(const hr_field *field, const char *text, hr_notation *notation, void *value,
                              hr_error *error);

/* Fills the field's column in the frame's last row. The text is overwritten. */
hepreco_status hr_store_cell(const hr_field *field, char *text, hr_notation *notation, hr_frame *frame,
                             hr_error *error);

/* How many of the values come before the first that is NaN or infinite. */
int64_t hr_count_finite(const void *values, hepreco_type type, int64_t n);

#endif
