/* A small generated input for any chain, for the tests of what holds for all of them. */
#ifndef HR_TESTS_SAMPLES_H
#define HR_TESTS_SAMPLES_H

#include "pixel_events.h"

typedef struct {
    const char *chain, *input;
    hr_dataset events, conditions;
} sample;

enum { PIXEL_HITS, PIXEL_RAW, ITS_CLUSTERS, ECAL_DIGIS, N_SAMPLES };

/* `options` are the simulation's; NULL makes the events small. */
sample make_sample(int which, int64_t n_events, const char *options);
void free_sample(sample *made);

/* A chain with the sample's conditions, which keeps every stage's table. */
hepreco_chain *chain_for(const sample *made, const char *options);

hepreco_status run_sample(hepreco_chain *chain, const sample *made);

/* Both of these look at every table that the last run made. */
void assert_same_results(const hepreco_chain *expected, const hepreco_chain *actual, const char *what);
void assert_finite_results(const hepreco_chain *chain, const char *what);

#endif
