/* What makes two rows of a table the same object, and where their errors are.  */
#ifndef HR_TOOLS_COMPARE_IDENTITY_H
#define HR_TOOLS_COMPARE_IDENTITY_H

#include "offload/kind.h"

enum { HR_MAX_KEYS = 8 };

/* `source` is the error of `column`, or its variance, or that of its inverse, or that of its sinh. A covariance
 * has no error, and its sources are the two variances. */
typedef enum { HR_IS_ERROR, HR_IS_VARIANCE, HR_OF_INVERSE, HR_OF_SINH, HR_IS_COVARIANCE } hr_error_form;

typedef struct {
    const char *column, *source;
    hr_error_form form;
    const char *second_source;
} hr_error_rule;

/* What a value with no error may differ by, when the others are judged by theirs: the larger of the two. */
typedef struct {
    double relative, absolute;
} hr_leeway;

/* Lists of names end with NULL. */
typedef struct {
    const char *table;                 /* NULL for any table of the chain */
    const char *keys[HR_MAX_KEYS + 1]; /* equal in the same object */
    const char *more_keys[3];          /* likewise, if both files have them */
    const char *position[4];           /* among rows with equal keys, the nearest is the same object */
    const char *number;                /* the row's own, which is not compared */
    bool number_is_a_hint;             /* rows that are left over and have the same number are the same object */
    const char *grouping;              /* equal values form a group, whose own number does not matter */
    int least_quality;       /* if not 0, rows of a lower "quality" are rejected: they may be absent, or lack values */
    const char *none_column; /* NULL, or a column in which other programs write `none` where ours has -1 */
    int none;
    const hr_error_rule *errors; /* ends with {0} */
} hr_identity;

/* A column that holds the numbers of an earlier table's rows. */
typedef struct {
    const char *column, *table;
    bool is_of_input; /* so the numbers mean the same in two programs, even without that table */
} hr_link;

/* What a chain tells `compare`. The first identity that fits a table counts. */
typedef struct hr_comparison_rules {
    const hr_identity *identities;
    int n_identities;
    const hr_link *links;
    int n_links;
    const char *faults; /* NULL, or a table whose rows are the same only if all their columns are */
    /* Its columns beyond those of tracks and vertices. Each is NULL, or patterns such as "alpha|*_alpha". */
    const char *angles, *essential, *errors, *loose; /* the last are as uncertain as a chi2 */
} hr_comparison_rules;

// clang-format off
#define HR_ERROR_RULE(column, source, form) {column, source, form, NULL}
#define HR_COVARIANCE_RULE(column, first, second) {column, first, HR_IS_COVARIANCE, second}
// clang-format on

/* The errors of tracks with the contract's columns (phi and var_phi, and so on), and of a vertex's z. */
extern const hr_error_rule hr_track_errors[];

/* The chain's rules. Those of no chain, if it is NULL, are empty. */
const hr_comparison_rules *hr_rules_of(const hr_kind *kind);

/* The column that numbers the parts of the chain's events, such as read-out frames; NULL if they have none. */
const char *hr_part_column(const hr_kind *kind);

/* NULL for a list of faults. */
const hr_identity *hr_find_identity(const hr_comparison_rules *rules, const char *table);

/* NULL if the column is none. */
const hr_link *hr_find_link(const hr_comparison_rules *rules, const char *column);

bool hr_is_angle(const hr_comparison_rules *rules, const char *column);

/* Whether it is a measured value of the contract, without which two tables cannot be called the same. */
bool hr_is_essential(const hr_comparison_rules *rules, const char *column);

/* How many errors two values are apart. NaN if the source gives no error. */
double hr_sigmas_between(const hr_error_rule *rule, double a, double b, double source);

/* `rule` may be NULL. */
hr_leeway hr_leeway_of(const hr_comparison_rules *rules, const char *column, const hr_error_rule *rule);

bool hr_is_listed(const char *const *names, const char *name);

#endif
