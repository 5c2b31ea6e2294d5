/* Compares two outputs, stage by stage. */
#ifndef HR_TOOLS_COMPARE_COMPARISON_H
#define HR_TOOLS_COMPARE_COMPARISON_H

#include "tools/compare/compared_output.h"
#include "tools/compare/tolerance.h"

typedef enum { HR_SAME_EVENTS, HR_COMMON_EVENTS, HR_ALL_EVENTS } hr_event_choice;

/* Nested: one side may have more columns than the other, but for the essential ones. Common: any may be left out. */
typedef enum { HR_NESTED_COLUMNS, HR_COMMON_COLUMNS } hr_column_choice;

typedef struct {
    const hepreco_request *given;
    const char *paths[2];
    const char *chain, *stage;                  /* NULL unless the user names them */
    const char *keys[HR_MAX_KEYS + 1];          /* the user's, ended by NULL */
    const char *ignored[HR_MAX_TOLERANCES + 1]; /* likewise */
    hr_event_choice events;
    hr_column_choice columns;
    double window; /* cm */
    hr_tolerances tolerances;
} hr_comparison_request;

/* Fills the object `result`. Fails if the two cannot be compared. */
hepreco_status hr_compare(const hr_comparison_request *request, json_t *result, hr_error *error);

/* ---- stage_comparison.c: one table of the two, an event at a time or all at once ---- */

/* What the tables of a comparison share. */
typedef struct {
    const hr_comparison_request *request;
    hr_compared_output outputs[2];
    const hr_kind *kind;                   /* NULL for two files that are no chain's */
    hr_renumbering numbers[HR_MAX_TABLES]; /* in the events that were read last */
    json_t *seen_columns, *notes;
    hr_workers *workers;

    /* If a run wrote tables that its chain lacks, `kind` points to this copy. They have no columns that it knows. */
    hr_kind with_added;
    hr_schema tables[HR_MAX_TABLES];
    json_t *records[2]; /* hold their names */
} hr_comparison;

/* All zero but for `place`, it is ready. */
typedef struct {
    int place; /* among the chain's tables; -1 for two files that are no chain's */
    hr_pairing pairing;
    hr_differences *differences;
    int64_t n_rows[2];
    json_t *result;
} hr_stage_comparison;

/* Compares the event with this number, which is next in both files unless one lacks it; or, if it is NULL, all. The
 * tables of an event are compared in the chain's order, as later ones hold the numbers of earlier ones' rows. */
hepreco_status hr_compare_rows(hr_comparison *run, hr_stage_comparison *stage, const int64_t *event, hr_error *error);

/* After the last rows: appends the stage's result to the array. */
hepreco_status hr_finish_stage(hr_comparison *run, hr_stage_comparison *stage, json_t *results, hr_error *error);
void hr_free_stage(hr_stage_comparison *stage);

/* Fails, saying that only this side has the event. */
hepreco_status hr_other_events(const hr_comparison *run, int side, int64_t event, hr_error *error);

#endif
