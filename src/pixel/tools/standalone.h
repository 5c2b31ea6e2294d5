/* The data folder of pixeltrack-standalone. Each file may be gzipped. docs/pixel-raw.md has the layouts. */
#ifndef HR_PIXEL_TOOLS_STANDALONE_H
#define HR_PIXEL_TOOLS_STANDALONE_H

#include "io/frame.h"
#include "io/input.h"

/* Adds a frame for each conditions table of the pixel chain that the folder's files give. A file that is missing is an
 * error only if `needs_all`. */
hepreco_status hr_read_standalone_conditions(const char *folder, bool needs_all, hr_dataset *conditions,
                                             hr_error *error);

/* The reverse, in a folder that has none. The frames have all their columns, and modules in order. */
hepreco_status hr_write_standalone_conditions(const char *folder, const hr_dataset *conditions, hr_error *error);

/* The frame of that name, with the columns of the pixel chain's table or conditions. NULL if memory has run out. */
hr_frame *hr_pixel_frame(hr_dataset *set, const char *name, hr_error *error);

/* A frame's columns, typed: `(hr_cabling_rows){.rows = hr_frame_rows(frame)}`. It is from hr_pixel_frame. */
hr_rows hr_frame_rows(const hr_frame *frame);

/* raw.bin, event by event. The caller opens and closes its input. */
typedef struct {
    hr_input input;
    size_t most_bytes; /* an event with more is left in the frame as refused */
    int64_t n_events;  /* so far */
} hr_raw_file;

/* Appends the next event to a frame "raw", or sets `*ended`. With no frame it reads only the lengths. */
hepreco_status hr_read_raw_event(hr_raw_file *file, hr_frame *raw, bool *ended, hr_error *error);

/* Adds all the frame's events to the folder's raw.bin. */
hepreco_status hr_append_raw_events(const hr_frame *raw, const char *folder, hr_error *error);

/* An event's entries in digicluster.bin, tracks.bin and vertices.bin. */
typedef struct {
    uint32_t modules, words, clusters, tuples, vertices;
} hr_event_counts;

/* The caller frees `*counts`. */
hepreco_status hr_read_standalone_counts(const char *folder, hr_event_counts **counts, int64_t *n_events,
                                         hr_error *error);
hepreco_status hr_append_standalone_counts(const char *folder, const hr_event_counts *counts, hr_error *error);

#endif
