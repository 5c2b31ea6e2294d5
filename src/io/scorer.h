/* What a chain's comparison with the truth offers to the tools and the tests. */
#ifndef HR_IO_SCORER_H
#define HR_IO_SCORER_H

#include "core/options.h"
#include "core/schema.h"

struct hr_score;   /* tools/figures.h */
struct hr_samples; /* tools/samples.h */

typedef struct {
    const hr_option *options; /* set by --set; may be NULL */
    size_t settings_bytes;

    /* The tables that it reads, named as the simulator's frames and the chain's stages, and so as the files. */
    const hr_schema *truth, *results;
    int n_truth, n_results;
    uint32_t optional_truth, optional_results; /* a bit for each that may be absent */

    /* `chain` is prepared, and may be read during this call. `settings` outlives the state. */
    hepreco_status (*create)(void **state, const hepreco_chain *chain, const void *settings, hr_error *error);

    /* The events that follow are of this chain's detector and field. May be NULL. */
    void (*use_chain)(void *state, const hepreco_chain *chain);

    /* If a result's schema has a `refusal`: that table, or NULL, whose parts of events the next `add` leaves out. */
    void (*leave_out)(void *state, const hepreco_table *refused);

    /* Adds some events. The tables are in the order of the schemas, NULL if absent, and all have the same events.
     * Each column has its schema's type and lies side by side; one that is not HR_REQUIRED may be missing. */
    hepreco_status (*add)(void *state, const hepreco_table *const *truth, const hepreco_table *const *results,
                          hr_error *error);

    /* Returns how many scores there are: HR_MAX_SCORES at most. */
    int (*summarise)(void *state, struct hr_score *scores);

    void (*destroy)(void *state);

    /* From now on `add` also gives each object that it judges to `samples`. May be NULL. */
    void (*keep_samples)(void *state, struct hr_samples *samples);
} hr_scorer;

#endif
