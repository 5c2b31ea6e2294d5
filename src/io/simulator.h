/* What a chain's event generator offers to the program and the tests. */
#ifndef HR_IO_SIMULATOR_H
#define HR_IO_SIMULATOR_H

#include "core/arena.h"
#include "core/options.h"
#include "io/frame.h"

typedef struct {
    const hr_option *options; /* set by --set; no key may be one of the chain's, "seed" or "events" */
    size_t settings_bytes, state_bytes;
    int64_t default_events; /* of a run with no input: a few seconds' worth */
    const char *inputs[4];  /* the frames that are the chain's input, ended by NULL; the others are truth */

    /* `chain` is prepared, so its description and settings can be read during this call. Frames put in `conditions`
     * are then given to the chain under their names, and `simulate` writes them to <name>.csv. The state starts as
     * zeros, and lasts as long as `settings` and what it takes from `memory`. */
    hepreco_status (*create)(void *state, hr_arena *memory, const hepreco_chain *chain, const void *settings,
                             hr_dataset *conditions, hr_error *error);

    /* Appends an event of this number to each of its frames (hr_dataset_begin_event), which are named as their
     * files: "hits", "particles". The event depends on the seed and the number alone.
     * Several threads call this at once, each with a dataset of its own. */
    hepreco_status (*add_event)(const void *state, uint64_t seed, int64_t number, hr_dataset *events, hr_error *error);
} hr_simulator;

#endif
