/* What differs between the matched rows of a table, as JSON. */
#ifndef HR_TOOLS_COMPARE_DIFFERENCES_H
#define HR_TOOLS_COMPARE_DIFFERENCES_H

#include "tools/compare/tolerance.h"

#include <stdio.h>

/* The sums over all the events of one table. */
typedef struct hr_differences hr_differences;

/* Adds the rows that are now paired. `*sums` is NULL at first; the caller frees it in any case. */
hepreco_status hr_add_differences(hr_differences **sums, const hr_pairing *pairing, const hr_tolerances *tolerances,
                                  hr_error *error);
void hr_free_differences(hr_differences *sums);

/* Adds the counts, "columns", "examples" and "passes" to `result`. Call it once. */
hepreco_status hr_list_differences(hr_differences *sums, json_t *result, hr_error *error);

/* The whole comparison, for people. */
void hr_print_comparison(FILE *text, const json_t *comparison);

#endif
