/* What a run tells of raw data: the FEDs' errors, and with --validate the events whose counts are off. */
#include "pixel/tools/hooks.h"

#include "pixel/readout.h"

#include <inttypes.h>
#include <math.h>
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

static uint32_t rows_of(const hepreco_chain *chain, const char *stage, int64_t event)
{
    const hepreco_table *table = hepreco_output(chain, stage);
    return table ? (uint32_t)(table->offsets[event + 1] - table->offsets[event]) : 0;
}

hepreco_status hr_count_event(const hepreco_chain *chain, int64_t event, hr_event_counts *counts, hr_error *error)
{
    const hepreco_table *digis = hepreco_output(chain, "digis");
    *counts = (hr_event_counts){0, rows_of(chain, "digis", event),
                                rows_of(chain, hepreco_output(chain, "hits") ? "hits" : "clusters", event),
                                rows_of(chain, "tuples", event), rows_of(chain, "vertices", event)};
    const int32_t *module = (const int32_t *)hepreco_table_column(digis, "module")->data + digis->offsets[event];
    int32_t last = 0;
    for (uint32_t i = 0; i < counts->words; i++)
        last = module[i] > last ? module[i] : last;
    bool *has_digi = calloc((size_t)last + 1, sizeof *has_digi);
    if (!has_digi)
        return hr_out_of_memory(error);
    for (uint32_t i = 0; i < counts->words; i++)
        if (module[i] >= 0 && !has_digi[module[i]]) {
            has_digi[module[i]] = true;
            counts->modules++;
        }
    free(has_digi);
    return HEPRECO_OK;
}

/* Within the standalone's tolerances, in the stages that the run reached. If not, `text` says what differs. */
static bool agree(const hepreco_chain *chain, const hr_event_counts *found, const hr_event_counts *expected, char *text,
                  size_t bytes)
{
    const struct {
        const char *name;
        uint32_t found, expected;
        double too_far;
        bool is_reached;
    } counts[] = {
        {"modules", found->modules, expected->modules, 1, true},
        {"words", found->words, expected->words, 1, true},
        {"clusters", found->clusters, expected->clusters, 1,
         hepreco_output(chain, "clusters") || hepreco_output(chain, "hits")},
        {"tuples", found->tuples, expected->tuples, fmax(0.012 * expected->tuples, 1), hepreco_output(chain, "tuples")},
        {"vertices", found->vertices, expected->vertices, 2, hepreco_output(chain, "vertices")}};
    size_t length = 0;
    for (int i = 0; i < HR_COUNT(counts) && length < bytes; i++)
        if (counts[i].is_reached && fabs((double)counts[i].found - counts[i].expected) >= counts[i].too_far)
            length += (size_t)snprintf(text + length, bytes - length, "%s%u %s instead of %u", length ? ", " : "",
                                       counts[i].found, counts[i].name, counts[i].expected);
    return length == 0;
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
            agree(setup->chain, &found, &state->expected[own], differences, sizeof differences))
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
