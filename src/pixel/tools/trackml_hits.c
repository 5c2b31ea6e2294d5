/* The files of the TrackML challenge: in mm, of which the pixel volumes are used. */
#include "pixel/tools/hooks.h"

#include "io/challenge_truth.h"
#include "io/table_files.h"
#include "io/trackml_names.h"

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
    hr_event_reader input;
    const hepreco_request *request;
    hr_reader *reader;
    hr_frame hits;            /* as in the file */
    hr_challenge_truth truth; /* empty unless it is wanted */
    int64_t n_hits, n_left_out;
} trackml_reader;

static hepreco_status add_hits(trackml_reader *files, hr_frame *hits, int64_t number, hr_error *error)
{
    file_hits from = {0};
    for (int c = 0; c < hits_file.n_columns; c++)
        from.rows.column[c] = hr_frame_data(&files->hits, hits_file.columns[c].name);
    HR_TRY(hr_frame_add_columns(hits, our_hits.columns, our_hits.n_columns, error));
    HR_TRY(hr_frame_begin_event(hits, number, error));
    hr_frame_share_refusal(hits, &files->hits.table, 0);
    files->n_hits += files->hits.table.n_rows;
    for (int64_t i = 0; i < files->hits.table.n_rows; i++) {
        if (!hr_is_trackml_pixel_volume(from.volume_id[i])) {
            files->n_left_out++;
            continue;
        }
        int32_t layer = hr_trackml_layer(from.volume_id[i], from.layer_id[i]);
        int32_t module = hr_trackml_module(layer, from.module_id[i]);
        if (module < 0) {
            hr_fail(error, HEPRECO_ERR_INPUT, "%s, line %" PRId64 ": volume %d has no layer_id %d with a module_id %d",
                    hr_reader_path(files->reader), files->hits.lines[i], from.volume_id[i], from.layer_id[i],
                    from.module_id[i]);
            hr_frame_refuse_data(hits, error);
            break;
        }
        HR_TRY(HR_FRAME_ROW(hits, error, from.hit_id[i], module, layer, from.x[i] / HR_MM_PER_CM,
                            from.y[i] / HR_MM_PER_CM, from.z[i] / HR_MM_PER_CM));
        HR_TRY(hr_frame_set_line(hits, files->hits.lines[i], error));
    }
    return HEPRECO_OK;
}

static hepreco_status next(hr_event_reader *input, hr_dataset *events, bool *ended, hr_error *error)
{
    trackml_reader *files = (trackml_reader *)input;
    const char *path = hr_reader_path(files->reader);
    int64_t number;
    *ended = !hr_reader_peek(files->reader, &number);
    if (*ended && files->n_left_out && !files->truth.owners.reader)
        hr_tell(files->request, HEPRECO_NOTE,
                "%s: %" PRId64 " of %" PRId64 " hits are outside the pixel volumes 7, 8 and 9, and are left out", path,
                files->n_left_out, files->n_hits);
    if (*ended)
        return HEPRECO_OK;
    hr_frame *hits = hr_dataset_frame(events, "hits");
    hr_frame_clear(&files->hits);
    HR_TRY(hr_reader_read_event(files->reader, &files->hits, number, error));
    HR_TRY(add_hits(files, hits, number, error));
    if (!files->truth.owners.reader)
        return HEPRECO_OK;
    const hr_frame *owners = &files->truth.owners.rows;
    HR_TRY(hr_read_challenge_truth(&files->truth, number, hr_dataset_frame(events, "particles"), error));
    return hr_add_owners(hits, path, hr_frame_data(owners, "hit_id"), hr_frame_data(owners, "particle_id"),
                         owners->table.n_rows, false, error);
}

static hepreco_status skip(hr_event_reader *input, int64_t *number, bool *ended, hr_error *error)
{
    hr_reader *reader = ((trackml_reader *)input)->reader;
    *ended = !hr_reader_peek(reader, number);
    return *ended ? HEPRECO_OK : hr_reader_read_event(reader, NULL, *number, error);
}

static void close_files(hr_event_reader *input)
{
    trackml_reader *files = (trackml_reader *)input;
    hr_reader_close(files->reader);
    hr_frame_free(&files->hits);
    hr_close_challenge_truth(&files->truth);
    free(files);
}

hepreco_status hr_open_trackml_hits(hr_chain_setup *setup, hr_reader *reader, hr_event_reader **input, hr_error *error)
{
    const char *path = hr_reader_path(reader);
    if (!hr_reader_has(reader, "hit_id") || hr_reader_has(reader, "surface_id") ||
        (!hr_reader_has(reader, "volume_id") && !hr_reader_has(reader, "layer_id")))
        return HEPRECO_OK;
    if (hr_suggest_option(setup, "detector", "trackml", error))
        return hr_locate(error, "%s", path);
    trackml_reader *files = calloc(1, sizeof *files);
    if (!files)
        return hr_out_of_memory(error);
    files->input = (hr_event_reader){.next = next, .close = close_files, .skip = skip};
    files->request = setup->request;
    files->reader = reader;
    *input = &files->input;
    hr_selection selection = hr_event_selection(setup, &hits_file);
    selection.event_number = hr_trackml_number(path, selection.event_number);
    return hr_reader_select(reader, &selection, error);
}

hepreco_status hr_open_trackml_truth(hr_chain_setup *setup, const char *path, hr_event_reader **input, hr_error *error)
{
    char hits[PATH_MAX], truth[PATH_MAX];
    if (!hr_find_trackml_sibling(hits, path, "hits"))
        return HEPRECO_OK;
    hr_reader *reader;
    HR_TRY(hr_open_table(setup->request, &reader, hits, error));
    hepreco_status status = hr_open_trackml_hits(setup, reader, input, error);
    if (!*input)
        hr_reader_close(reader);
    if (status || !*input)
        return status;
    if (!hr_find_trackml_sibling(truth, path, "truth") && !hr_find_trackml_sibling(truth, path, "pixel-truth"))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s needs its -truth.csv and -particles.csv beside it", hits);
    return hr_open_challenge_truth(setup->request, &((trackml_reader *)*input)->truth, hits, truth, &truth_file, error);
}
