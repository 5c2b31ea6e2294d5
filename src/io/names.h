/* The names in a header, however they are spelt. */
#ifndef HR_NAMES_H
#define HR_NAMES_H

typedef struct {
    char **at;
    int n;
} hr_names;

/* Rewrites a header's cell in lower case, with underscores, and without a ROOT type or one of our own units. */
void hr_make_plain_name(char *name);

/* The place of the column, or -1. A name without its underscores will do, if none has them. `*twin`, unless that is
 * NULL, is the place of another that would do as well, or -1. */
int hr_find_name(hr_names names, const char *name, int *twin);

/* The place of a column that has this name and then a unit that is not ours, as "x [mm]" has; or -1. */
int hr_find_foreign_unit(hr_names names, const char *name);

#endif
