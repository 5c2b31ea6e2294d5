/* The pixel chain in the program. */
#include "pixel/tools/frontend.h"

#include "io/event_files.h"
#include "io/table_feed.h"
#include "pixel/tables.h"
#include "pixel/tools/acts.h"
#include "pixel/tools/score.h"
#include "pixel/tools/simulation/raw.h"

#include <limits.h>
#include <string.h>

static hepreco_status open_table(hr_session *session, hr_reader *reader, hr_feed **feed, hr_error *error)
{
    HR_TRY(hr_open_trackml_hits(session, reader, feed, error));
    if (!*feed)
        HR_TRY(hr_open_trackml_cells(session, reader, feed, error));
    if (!*feed)
        HR_TRY(hr_open_acts_hits(session, reader, feed, error));
    return *feed ? HEPRECO_OK : hr_open_fit_cases(session, reader, feed, error);
}

static hepreco_status open_truth(hr_session *session, const char *path, hr_feed **feed, hr_error *error)
{
    char own[PATH_MAX];
    if (hr_is_folder(path))
        return hr_find_table(own, path, "particles") ? HEPRECO_OK
                                                     : hr_open_event_files(session, path, open_truth, feed, error);
    HR_TRY(hr_open_trackml_truth(session, path, feed, error));
    return *feed ? HEPRECO_OK : hr_open_acts_truth(session, path, feed, error);
}

/* Takes that table from the folder, if the chain has no such conditions yet. */
static hepreco_status take_table(hr_session *session, int conditions, const char *folder, hr_error *error)
{
    const char *name = hr_pixel_kind.conditions[conditions].name;
    char path[PATH_MAX];
    if (session->chain->conditions[conditions].rows.first_row || !hr_find_table(path, folder, name))
        return HEPRECO_OK;
    hr_note("using the %s of %s", name, path);
    return hr_load_conditions(session, name, path, error);
}

/* The standalone's files or the tables of a dump; unless a run wrote the folder, the modules may also be above it. */
static hepreco_status take_conditions(hr_session *session, const char *folder, bool is_raw, hr_error *error)
{
    if (is_raw || session->conditions)
        HR_TRY(hr_load_standalone_conditions(session, folder, is_raw, error));
    HR_TRY(take_table(session, HR_PIXEL_ESTIMATOR, folder, error));
    HR_TRY(take_table(session, HR_PIXEL_BEAM_SPOT, folder, error));
    if (session->modules)
        return HEPRECO_OK;
    char above[PATH_MAX + sizeof "/.."];
    snprintf(above, sizeof above, "%s/..", folder);
    HR_TRY(take_table(session, HR_PIXEL_MODULES, folder, error));
    return session->has_record && !session->conditions ? HEPRECO_OK
                                                       : take_table(session, HR_PIXEL_MODULES, above, error);
}

static hepreco_status begin(hr_session *session, const char *input, hr_error *error)
{
    const char *detector = json_string_value(json_object_get(session->chain->choices, "detector"));
    char folder[PATH_MAX] = "", file[PATH_MAX];
    bool is_file = input && strcmp(input, "-") != 0, is_raw = is_file && hr_find_raw_file(file, input);
    if (is_file)
        hr_folder_of(folder, input);
    if (is_file && !is_raw)
        HR_TRY(hr_suggest_hit_origin(session, folder, error));
    HR_TRY(hr_begin_pixel_checks(session, is_raw ? folder : NULL, error));
    if (session->conditions || session->has_record || (is_file && !(detector && strcmp(detector, "trackml") == 0)))
        HR_TRY(take_conditions(session, session->conditions ? session->conditions : folder, is_raw, error));
    return session->modules ? hr_load_pixel_modules(session, session->modules, error) : HEPRECO_OK;
}

const hr_frontend hr_pixel_frontend = {
    .kind = &hr_pixel_kind,
    .about = "CMS pixel tracks and vertices, from hits or raw data",
    .examples = "  hepreco pixel                            simulate, reconstruct and score\n"
                "  hepreco pixel hits.csv.gz -o out\n"
                "  hepreco pixel data --validate            a folder of pixeltrack-standalone\n"
                "  hepreco pixel event000021000-hits.csv.gz -o out       a TrackML event\n"
                "  hepreco pixel hits.csv.gz --fit riemann --device gpu -o out\n"
                "  hepreco pixel hits.csv.gz --stop-after tuples -o dump\n"
                "  hepreco pixel dump -o out                go on from there",
    .flags = "modules conditions fit raw validate",
    .input = "hits",
    .dumped_conditions = "modules estimator beam_spot",
    .condition_options =
        "field beam beam_x beam_y beam_z calibration vcal_factor_layer0 vcal_offset_layer0 vcal_factor "
        "vcal_offset adc_threshold adc_gain adc_kink adc_slope sensor_rows sensor_cols big_pixels pitch_x "
        "pitch_y sensor_thickness",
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
};
