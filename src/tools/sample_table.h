/* A scorer's samples, kept as the rows of a table. */
#ifndef HR_TOOLS_SAMPLE_TABLE_H
#define HR_TOOLS_SAMPLE_TABLE_H

#include "tools/samples.h"

typedef struct {
    hr_samples samples; /* first, so that it leads back here */
    hr_frame *rows, *matches;
    hr_error error; /* the first failure */
} hr_sample_table;

/* Adds the tables "samples" and "matches". The truth that the scorer gets must be of one event at a time. */
hepreco_status hr_start_sample_table(hr_sample_table *table, hr_dataset *tables, hr_error *error);

#endif
