/* What makes two rows the same object for `hepreco compare`, and where their errors are. */
#include "ecal/tools/hooks.h"

static const hr_error_rule ecal_errors[] = {HR_ERROR_RULE("amplitude", "amplitude_error", HR_IS_ERROR),
                                            HR_ERROR_RULE("energy", "energy_error", HR_IS_ERROR),
                                            HR_ERROR_RULE("time", "time_error", HR_IS_ERROR),
                                            HR_ERROR_RULE("hit_time", "time_error", HR_IS_ERROR),
                                            {0}};

static const hr_identity identities[] = {
    {NULL, .keys = {"id"}, .errors = ecal_errors},
};

const hr_comparison_rules hr_ecal_comparison = {identities, HR_COUNT(identities),
                                                .essential = "amplitude|pedestal|time|energy", .loose = "oot?"};
