/* Compares two outputs, stage by stage. */
#ifndef HR_TOOLS_COMPARE_COMPARISON_H
#define HR_TOOLS_COMPARE_COMPARISON_H

#include "io/request.h"
#include "tools/compare/differences.h"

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

#endif
