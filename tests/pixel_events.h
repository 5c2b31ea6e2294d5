/* Generated pixel events, and their scores.
 *
 *   hepreco_chain *chain = new_chain("pixel", "");
 *   hr_dataset events = pixel_events(chain, 3, "pileup=5");
 *   assert_ok(chain, hepreco_input(chain, "hits", table_in(&events, "hits")));
 *   assert_ok(chain, hepreco_run(chain, NULL));
 *   cr_assert_gt(score_pixel(chain, &events, hepreco_output(chain, "tracks")).efficiency, 0.8);
 *   hr_dataset_free(&events);
 */
#ifndef HR_TESTS_PIXEL_EVENTS_H
#define HR_TESTS_PIXEL_EVENTS_H

#include "io/frame.h"
#include "pixel/tools/simulation/simulation.h"
#include "support.h"

/* "hits", "particles" and "vertices" for the chain's detector. The options are the simulation's, and "seed". */
hr_dataset pixel_events(hepreco_chain *chain, int64_t n_events, const char *options);

/* The defaults, then the "simulation" of the chain's description. */
hr_pixel_sim_settings usual_pixel_sim(hepreco_chain *chain);

const hepreco_table *table_in(const hr_dataset *events, const char *name);

/* A copy of the columns that the schema has, in its types. */
hr_frame in_types_of(const hr_schema *schema, const hepreco_table *table);

typedef struct {
    double efficiency, fake_rate, duplicate_rate, vertex_efficiency, pulls[5];
    int64_t findable, tracks;
} pixel_scores;

/* The truth has "hits" and "particles". */
pixel_scores score_pixel(hepreco_chain *chain, const hr_dataset *truth, const hepreco_table *tracks);

#endif
