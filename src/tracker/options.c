/* The tracker's options, and the rounds of a detector that lists none. They were tuned on simulated events. */
#include "tracker/config.h"
#include "tracker/stages.h"

#define OPTION(name, type, ...) {#name, type, offsetof(hr_tracker_settings, name), __VA_ARGS__}

#define CANDIDATE_OPTIONS                                                                                              \
    OPTION(hit_chi2, HR_FLOAT, "25", "", "of a track's first hit in a layer", 0, 1e3),                                 \
        OPTION(overlap_chi2, HR_FLOAT, "20", "", "of its further hits there, on overlapping modules", 0, 1e3),         \
        OPTION(overlap_gain, HR_FLOAT, "2", "", "the most that such a hit adds to the log-likelihood", 0, 100),        \
        OPTION(module_gap, HR_FLOAT, "0.015", "cm", "hits nearer than this in depth count as on one module", 0, 10),   \
        OPTION(field_error, HR_FLOAT, "0.01", "T", "how well the field is known, for the search", 0, 10),              \
        OPTION(displaced_share, HR_FLOAT, "0.15", "", "of all particles, those expected away from the beam", 1e-6, 1),

#define VERTEX_OPTIONS HR_VERTEX_FIT_OPTIONS(offsetof(hr_tracker_settings, vertices)),

const hr_option hr_tracker_options[] = {
    OPTION(field, HR_TEXT, "", "T", "a uniform field along +z, in place of the detector's", 0, 0),
    OPTION(mass, HR_FLOAT, "0.13957", "GeV", "of every particle, for its scattering and energy loss", 0, 10),
    OPTION(assumed_pt, HR_FLOAT, "0.5", "GeV", "sets the scattering if there is no field", 0.01, 1e4),
    OPTION(hit_tolerance, HR_FLOAT, "0.5", "cm", "a hit further than this and 5 sigma from every layer is an error", 0,
           1e3),
    OPTION(max_cell_hits, HR_INT, "1000", "hits", "an event is refused if one cell of a layer's grid has more", 1, 1e6),
    HR_TRACKER_STAGES(HR_STAGE_OPTIONS){0}};

#define JSON(...) #__VA_ARGS__

// clang-format off
static const char default_rounds[] = JSON([
    /* Stiff tracks from the beam, complete or nearly so */
    {"seeds": "234|123", "min_pt": 0.45, "z_sigmas": 2.2, "seeds_per_hit": 3, "seed_likelihood": 0, "max_holes": 1,
     "holes_in_a_row": 1, "inward_gain": 5, "min_likelihood": 14},
    /* Softer ones */
    {"seeds": "234|123", "min_pt": 0.24, "max_pt": 0.47, "z_sigmas": 2.2, "seeds_per_hit": 3, "seed_likelihood": 0,
     "max_holes": 1, "holes_in_a_row": 1, "inward_gain": 5, "min_likelihood": 9},
    /* The softest, and those from the ends of the beam region */
    {"seeds": "234|123", "min_pt": 0.14, "z_sigmas": 3.2, "seeds_per_hit": 3, "seed_likelihood": 0, "max_holes": 1,
     "max_pairs": 130, "inward_gain": 4, "min_likelihood": 8},
    /* Those that lack a hit on the second to fourth layer, or end there */
    {"seeds": "123", "max_step": 1.7, "min_pt": 0.14, "max_tip": 0.05, "z_sigmas": 3.2, "scattering": 1.3,
     "max_pairs": 70, "max_holes": 2, "inward_gain": 2, "min_likelihood": 6},
    /* From decays near the beam */
    {"seeds": "234 345", "max_step": 1.7, "min_pt": 0.14, "max_tip": 1.5, "z_sigmas": 2.5, "max_pairs": 50,
     "scattering": 1.3, "inward_gain": 3, "min_likelihood": 5},
    /* Short tracks, and slow heavy particles */
    {"seeds": "123 234", "max_step": 1.7, "min_pt": 0.14, "max_tip": 0.3, "z_sigmas": 4, "max_pairs": 35,
     "scattering": 1.6, "inward_gain": 3, "min_likelihood": 0},
    /* From decays further out */
    {"seeds": "345 456", "max_step": 1.55, "min_pt": 0.18, "max_tip": 5, "z_sigmas": 2, "max_pairs": 35,
     "seeds_per_hit": 1, "scattering": 1.2, "inward_gain": 2, "min_likelihood": 2}
]);
// clang-format on

json_t *hr_tracker_rounds_of(const json_t *description)
{
    json_t *own = json_object_get(description, "rounds");
    return own ? json_incref(own) : json_loads(default_rounds, 0, NULL);
}
