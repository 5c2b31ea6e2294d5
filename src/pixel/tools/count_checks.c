/* What a run tells of raw data: the FEDs' errors, and with --validate the events whose counts are off. */
#include "pixel/tools/hooks.h"

#include "pixel/readout.h"
#include "pixel/tools/counts.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_ERRORS_SHOWN = 5 };

typedef struct {
    int64_t n_errors, by_cause[HR_N_CAUSES];
    hr_event_counts *expected; /* by event number */
    int64_t n_expected, n_checked, n_failed;
} checks;

#define LABEL(name, label, code) label,
static const char *const causes[] = {HR_RAW_CAUSES(LABEL)};

hepreco_status hr_begin_pixel_checks(hr_chain_setup *setup, const char *raw_folder, hr_error *error)
{
    checks *state = setup->state = calloc(1, sizeof *state);
    if (!state)
        return hr_out_of_memory(error);
    if (!hr_flag_value(setup->request, "validate"))
        return HEPRECO_OK;
    if (!raw_folder)
        return hr_fail(error, HEPRECO_ERR_USAGE, "--validate needs a folder of raw data");
    setup->stands_alone = true;
    HR_TRY(hr_read_standalone_counts(raw_folder, &state->expected, &state->n_expected, error));
    const char *dumped = json_string_value(json_object_get(setup->chain->choices, "dump"));
    json_t *stages = json_sprintf("%s%s" HR_COUNTED_STAGES, dumped ? dumped : "", dumped ? "," : "");
    hepreco_status status =
        stages ? hr_chain_status(setup->chain, hepreco_set(setup->chain, "dump", json_string_value(stages)), error)
               : hr_out_of_memory(error);
    json_decref(stages);
    return status;
}

static void count_errors(const hr_chain_setup *setup, checks *state, const hepreco_table *errors)
{
    const int32_t *fed = hepreco_table_column(errors, "fed")->data,
                  *cause = hepreco_table_column(errors, "cause")->data;
    for (int64_t event = 0; event < errors->n_events; event++)
        for (int64_t row = errors->offsets[event]; row < errors->offsets[event + 1]; row++) {
            state->by_cause[cause[row]]++;
            if (state->n_errors++ < MOST_ERRORS_SHOWN)
                hr_tell(setup->request, HEPRECO_WARNING, "event %" PRId64 ", FED %d: %s",
                        hepreco_table_event_number(errors, event), fed[row], causes[cause[row]]);
        }
}

/* In the stages that the run reached. */
static bool agree(const hepreco_chain *chain, hr_event_counts found, const hr_event_counts *expected, char *text,
                  size_t bytes)
{
    if (!hepreco_output(chain, "clusters") && !hepreco_output(chain, "hits"))
        found.clusters = expected->clusters;
    if (!hepreco_output(chain, "tuples"))
        found.tuples = expected->tuples;
    if (!hepreco_output(chain, "vertices"))
        found.vertices = expected->vertices;
    return hr_counts_agree(&found, expected, text, bytes);
}

hepreco_status hr_check_pixel_run(hr_chain_setup *setup, hr_error *error)
{
    checks *state = setup->state;
    const hepreco_table *errors = hepreco_output(setup->chain, "errors"),
                        *digis = hepreco_output(setup->chain, "digis");
    if (errors && errors->n_rows)
        count_errors(setup, state, errors);
    if (hr_flag_value(setup->request, "validate") && !digis)
        return hr_fail(error, HEPRECO_ERR_USAGE, "--validate needs raw data in every input");
    for (int64_t event = 0; hr_flag_value(setup->request, "validate") && event < digis->n_events; event++) {
        int64_t number = hepreco_table_event_number(digis, event);
        char differences[256] = "the count files end before it";
        hr_event_counts found;
        HR_TRY(hr_count_event(setup->chain, event, &found, error));
        state->n_checked++;
        int64_t own = number - setup->number_shift;
        if (own < state->n_expected &&
            agree(setup->chain, found, &state->expected[own], differences, sizeof differences))
            continue;
        state->n_failed++;
        hr_tell(setup->request, HEPRECO_WARNING, "event %" PRId64 " fails validation: %s", number, differences);
    }
    return HEPRECO_OK;
}

bool hr_sum_up_pixel_checks(const hr_chain_setup *setup)
{
    const checks *state = setup->state;
    for (int cause = 0; cause < HR_N_CAUSES; cause++)
        if (state->by_cause[cause])
            hr_tell(setup->request, HEPRECO_WARNING, "errors in the raw data: %" PRId64 " %s", state->by_cause[cause],
                    causes[cause]);
    if (hr_flag_value(setup->request, "validate"))
        hr_tell(setup->request, HEPRECO_WARNING, "%" PRId64 " of %" PRId64 " events pass validation",
                state->n_checked - state->n_failed, state->n_checked);
    return state->n_failed == 0;
}

void hr_end_pixel_checks(hr_chain_setup *setup) { free(((checks *)setup->state)->expected); }
