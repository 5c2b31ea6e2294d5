/* Says which stage and which cut lost each findable particle. */
#ifndef HR_TOOLS_EXPLANATION_H
#define HR_TOOLS_EXPLANATION_H

#include "tools/explainer.h"
#include "tools/true_events.h"

typedef struct {
    bool has_particle; /* only the particle of that number, findable or not */
    int64_t particle;
    bool is_summary; /* no particles are listed */
} hr_explanation_request;

/* Reads all the events of a source of the explainer's truth, and fills the object `result`. It changes the chain's
 * options. */
hepreco_status hr_explain(const hr_explainer *explainer, hr_truth_source *source, const hr_explanation_request *request,
                          json_t *result, hr_error *error);

#endif
