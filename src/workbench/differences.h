/* What differs between the matched rows of a table, as JSON. docs/workbench.md lists the keys. */
#ifndef HR_DIFFERENCES_H
#define HR_DIFFERENCES_H

#include "workbench/pairing.h"

typedef enum { HR_ABSOLUTE, HR_RELATIVE, HR_ULPS, HR_SIGMAS, HR_N_MEASURES } hr_measure;

/* As flags and as keys of JSON. */
extern const char *const hr_measure_names[HR_N_MEASURES];

enum { HR_MAX_TOLERANCES = 256 };

typedef struct {
    struct {
        const char *column; /* NULL for every column of floats */
        hr_measure measure;
        double limit;
    } limits[HR_MAX_TOLERANCES];
    int n_limits;
    double unmatched, outliers; /* fractions of the objects */
    int n_shown;                /* examples of each kind */
} hr_tolerances;

/* Adds the counts, "columns", "examples" and "passes" to `result`. */
hepreco_status hr_list_differences(const hr_pairing *pairing, const hr_tolerances *tolerances, json_t *result,
                                   hr_error *error);

/* The whole comparison, for people. */
void hr_print_comparison(const json_t *comparison);

#endif
