/* What a scorer made of each object, kept for the plots of `hepreco report`. */
#ifndef HR_TOOLS_SAMPLES_H
#define HR_TOOLS_SAMPLES_H

#include "io/frame.h"

typedef enum { HR_SIZE_IS_PT, HR_SIZE_IS_AMPLITUDE, HR_SIZE_IS_PARTICLES, HR_SIZE_IS_TRACKS } hr_size_kind;

typedef struct {
    /* A rate has the unit "%" and the value 0 or 1: "efficiency", "fake_rate", "vertex_efficiency" and so on.
     * Any other key names a fitted quantity, whose value is the fitted less the true one, and with the unit
     * "relative" that over the true one. Both are literals. */
    const char *key, *unit;
    double value;
    double error; /* that the fit claims; 0 if it claims none */
    double
        size;   /* a particle's or track's pT, a pulse's true amplitude, a collision's particles or a vertex's tracks */
    double eta; /* NaN if it has none */
    int32_t part;      /* of its event; 0 in a chain whose events have none */
    bool is_below_cut; /* too small for the score or the pulls, so it counts only in the plot against its size */
    hr_size_kind size_kind;
} hr_sample;

typedef struct hr_samples {
    /* The program calls this with the truth of the events whose samples follow. */
    hepreco_status (*begin)(struct hr_samples *samples, const hr_dataset *truth, hr_error *error);
    void (*add)(struct hr_samples *samples, const hr_sample *sample);
    void (*match)(struct hr_samples *samples, int64_t row, int64_t particle); /* may be NULL */
} hr_samples;

/* `samples` may be NULL. */
static inline void hr_add_sample(hr_samples *samples, hr_sample sample)
{
    if (samples)
        samples->add(samples, &sample);
}

/* The track in that row of its event is of the particle with that number. `samples` may be NULL. */
static inline void hr_add_match(hr_samples *samples, int64_t row, int64_t particle)
{
    if (samples && samples->match)
        samples->match(samples, row, particle);
}

/* Samples that are kept as the rows of a table. */
typedef struct {
    hr_samples samples; /* first, so that it leads back here */
    hr_frame *rows, *matches;
    hr_error error; /* the first failure */
} hr_sample_table;

/* Adds the tables "samples" and "matches". The truth that the scorer gets must be of one event at a time. */
hepreco_status hr_start_sample_table(hr_sample_table *table, hr_dataset *tables, hr_error *error);

#endif
