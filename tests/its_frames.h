/* Generated ITS time frames, runs on them, and their scores. */
#ifndef HR_TESTS_ITS_FRAMES_H
#define HR_TESTS_ITS_FRAMES_H

#include "pixel_events.h"

/* One time frame: "clusters", "particles" and "vertices". The options are the chain's and the simulation's. */
hr_dataset its_frame(const char *chain_options, const char *simulation);

/* Makes a chain and runs it to the tracks. `vertices` may be NULL. */
hepreco_chain *run_its(const char *options, const hepreco_table *clusters, const hepreco_table *vertices);

/* The same on a frame, with its true vertices. */
hepreco_chain *run_with_true_vertices(const char *options, const hr_dataset *frame);

/* One score, by its key. The truth has "clusters" and "particles". */
double its_score(hepreco_chain *chain, const hr_dataset *truth, const hepreco_table *tracks, const char *key);

/* A row's clusters. */
typedef struct {
    int32_t n, at[16];
} its_hits;

its_hits hits_in(const hepreco_table *table, int64_t row);

/* The rows of `a` whose clusters are those of a row of `b`. */
int64_t count_common(const hepreco_table *a, const hepreco_table *b);

#endif
