/* One event for the report to draw: hits with their tracks, unless the chain has a drawing of its own. */
#ifndef HR_TOOLS_REPORT_DISPLAY_H
#define HR_TOOLS_REPORT_DISPLAY_H

#include "io/source.h"
#include "tools/report/binning.h"

enum { HR_SHOWN_OBJECTS = 6 };

/* What is drawn. The first run settles what the user has left open, so that the second shows the same. */
typedef struct {
    int64_t event;
    const char *part_column; /* NULL unless events have parts, of which one is drawn */
    int32_t part;
    uint32_t ids[HR_SHOWN_OBJECTS]; /* of the objects, where only some are drawn */
    int n_ids;
    bool has_event, has_part;
} hr_display_choice;

/* The chosen event, read or simulated again. */
typedef struct {
    hr_source source;
    bool is_ours; /* hepreco made the run, so the chain here gives the same tables */
} hr_replay;

/* The event's input of that name, or else what the chain makes of its inputs. */
hepreco_status hr_replayed_table(hr_replay *again, const char *name, const hepreco_table **table, hr_error *error);

enum { HR_MAX_DISTRIBUTIONS = 16 };

typedef struct hr_drawing {
    const char *key; /* of the event in a run's JSON. The asset KEY.js, if there is one, draws it in `drawOwnEvent` */
    /* `input` is the event's table of the chain's usual input. */
    hepreco_status (*draw)(hr_replay *again, const hepreco_table *input, const hr_dataset *results,
                           hr_display_choice *choice, json_t **drawn, hr_error *error);
    /* NULL, or a stage, and how the names start of those of its columns that another program's results may have. */
    const char *other_table, *other_columns;
    struct {
        const char *table; /* NULL after the last */
        hr_axis axis;      /* its key is the column */
    } distributions[HR_MAX_DISTRIBUTIONS];
} hr_drawing;

const hr_drawing *hr_drawing_of(const hr_chain_tools *tools);

/* Adds the drawing to `run`. `results` holds the chosen event, and `request` says how it was made: its
 * input is read or simulated again. */
hepreco_status hr_add_display(json_t *run, const hepreco_request *request, bool is_ours, const hr_dataset *results,
                              hr_display_choice *choice, hr_error *error);

/* report_run.c: all that the report shows of one run. It fills the object `run`. The inputs of `given` are the truth
 * that the user named, if any. */
hepreco_status hr_summarise_run(json_t *run, const char *output, const hepreco_request *given,
                                hr_display_choice *choice, hr_error *error);

#endif
