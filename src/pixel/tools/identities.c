/* What makes two rows the same object for `hepreco compare`, and where their errors are. */
#include "pixel/tools/hooks.h"

#include "pixel/tables.h"

static const hr_identity identities[] = {
    {"raw", .keys = {"fed"}},
    {"digis", .keys = {"module", "row", "col"}, .number = "word", .none_column = "module", .none = 9999},
    {"clusters", .keys = {"module", "min_row", "min_col"}, .number = "cluster"},
    {"hits", .more_keys = {"module", "layer"}, .position = {"x", "y", "z"}, .number = "hit", .number_is_a_hint = true,
     .errors = hr_track_errors},
    {"doublets", .keys = {"inner", "outer"}},
    {"connections", .keys = {"inner", "middle", "outer"}},
    {"tuples", .keys = {"hits"}, .number = "tuple"},
    {"fits", .keys = {"tuple"}, .errors = hr_track_errors},
    {"tracks", .keys = {"hits"}, .number = "track", .grouping = "vertex", .least_quality = HR_LOOSE,
     .errors = hr_track_errors},
    {"vertices", .position = {"z"}, .number = "vertex", .errors = hr_track_errors},
    {"adaptive_vertices", .position = {"z"}, .number = "vertex", .errors = hr_track_errors},
    {"adaptive_links", .keys = {"track"}, .grouping = "vertex"},
};

static const hr_link links[] = {{"digis", "digis", false},   {"inner", "hits", true},   {"middle", "hits", true},
                                {"outer", "hits", true},     {"hits", "hits", true},    {"tuple", "tuples", false},
                                {"tracks", "tracks", false}, {"track", "tracks", false}};

const hr_comparison_rules hr_pixel_comparison = {identities, HR_COUNT(identities), links, HR_COUNT(links),
                                                 .faults = "errors"};
