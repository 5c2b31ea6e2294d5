/* What a chain offers to `hepreco explain`. */
#ifndef HR_TOOLS_EXPLAINER_H
#define HR_TOOLS_EXPLAINER_H

#include "core/arena.h"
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

/* Sets the cause, and returns true. */
static inline bool hr_blame(hr_explanation *explanation, const char *stage, const char *cut, double value, double limit)
{
    explanation->stage = stage, explanation->cut = cut, explanation->value = value, explanation->limit = limit;
    return true;
}

/* One event, on which the chain has just run. */
typedef struct {
    hepreco_chain *chain;
    const hepreco_table *hits, *particles; /* the explainer's truth */
    const void *findable;                  /* the scorer's settings */
    const int64_t *only;                   /* NULL, or the number of the one particle that is asked about */
    hr_explanation *explanations;          /* by particle; each has its event, number, pT and eta already */
    hr_arena memory;
} hr_inquiry;

static inline bool hr_is_asked(const hr_inquiry *inquiry, const hr_explanation *explanation)
{
    return inquiry->only ? explanation->particle == *inquiry->only : explanation->is_findable;
}

typedef struct hr_explainer {
    const hr_schema *truth; /* the chain's input with its particles' numbers, then the particles */
    int n_truth;
    const char *last_stage;
    const char *options[3][2]; /* keys and values that make the chain keep what is needed; ended by NULL */

    /* Marks the findable particles, and explains those that are asked about. It may run the chain again. */
    hepreco_status (*explain)(hr_inquiry *inquiry, hr_error *error);
} hr_explainer;

#endif
