/* Named values that fill a struct, from text or from a JSON object. */
#ifndef HR_OPTIONS_H
#define HR_OPTIONS_H

#include "core/error.h"

#include <jansson.h>
#include <stdbool.h>

typedef enum {
    HR_FLAG,   /* bool */
    HR_INT,    /* int32_t */
    HR_FLOAT,  /* float */
    HR_DOUBLE, /* double */
    HR_BYTES,  /* size_t; the text may end in K, M, G or T (powers of 1024) */
    HR_CHOICE, /* int32_t or an enum: the place of the value in `unit`, which lists them as "a|b|c" */
    HR_TEXT,   /* const char *, borrowed */
    HR_JSON    /* const json_t *, borrowed; NULL if it is absent. Only in a JSON object */
} hr_option_type;

/* A list of these ends with {0}. */
typedef struct {
    const char *key;
    hr_option_type type;
    size_t offset;
    const char *fallback; /* the default, as text; NULL if a JSON object must have the key */
    const char *unit;
    const char *meaning;
    double least, greatest; /* for numbers; no limits if they are equal */
} hr_option;

/* NULL if there is none. */
const hr_option *hr_find_option(const hr_option *options, const char *key);

hepreco_status hr_parse_option(const hr_option *option, const char *text, void *target, hr_error *error);

/* Gives every option that has a default its default. */
hepreco_status hr_default_options(const hr_option *options, void *target, hr_error *error);

/* Sets the options that the object names. An unknown key is an error, which suggests the nearest. */
hepreco_status hr_update_options(const hr_option *options, const json_t *object, void *target, hr_error *error);

/* Defaults, then the object, which must name every option that has no default. */
hepreco_status hr_read_options(const hr_option *options, const json_t *object, void *target, hr_error *error);

/* Fails unless the list has n numbers within the limits. Fills whichever array is not NULL. */
hepreco_status hr_read_numbers(const json_t *list, const char *key, size_t n, double least, double greatest,
                               float *floats, double *doubles, hr_error *error);

/* The key nearest to a misspelt one: `best` (which may be NULL), or one of `options` that is nearer. */
const char *hr_nearest_key(const hr_option *options, const char *key, const char *best);

/* The fewest letters to add, drop, change or swap to make one word the other, in any letter case. */
int hr_edit_distance(const char *a, const char *b);

#endif
