/* What a chain's comparison with the truth offers to the tools and the tests. */
#ifndef HR_IO_SCORER_H
#define HR_IO_SCORER_H

#include "core/arena.h"
#include "core/options.h"
#include "core/schema.h"

struct hr_score;   /* tools/figures.h */
struct hr_samples; /* tools/samples.h */

/* A scorer's state starts with this, and is zeros otherwise. */
typedef struct {
    const void *settings;
    hr_arena scratch;           /* cleared before each event */
    struct hr_samples *samples; /* NULL, or what `add` also gives each object that it judges */
} hr_tally;

typedef struct {
    const hr_option *options; /* set by --set; may be NULL */
    size_t settings_bytes, state_bytes;

    /* The tables that it reads, named as the simulator's frames and the chain's stages, and so as the files. */
    const hr_schema *truth, *results;
    int n_truth, n_results;
    uint32_t optional_truth, optional_results; /* a bit for each that may be absent */

    /* The events that follow are of this prepared chain's detector and field. May be NULL. */
    void (*use_chain)(void *state, const hepreco_chain *chain);

    /* Adds one event. The tables are in the order of the schemas, NULL if absent, and all have the same events.
     * Each column has its schema's type and lies side by side; one that is not HR_REQUIRED may be missing. */
    hepreco_status (*add)(void *state, const hepreco_table *const *truth, const hepreco_table *const *results,
                          int64_t event, hr_error *error);

    /* Returns how many scores there are: HR_MAX_SCORES at most. */
    int (*summarise)(void *state, struct hr_score *scores);
} hr_scorer;

/* The settings outlive the state. NULL if memory is short. */
hr_tally *hr_create_tally(const hr_scorer *scorer, const void *settings);
void hr_destroy_tally(hr_tally *state);

#endif
