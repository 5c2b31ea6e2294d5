/* The chains. Each has its hr_kind, its function in every variant, and its hr_chain_tools. */
#ifndef HR_KINDS_H
#define HR_KINDS_H

#include "offload/kind.h"

// clang-format off
#define HR_KINDS(X) \
    X(hr_pixel_kind, hr_run_pixel, hr_pixel_tools) \
    X(hr_its_kind, hr_run_its, hr_its_tools) \
    X(hr_ecal_kind, hr_run_ecal, hr_ecal_tools) \
    X(hr_tracker_kind, hr_run_tracker, hr_tracker_tools) \
    /* the end of the list */
// clang-format on

#define HR_DECLARE_KIND(kind, run, tools) extern const hr_kind kind;
HR_KINDS(HR_DECLARE_KIND)

#define HR_ONE_KIND(kind, run, tools) 1,
enum { HR_N_KINDS = sizeof((char[]){HR_KINDS(HR_ONE_KIND)}) };

extern const hr_kind *const hr_kinds[HR_N_KINDS];

/* NULL if there is none. */
const hr_kind *hr_find_kind(const char *name);

/* The place of the table of that name, or -1. */
int hr_find_schema(const hr_schema *schemas, int n, const char *name);

#endif
