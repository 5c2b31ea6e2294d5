/* The ITS tracker in the program. */
#include "cli/frontend.h"

const hr_frontend hr_its_frontend = {
    .kind = &hr_its_kind,
    .about = "ALICE ITS vertices and tracks, from time frames of clusters",
    .examples = "  hepreco its clusters.csv.gz -o out",
    .flags = "vertices",
    .input = "clusters",
};
