/* The files of the TrackML challenge: one event each, in mm, of which the pixel volumes are used. */
#include "cli/pixel.h"

#include "cli/challenge_truth.h"
#include "cli/table_feed.h"
#include "cli/trackml_names.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

// clang-format off
#define FILE_HITS(X) \
    X(I32, hit_id, HR_REQUIRED) X(F64, x, HR_REQUIRED) X(F64, y, HR_REQUIRED) X(F64, z, HR_REQUIRED) \
    X(I32, volume_id, HR_REQUIRED) X(I32, layer_id, HR_REQUIRED) X(U16, module_id, HR_REQUIRED)
#define FILE_TRUTH(X) X(I32, hit_id, HR_REQUIRED) HR_BARCODE_COLUMNS(X)
#define HITS(X) X(I32, hit, 0) X(I32, module, 0) X(I32, layer, 0) X(F32, x, 0) X(F32, y, 0) X(F32, z, 0)
// clang-format on

HR_DECLARE_TABLE(file_hits, FILE_HITS)

static const hr_schema hits_file = {"hits", HR_COLUMNS(FILE_HITS)}, truth_file = {"truth", HR_COLUMNS(FILE_TRUTH)},
                       our_hits = {"hits", HR_COLUMNS(HITS)};

typedef struct {
    hr_feed feed;
    hr_reader *reader;
    hr_frame hits, truth;     /* as in the files */
    char particles[PATH_MAX]; /* empty unless the truth is wanted */
    int64_t n_hits, n_left_out;
    bool is_skipped;
} trackml_feed;

static hepreco_status add_hits(trackml_feed *files, hr_frame *hits, int64_t number, hr_error *error)
{
    file_hits from = {0};
    for (int c = 0; c < hits_file.n_columns; c++)
        from.rows.column[c] = hr_frame_data(&files->hits, hits_file.columns[c].name);
    HR_TRY(hr_frame_add_columns(hits, our_hits.columns, our_hits.n_columns, error));
    HR_TRY(hr_frame_begin_event(hits, number, error));
    files->n_hits += files->hits.table.n_rows;
    for (int64_t i = 0; i < files->hits.table.n_rows; i++) {
        if (!hr_is_trackml_pixel_volume(from.volume_id[i])) {
            files->n_left_out++;
            continue;
        }
        int32_t layer = hr_trackml_layer(from.volume_id[i], from.layer_id[i]);
        int32_t module = hr_trackml_module(layer, from.module_id[i]);
        if (layer < 0)
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s, line %" PRId64 ": layer_id %d is not a layer of volume %d",
                           hr_reader_path(files->reader), files->hits.lines[i], from.layer_id[i], from.volume_id[i]);
        if (module < 0)
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s, line %" PRId64 ": module_id %d is not a module of that layer",
                           hr_reader_path(files->reader), files->hits.lines[i], from.module_id[i]);
        HR_TRY(HR_FRAME_ROW(hits, error, from.hit_id[i], module, layer, from.x[i] / HR_MM_PER_CM,
                            from.y[i] / HR_MM_PER_CM, from.z[i] / HR_MM_PER_CM));
        HR_TRY(hr_frame_set_line(hits, files->hits.lines[i], error));
    }
    return HEPRECO_OK;
}

static hepreco_status next(hr_feed *feed, hr_dataset *events, bool *ended, hr_error *error)
{
    trackml_feed *files = (trackml_feed *)feed;
    const char *path = hr_reader_path(files->reader);
    int64_t number;
    *ended = files->is_skipped || !hr_reader_peek(files->reader, &number);
    if (*ended && files->n_left_out && !files->particles[0])
        hr_note("%s: %" PRId64 " of %" PRId64 " hits are outside the pixel volumes 7, 8 and 9, and are left out", path,
                files->n_left_out, files->n_hits);
    if (*ended)
        return HEPRECO_OK;
    hr_frame *hits = hr_dataset_frame(events, "hits");
    hr_frame_clear(&files->hits);
    HR_TRY(hr_reader_read_event(files->reader, &files->hits, number, error));
    HR_TRY(add_hits(files, hits, number, error));
    if (!files->particles[0])
        return HEPRECO_OK;
    HR_TRY(hr_add_owners(hits, path, hr_frame_data(&files->truth, "hit_id"),
                         hr_frame_data(&files->truth, "particle_id"), files->truth.table.n_rows, error));
    return hr_add_particles_in_mm(files->particles, number, hr_dataset_frame(events, "particles"), error);
}

/* For a file of one event. */
static hepreco_status skip(hr_feed *feed, int64_t *number, bool *ended, hr_error *error)
{
    (void)error;
    trackml_feed *files = (trackml_feed *)feed;
    *ended = files->is_skipped || !hr_reader_peek(files->reader, number);
    files->is_skipped = true;
    return HEPRECO_OK;
}

static void close_files(hr_feed *feed)
{
    trackml_feed *files = (trackml_feed *)feed;
    hr_reader_close(files->reader);
    hr_frame_free(&files->hits);
    hr_frame_free(&files->truth);
    free(files);
}

hepreco_status hr_open_trackml_hits(hr_session *session, hr_reader *reader, hr_feed **feed, hr_error *error)
{
    const char *path = hr_reader_path(reader), *digits = hr_trackml_number(path);
    if (!hr_reader_has(reader, "hit_id") || (!hr_reader_has(reader, "volume_id") && !hr_reader_has(reader, "layer_id")))
        return HEPRECO_OK;
    if (hr_suggest_option(session, "detector", "trackml", error))
        return hr_locate(error, "%s", path);
    trackml_feed *files = calloc(1, sizeof *files);
    if (!files)
        return hr_out_of_memory(error);
    files->feed = (hr_feed){.next = next, .close = close_files, .skip = hr_reader_has(reader, "event") ? NULL : skip};
    files->reader = reader;
    *feed = &files->feed;
    return hr_reader_select(
        reader,
        &(hr_request){.schema = &hits_file, .event_number = digits ? strtoll(digits, NULL, 10) : session->input_number},
        error);
}

hepreco_status hr_open_trackml_truth(hr_session *session, const char *path, hr_feed **feed, hr_error *error)
{
    char hits[PATH_MAX], truth[PATH_MAX];
    const char *digits = hr_is_folder(path) ? NULL : hr_trackml_number(path);
    if (!digits || !hr_find_trackml_sibling(hits, path, digits, "hits"))
        return HEPRECO_OK;
    hr_reader *reader;
    HR_TRY(hr_reader_open(&reader, hits, error));
    hepreco_status status = hr_open_trackml_hits(session, reader, feed, error);
    if (!*feed)
        hr_reader_close(reader);
    if (status || !*feed)
        return status;
    trackml_feed *files = (trackml_feed *)*feed;
    if ((!hr_find_trackml_sibling(truth, path, digits, "truth") &&
         !hr_find_trackml_sibling(truth, path, digits, "pixel-truth")) ||
        !hr_find_trackml_sibling(files->particles, path, digits, "particles"))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s needs its -truth.csv and -particles.csv beside it", hits);
    return hr_read_with_barcodes(truth, &truth_file, &files->truth, error);
}
