/* What the tests of raw data, digis and clusters share. */
#ifndef HR_TESTS_RAW_SUPPORT_H
#define HR_TESTS_RAW_SUPPORT_H

#include "pixel/tools/simulation/raw.h"
#include "pixel/tools/standalone.h"
#include "support.h"

#define assert_done(error, call) cr_assert_eq(call, HEPRECO_OK, "%s", (error).message)

typedef struct {
    hr_dataset conditions, events;
    hr_arena memory; /* of the simulation */
    hr_raw_sim *sim; /* NULL for the CMS event */
} raw_sample;

/* Events with little pile-up. */
raw_sample *simulate_raw(const char *options, int n_events);

/* A file of the shared CMS folder. */
raw_sample *read_cms_raw(const char *name);

void free_raw_sample(raw_sample *sample);

/* A pixel chain with the sample's conditions. */
hepreco_chain *raw_chain(const raw_sample *sample, const char *options);

/* Runs the chain from one table, and returns the stage's. */
const hepreco_table *run_from(hepreco_chain *chain, const char *input, const hepreco_table *table, const char *stage);

/* A column of 32-bit integers. */
const int32_t *integers(const hepreco_table *table, const char *column);

/* A copy with the rows of each event in another order. */
hr_frame shuffled(const hepreco_table *table);

#endif
