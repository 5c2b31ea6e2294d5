/* The columns of a file that a request asks for, whatever the file's format. */
#ifndef HR_FIELDS_H
#define HR_FIELDS_H

#include "io/dialect.h"
#include "io/reader.h"

/* ---- values.c: from the text of a cell to a column's value ---- */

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

/* ---- fields.c ---- */

/* Empty when it is all zeros. */
typedef struct {
    hr_names names; /* of all the file's columns */
    hr_field *at, event;
    int n;
    hr_workers *workers;
    bool *is_constant; /* by cell: it could tell events apart too, so it may not change within one */
    bool has_events;   /* else the table holds for all events */
    size_t row_bytes, most_bytes;
    bool refuses_events; /* that are bad or too large; else `most_bytes` is the limit of a frame */
} hr_fields;

void hr_fields_free(hr_fields *fields);

/* Adds the name of the file's next column, as it is spelt there. */
hepreco_status hr_fields_add_name(hr_fields *fields, const char *name, hr_error *error);

/* The message does not name the file. */
hepreco_status hr_fields_choose(hr_fields *fields, const hr_selection *request, hr_error *error);

/* Whether the file's column at this place was chosen. */
bool hr_fields_include(const hr_fields *fields, int cell);

/* Gives the frame the chosen columns. */
hepreco_status hr_fields_bind(hr_fields *fields, hr_frame *frame, hr_error *error);

/* Whether an event, or a frame if events are not refused, may have so many rows, with lists of so many bytes. */
bool hr_fields_fit(const hr_fields *fields, int64_t n_rows, size_t list_bytes);

/* For a frame's last event, of n rows, which does not fit: refuses it, or fails without naming the file. */
hepreco_status hr_fields_overflow(const hr_fields *fields, hr_frame *frame, int64_t n_rows, hr_error *error);

/* Fails, without naming the file, for a constant cell that has changed. */
hepreco_status hr_fields_not_constant(const hr_fields *fields, int cell, hr_error *error);

#endif
