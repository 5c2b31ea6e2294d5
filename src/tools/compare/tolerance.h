/* How far two values of a column are apart, and whether that is allowed. */
#ifndef HR_TOOLS_COMPARE_TOLERANCE_H
#define HR_TOOLS_COMPARE_TOLERANCE_H

#include "tools/compare/pairing.h"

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

/* The rule for one column of the rows that are now paired. */
typedef struct {
    const hr_shared_column *column;
    bool is_real, is_angle, is_single;
    const hr_error_rule *rule;
    const float *sources[2];      /* by side: its errors, or NULL */
    const float *variances[2];    /* in A: of the two values of which it is the covariance, or NULL */
    double limits[HR_N_MEASURES]; /* negative where there is none */
    bool is_own[HR_N_MEASURES];   /* the limit was given for this column by name */
    hr_leeway leeway;             /* for values with no error; zeros unless all columns have a limit in sigmas */
} hr_judge;

hr_judge hr_choose_judge(const hr_pairing *pairing, const hr_tolerances *tolerances, const hr_shared_column *column);

/* For two values that are unequal. `sizes` gets their difference in each measure, or NaN where that does not apply. */
bool hr_is_beyond(const hr_judge *judge, const int64_t rows[2], double sizes[HR_N_MEASURES]);

/* For people: "0.05 sigma". */
void hr_describe_judge(const hr_judge *judge, char *text, size_t bytes);

/* ---- differences.c: what differs between the matched rows of a table, as JSON ---- */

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
