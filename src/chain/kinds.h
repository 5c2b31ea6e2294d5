/* The chains. Each NAME has `hr_NAME_kind`, and in every variant `HR_NAME(hr_run_NAME)`. */
#ifndef HR_KINDS_H
#define HR_KINDS_H

#include "offload/kind.h"

// clang-format off
#define HR_KINDS(X) \
    X(pixel) \
    X(its) \
    X(ecal) \
    X(tracker) \
    /* the end of the list */
// clang-format on

#define HR_DECLARE_KIND(name) extern const hr_kind hr_##name##_kind;
HR_KINDS(HR_DECLARE_KIND)

#define HR_NUMBER_KIND(name) HR_KIND_NUMBER_##name,
enum { HR_KINDS(HR_NUMBER_KIND) HR_N_KINDS };

extern const hr_kind *const hr_kinds[HR_N_KINDS];

/* NULL if there is none. */
const hr_kind *hr_find_kind(const char *name);

/* The place of the table of that name, or -1. */
int hr_find_schema(const hr_schema *schemas, int n, const char *name);

#endif
