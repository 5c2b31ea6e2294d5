/* An output that a command is given, a folder or one file: which chain's tables it holds, and of which events. */
#ifndef HR_TOOLS_COMPARE_COMPARED_OUTPUT_H
#define HR_TOOLS_COMPARE_COMPARED_OUTPUT_H

#include "tools/compare/pairing.h"

/* event_order.c: whether several files can be read side by side, one event at a time, and in which order. */
typedef HR_LIST(int64_t) hr_event_numbers;

/* All zero, it has no events yet. */
typedef struct {
    hr_event_numbers events; /* each file so far has some of them, in this order */
    bool is_lost;            /* there is no such order */
} hr_event_order;

/* Lists a file's events without reading their values. False if that cannot be done: it is a pipe, has no column
 * "event", mixes its events' rows, or has a fault, which reading it will name. */
bool hr_scan_events(const hepreco_request *request, const char *path, hr_event_numbers *events);

hepreco_status hr_merge_order(hr_event_order *order, const hr_event_numbers *events, hr_error *error);

enum { HR_WHOLE_EVENT = -1 };

/* An event that a run refused, or one of its read-out frames. */
typedef struct {
    int64_t event, part;
} hr_refusal_mark;

typedef struct {
    const hepreco_request *request;
    const char *path;
    hr_reader *reader; /* of a file, until it is read; NULL for a folder */
    bool is_file;
    int fit[HR_N_KINDS][HR_MAX_TABLES]; /* how many of a table's columns it has; 0 if it cannot be that table */
    uint32_t tables[HR_N_KINDS];        /* a bit for each that it holds or, as a file, may be */
    hr_event_numbers events;            /* those known so far, sorted */
    bool lists_events;                  /* so all are known */
    hr_event_numbers listed;            /* in the order of that list */
    HR_LIST(hr_refusal_mark) refusals;  /* sorted */
} hr_compared_output;

/* Close it in any case. */
hepreco_status hr_open_compared(hr_compared_output *output, const hepreco_request *request, const char *path,
                                hr_error *error);
void hr_close_compared(hr_compared_output *output);

/* Sets `tables` by the best fit. `chain` and `stage` are NULL, or leave only that choice. */
void hr_recognise_compared(hr_compared_output *output, const char *chain, const char *stage);

/* Lets a file be any result of its chain whose keys it has, and not only the table that fits best. */
void hr_widen_compared(hr_compared_output *output);

/* "pixel tracks, vertices", for messages. */
void hr_describe_compared(const hr_compared_output *output, char *text, size_t bytes);

/* The file that has a table, in a buffer of PATH_MAX. `schema` may be NULL for a file. */
void hr_file_of_compared(const hr_compared_output *output, const hr_schema *schema, char *file);

/* Opens that file, of whose columns only the `required` must be there. Unless it is read `by_event`, its rows may come
 * in any order, and are one event with the column "event" if the file has it. */
hepreco_status hr_open_side(hr_compared_output *output, const hr_schema *schema, const char *const *required,
                            bool by_event, hr_side *side, hr_error *error);

/* Reads which parts of events the run refused, from the chain's table of them. */
hepreco_status hr_read_refused_parts(hr_compared_output *output, const hr_schema *refused, hr_error *error);
bool hr_is_refused(const hr_compared_output *output, int64_t event, int64_t part);

/* Makes these events known. They may repeat. */
hepreco_status hr_add_events(hr_compared_output *output, const int64_t *events, int64_t n, hr_error *error);
bool hr_has_event(const hr_compared_output *output, int64_t event);

#endif
