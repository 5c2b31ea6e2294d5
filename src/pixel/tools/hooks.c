/* The pixel chain in the tools. */
#include "pixel/tools/hooks.h"

#include "io/foreign_files.h"
#include "pixel/config.h"
#include "pixel/tables.h"
#include "pixel/tools/score.h"
#include "pixel/tools/simulation/raw.h"
#include "tools/compare/identity.h"

#include <limits.h>
#include <math.h>
#include <string.h>

/* -1 if it is on none. Sensors lie a little before and behind their layer's position. */
static int32_t layer_at(const hepreco_chain *chain, double r, double z)
{
    const hr_geometry *geometry = ((const hr_pixel_config *)chain->config)->host_geometry;
    const double slack = 0.12; /* of the position; a tenth of that along the layer */
    int32_t nearest = -1;
    double least = INFINITY;
    for (int32_t l = 0; l < geometry->n_layers; l++) {
        const hr_layer *layer = &geometry->layers[l];
        double along = layer->is_barrel ? z : r, across = fabs((layer->is_barrel ? r : z) - layer->position);
        double beyond = fmax(0, fmax(layer->min_reach - along, along - layer->max_reach));
        if (across <= slack * fabsf(layer->position) && beyond <= 0.5 + slack / 10 * fabs(along) &&
            across + beyond < least) {
            nearest = l;
            least = across + beyond;
        }
    }
    return nearest;
}

static const hr_layer_finder layers = {layer_at, .is_a_column = true};

static hepreco_status open_table(hr_chain_setup *setup, hr_reader *reader, hr_event_reader **input, hr_error *error)
{
    HR_TRY(hr_open_trackml_hits(setup, reader, input, error));
    if (!*input)
        HR_TRY(hr_open_trackml_cells(setup, reader, input, error));
    if (!*input)
        HR_TRY(hr_open_acts_hits(setup, reader, &layers, input, error));
    return *input ? HEPRECO_OK : hr_open_fit_cases(setup, reader, input, error);
}

static hepreco_status open_truth(hr_chain_setup *setup, const char *path, hr_event_reader **input, hr_error *error)
{
    HR_TRY(hr_open_trackml_truth(setup, path, input, error));
    return *input ? HEPRECO_OK : hr_open_acts_truth(setup, path, &layers, input, error);
}

/* The standalone's files or the tables of a dump; unless a run wrote the folder, the modules may also be above it. */
static hepreco_status take_conditions(hr_chain_setup *setup, const char *folder, bool is_raw, hr_error *error)
{
    bool is_named = hr_flag_value(setup->request, "conditions");
    if (is_raw || is_named)
        HR_TRY(hr_load_standalone_conditions(setup, folder, is_raw, error));
    for (int conditions = 0; conditions < HR_PIXEL_N_CONDITIONS; conditions++)
        if (conditions != HR_PIXEL_MODULES)
            HR_TRY(hr_take_conditions(setup, hr_pixel_kind.conditions[conditions].name, folder, error));
    if (hr_flag_value(setup->request, "modules"))
        return HEPRECO_OK;
    char above[PATH_MAX + sizeof "/.."];
    snprintf(above, sizeof above, "%s/..", folder);
    HR_TRY(hr_take_conditions(setup, "modules", folder, error));
    return setup->input_record && !is_named ? HEPRECO_OK : hr_take_conditions(setup, "modules", above, error);
}

static hepreco_status begin(hr_chain_setup *setup, const char *input, hr_error *error)
{
    const char *conditions = hr_flag_value(setup->request, "conditions");
    const char *detector = json_string_value(json_object_get(setup->chain->choices, "detector"));
    char folder[PATH_MAX] = "", file[PATH_MAX];
    bool is_file = input && strcmp(input, "-") != 0, is_raw = is_file && hr_find_raw_file(file, input);
    if (is_file)
        hr_folder_of(folder, input);
    if (is_file && !is_raw)
        HR_TRY(hr_suggest_hit_origin(setup, folder, error));
    HR_TRY(hr_begin_pixel_checks(setup, is_raw ? folder : NULL, error));
    if (conditions || setup->input_record || (is_file && !(detector && strcmp(detector, "trackml") == 0)))
        HR_TRY(take_conditions(setup, conditions ? conditions : folder, is_raw, error));
    const char *modules = hr_flag_value(setup->request, "modules");
    return modules ? hr_load_pixel_modules(setup, modules, error) : HEPRECO_OK;
}

/* Count files are pixeltrack-standalone's, so they are written and checked with its cuts. */
static hepreco_status complete_request(hepreco_request *request, unsigned tool, hr_error *error)
{
    request->raw |= hr_flag_value(request, "raw") != NULL;
    if (request->raw && request->n_inputs && tool & HR_RUNS)
        return hr_fail(error, HEPRECO_ERR_USAGE, "--raw is for simulated events: an input's format is recognised");
    if (hr_flag_value(request, "validate") || (tool == HR_SIMULATE && request->raw && !request->record))
        hr_offer_setting(&request->settings, (hr_setting){.key = "preset", .value = "reference"});
    return HEPRECO_OK;
}

static const hr_flag flags[] = {
    {{"modules", "FILE", "pixel sensors' positions and axes", 2, 0}, HR_MAKES_EVENTS | HR_STUDY, HR_INPUT_FLAG},
    {{"conditions", "DIR", "a folder of calibrations", 2, 0}, HR_MAKES_EVENTS, HR_INPUT_FLAG},
    {{"fit", "broken-line|riemann", "the pixel track fit", 2, 0}, HR_RUNS | HR_STUDY, HR_OPTION_FLAG},
    {{"raw", NULL, "simulate raw data instead of hits", 4, 0}, HR_MAKES_EVENTS, HR_PLAIN_FLAG},
    {{"validate", NULL, "check raw events against their folder's count files, with the preset reference", 1, 0},
     HR_RECONSTRUCT,
     HR_PLAIN_FLAG},
    {.tools = 0}};

/* What makes two rows the same object for `hepreco compare`, and where their errors are. */
static const hr_identity identities[] = {
    {"raw", .keys = {"fed"}},
    {"digis", .keys = {"module", "row", "col"}, .number = "word", .none_column = "module", .none = 9999},
    {"clusters", .keys = {"module", "min_row", "min_col"}, .number = "cluster"},
    {"hits", .more_keys = {"module", "layer"}, .position = {"x", "y", "z"}, .number = "hit", .number_is_a_hint = true,
     .errors = hr_track_errors},
    {"doublets", .keys = {"inner", "outer"}},
    {"connections", .keys = {"inner", "middle", "outer"}},
    {"tuples", .keys = {"hits"}, .number = "tuple"},
    {"fits", .keys = {"tuple"}, .errors = hr_track_errors},
    {"tracks", .keys = {"hits"}, .number = "track", .grouping = "vertex", .least_quality = HR_LOOSE,
     .errors = hr_track_errors},
    {"vertices", .position = {"z"}, .number = "vertex", .errors = hr_track_errors},
    {"adaptive_vertices", .position = {"z"}, .number = "vertex", .errors = hr_track_errors},
    {"adaptive_links", .keys = {"track"}, .grouping = "vertex"},
};

static const hr_link links[] = {{"digis", "digis", false},   {"inner", "hits", true},   {"middle", "hits", true},
                                {"outer", "hits", true},     {"hits", "hits", true},    {"tuple", "tuples", false},
                                {"tracks", "tracks", false}, {"track", "tracks", false}};

static const hr_comparison_rules comparison = {identities, HR_COUNT(identities), links, HR_COUNT(links),
                                               .faults = "errors"};

static const char *const selftest_cases[] = {"--events 2",
                                             "--events 2 --preset reference",
                                             "--events 2 --fit riemann --set pileup=10 --set keep_rejected=true",
                                             "--events 2 --fit riemann --preset reference --set pileup=10",
                                             "--events 2 --preset cmssw-2024-triplets --set pileup=10",
                                             "--events 1 --detector phase2 --set pileup=10",
                                             "--events 2 --raw --set pileup=10",
                                             NULL};

const hr_chain_tools hr_pixel_tools = {
    .kind = &hr_pixel_kind,
    .command = HR_CHAIN_COMMAND("pixel", "CMS pixel tracks and vertices, from hits or raw data",
                                "  hepreco pixel                            simulate, reconstruct and score\n"
                                "  hepreco pixel hits.csv.gz -o out\n"
                                "  hepreco pixel data --validate            a folder of pixeltrack-standalone\n"
                                "  hepreco pixel event000021000-hits.csv.gz -o out       a TrackML event\n"
                                "  hepreco pixel hits.csv.gz --fit riemann --device gpu -o out\n"
                                "  hepreco pixel hits.csv.gz --stop-after tuples -o dump\n"
                                "  hepreco pixel dump -o out                go on from there"),
    .flags = flags,
    .input = "hits",
    .dumped_conditions = "modules estimator beam_spot",
    .condition_options =
        "field beam beam_x beam_y beam_z calibration vcal_factor_layer0 vcal_offset_layer0 vcal_factor "
        "vcal_offset adc_threshold adc_gain adc_kink adc_slope sensor_rows sensor_cols big_pixels pitch_x "
        "pitch_y sensor_thickness",
    .complete_request = complete_request,
    .open_path = hr_open_raw_data,
    .open_table = open_table,
    .begin = begin,
    .open_truth = open_truth,
    .after_run = hr_check_pixel_run,
    .sum_up = hr_sum_up_pixel_checks,
    .end = hr_end_pixel_checks,
    .simulator = &hr_pixel_simulator,
    .raw_simulator = &hr_raw_simulator,
    .native_format = &hr_standalone_format,
    .scorer = &hr_pixel_scorer,
    .comparison = &comparison,
    .explainer = &hr_pixel_explainer,
    .tuner = &hr_pixel_tuner,
    .selftest_cases = selftest_cases,
};
