/* An output that a command is given, a folder or one file: which chain's tables it holds, and of which events. */
#ifndef HR_OPERAND_H
#define HR_OPERAND_H

#include "chain/kinds.h"
#include "io/reader.h"

typedef struct {
    const char *path;
    hr_reader *reader; /* of a file, until it is read; NULL for a folder */
    bool is_file;
    int fit[HR_N_KINDS][HR_MAX_TABLES]; /* how many of a table's columns it has; 0 if it cannot be that table */
    uint32_t tables[HR_N_KINDS];        /* a bit for each that it holds or, as a file, may be */
    int64_t *events, n_events;          /* those known so far, sorted */
    bool lists_events;                  /* so all are known */
} hr_operand;

/* Close it in any case. */
hepreco_status hr_open_operand(hr_operand *operand, const char *path, hr_error *error);
void hr_close_operand(hr_operand *operand);

/* Sets `tables` by the best fit. `chain` and `stage` are NULL, or leave only that choice. */
void hr_recognise_operand(hr_operand *operand, const char *chain, const char *stage);

/* "pixel tracks, vertices", for messages. */
void hr_describe_operand(const hr_operand *operand, char *text, size_t bytes);

/* Reads a table's rows in any order, as one event with the column "event" if the file has it. Only the `required`
 * columns must be there. `schema` may be NULL for a file. `file`, a buffer of PATH_MAX, gets its name. */
hepreco_status hr_read_operand(hr_operand *operand, const hr_schema *schema, const char *const *required,
                               hr_frame *frame, char *file, hr_error *error);

/* Makes these events known. They may repeat. */
hepreco_status hr_add_events(hr_operand *operand, const int64_t *events, int64_t n, hr_error *error);
bool hr_has_event(const hr_operand *operand, int64_t event);

#endif
