/* What a chain offers to `hepreco explain`. */
#ifndef HR_TOOLS_EXPLAINER_H
#define HR_TOOLS_EXPLAINER_H

#include "core/arena.h"
#include "core/list.h"
#include "io/frame.h"

/* What became of a particle. */
typedef struct {
    int64_t event, particle;
    float pt, eta;
    bool is_findable;
    const char *stage, *cut; /* that lost it; NULL if it was found. Both are literals */
    double value, limit;     /* NaN where the cause has none */
    char place[160];         /* its layers and hits there */
} hr_explanation;

typedef HR_LIST(hr_explanation) hr_explanations;

typedef struct hr_explainer {
    const hr_schema *truth; /* the first is the chain's input too */
    int n_truth;
    const char *last_stage;
    const char *options[3][2]; /* keys and values that make the chain keep what is needed; ended by NULL */

    /* After the chain's run on one event, adds the explanations of its findable particles; or, unless `only` is NULL,
     * of the particle with that number. `findable` is the scorer's settings. It may run the chain again.
     * `memory` lasts for the call. */
    hepreco_status (*add_explanations)(hepreco_chain *chain, const hr_dataset *truth, const void *findable,
                                       const int64_t *only, hr_arena *memory, hr_explanations *explanations,
                                       hr_error *error);
} hr_explainer;

#endif
