/* The tracker in the tools. */
#include "tracker/tools/hooks.h"

#include "io/foreign_files.h"
#include "tools/compare/identity.h"
#include "tracker/config.h"

#include <inttypes.h>
#include <stdlib.h>

static int32_t layer_at(const hepreco_chain *chain, double r, double z)
{
    return hr_tracker_layer_of(chain->config, r, z);
}

static const hr_layer_finder layers = {layer_at, .is_a_column = false};

static hepreco_status open_table(hr_chain_setup *setup, hr_reader *reader, hr_event_reader **input, hr_error *error)
{
    return hr_open_acts_hits(setup, reader, &layers, input, error);
}

static hepreco_status open_truth(hr_chain_setup *setup, const char *path, hr_event_reader **input, hr_error *error)
{
    return hr_open_acts_truth(setup, path, &layers, input, error);
}

/* A field or a map that the command names comes before one that the input brings. */
static hepreco_status begin(hr_chain_setup *setup, const char *input, hr_error *error)
{
    const char *map = hr_flag_value(setup->request, "field_map");
    const char *field = json_string_value(json_object_get(setup->asked, "field"));
    if (map && !field)
        HR_TRY(hr_chain_status(setup->chain, hepreco_set(setup->chain, "field", ""), error));
    if (map)
        return hr_load_field_map(setup, map, error);
    if (!input || (field && *field) || !(setup->input_record || hr_is_folder(input)))
        return HEPRECO_OK;
    return hr_take_conditions(setup, "field_map", input, error);
}

typedef struct {
    int64_t hit, track;
} assignment;

/* The challenge wants each hit once. Tracks count from 1 there, and track 0 has the unused hits. */
static hepreco_status write_event(const hepreco_table *hits, const hepreco_table *tracks, int64_t event, FILE *file,
                                  hr_error *error)
{
    const hepreco_column *number = hepreco_table_column(hits, "hit"), *list = hepreco_table_column(tracks, "hits");
    int64_t first = hits->offsets[event], n = hits->offsets[event + 1] - first, begin = tracks->offsets[event],
            end = tracks->offsets[event + 1];
    assignment *all = calloc((size_t)(n + list->offsets[end] - list->offsets[begin]) + 1, sizeof *all);
    if (!all)
        return hr_out_of_memory(error);
    for (int64_t i = 0; i < n; i++)
        all[i] = (assignment){number ? (int64_t)hr_column_value(number, first + i) : i, INT64_MAX};
    for (int64_t track = begin; track < end; track++)
        for (int64_t i = list->offsets[track]; i < list->offsets[track + 1]; i++)
            all[n++] = (assignment){(int64_t)hr_column_value(list, i), track - begin + 1};
    qsort(all, (size_t)n, sizeof *all, hr_by_two_int64s);
    for (int64_t i = 0; i < n; i++)
        if (i == 0 || all[i].hit != all[i - 1].hit)
            fprintf(file, "%" PRId64 ",%" PRId64 ",%" PRId64 "\n", hepreco_table_event_number(hits, event), all[i].hit,
                    all[i].track == INT64_MAX ? 0 : all[i].track);
    free(all);
    return HEPRECO_OK;
}

static hepreco_status write_submission(const hr_chain_setup *setup, const hr_dataset *inputs, FILE *file,
                                       hr_error *error)
{
    const hr_frame *hits = hr_dataset_find(inputs, "hits");
    const hepreco_table *tracks = hepreco_output(setup->chain, "tracks");
    tracks = tracks ? tracks : hepreco_output(setup->chain, "tuples");
    if (!hits || !tracks)
        return hr_fail(error, HEPRECO_ERR_USAGE, "--submission needs a run that reads hits and makes tracks");
    for (int64_t event = 0; event < hits->table.n_events; event++)
        if (!hepreco_refusal(setup->chain, event))
            HR_TRY(write_event(&hits->table, tracks, event, file, error));
    return HEPRECO_OK;
}

static const hr_flag flags[] = {
    {{"field-map", "FILE", "a table of the field in (r, z) or (x, y, z), or ACTS's text file", 2, 0},
     HR_MAKES_EVENTS | HR_STUDY,
     HR_INPUT_FLAG},
    {{"submission", "FILE", "also write the tracks as the TrackML challenge takes them", 1, 0},
     HR_RECONSTRUCT,
     HR_PLAIN_FLAG},
    {.tools = 0}};

static const hr_identity identities[] = {
    {"hits", .position = {"x", "y", "z"}, .number = "hit", .number_is_a_hint = true, .errors = hr_track_errors},
    {"tracks", .keys = {"hits"}, .number = "track", .grouping = "vertex", .errors = hr_track_errors},
    {"vertices", .position = {"z"}, .number = "vertex", .errors = hr_track_errors},
    {NULL, .keys = {"hits"}, .more_keys = {"round"}},
};

static const hr_link links[] = {{"hits", "hits", true}, {"tracks", "tracks", false}};

static const char *const selftest_cases[] = {
    "--events 2 --set pileup=20", "--events 1 --detector odd --set pileup=10 --set field=-3",
    "--events 1 --set pileup=10 --set field=0 --set adaptive_beam_constraint=false", NULL};

const hr_chain_tools hr_tracker_tools = {
    .kind = &hr_tracker_kind,
    .command = HR_CHAIN_COMMAND("tracker", "Tracks and vertices in a whole silicon detector, from hits",
                                "  hepreco tracker                          simulate, reconstruct and score\n"
                                "  hepreco tracker event000021000-hits.csv.gz -o out --submission mine.csv\n"
                                "  hepreco tracker event000000000-hits.csv.gz --detector odd -o out\n"
                                "  hepreco tracker hits.csv --detector mine.json --field-map field.txt -o out\n"
                                "  hepreco tracker hits.csv --stop-after tuples -o dump\n"
                                "  hepreco tracker dump -o out              go on from there"),
    .flags = flags,
    .input = "hits",
    .dumped_conditions = "field_map",
    .condition_options = "field",
    .open_table = open_table,
    .begin = begin,
    .open_truth = open_truth,
    .simulator = &hr_tracker_simulator,
    .export_format = &(const hr_export_format){"submission", "event_id,hit_id,track_id", write_submission},
    .scorer = &hr_tracker_scorer,
    .comparison = &(const hr_comparison_rules){identities, HR_COUNT(identities), links, .n_links = HR_COUNT(links)},
    .explainer = &hr_tracker_explainer,
    .tuner = &hr_tracker_tuner,
    .selftest_cases = selftest_cases,
};
