/* The data folder of pixeltrack-standalone. Each file may be gzipped. docs/pixel-raw.md has the layouts. */
#ifndef HR_PIXEL_TOOLS_STANDALONE_H
#define HR_PIXEL_TOOLS_STANDALONE_H

#include "io/frame.h"

#include <stdio.h>

/* Adds a frame for each conditions table of the pixel chain that the folder's files give. A file that is missing is an
 * error only if `needs_all`. */
hepreco_status hr_read_standalone_conditions(const char *folder, bool needs_all, hr_dataset *conditions,
                                             hr_error *error);

/* The reverse. The frames have all their columns, and modules in order. */
hepreco_status hr_write_standalone_conditions(const char *folder, const hr_dataset *conditions, hr_error *error);

/* The frame of that name, with the columns of the pixel chain's table or conditions. NULL if memory has run out. */
hr_frame *hr_pixel_frame(hr_dataset *set, const char *name, hr_error *error);

/* A frame's columns, typed: `(hr_cabling_rows){.rows = hr_frame_rows(frame)}`. It is from hr_pixel_frame. */
hr_rows hr_frame_rows(const hr_frame *frame);

/* raw.bin, event by event. */
typedef struct hr_raw_file hr_raw_file;

hepreco_status hr_open_raw_file(hr_raw_file **file, const char *path, hr_error *error);
void hr_close_raw_file(hr_raw_file *file);

/* Reads with those workers. An event that takes more than a quarter of the chain's memory is left in the frame as
 * refused.
 */
void hr_fit_raw_file_to(hr_raw_file *file, const hepreco_chain *chain, hr_workers *workers);

/* Appends an event of that number to a frame "raw", or sets `*ended`. With no frame it reads only the lengths. */
hepreco_status hr_read_raw_event(hr_raw_file *file, hr_frame *raw, int64_t number, bool *ended, hr_error *error);

/* All the frame's events. The caller checks the stream for errors. */
void hr_write_raw_events(FILE *file, const hr_frame *raw);

/* An event's entries in digicluster.bin, tracks.bin and vertices.bin. */
typedef struct {
    uint32_t modules, words, clusters, tuples, vertices;
} hr_event_counts;

/* The caller frees `*counts`. */
hepreco_status hr_read_standalone_counts(const char *folder, hr_event_counts **counts, int64_t *n_events,
                                         hr_error *error);
hepreco_status hr_append_standalone_counts(const char *folder, const hr_event_counts *counts, hr_error *error);

#endif
