/* The files of the TrackML challenge: one event each, in mm, of which the pixel volumes are used. */
#include "cli/pixel.h"

#include "cli/table_feed.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// clang-format off
#define FILE_HITS(X) \
    X(I32, hit_id, HR_REQUIRED) X(F64, x, HR_REQUIRED) X(F64, y, HR_REQUIRED) X(F64, z, HR_REQUIRED) \
    X(I32, volume_id, HR_REQUIRED) X(I32, layer_id, HR_REQUIRED) X(U16, module_id, HR_REQUIRED)
#define FILE_TRUTH(X) X(I32, hit_id, HR_REQUIRED) X(I64, particle_id, HR_REQUIRED)
#define FILE_PARTICLES(X) \
    X(I64, particle_id, HR_REQUIRED) X(F64, vx, HR_REQUIRED) X(F64, vy, HR_REQUIRED) X(F64, vz, HR_REQUIRED) \
    X(F64, px, HR_REQUIRED) X(F64, py, HR_REQUIRED) X(F64, pz, HR_REQUIRED) X(I32, q, HR_REQUIRED)
#define HITS(X) X(I32, hit, 0) X(I32, module, 0) X(I32, layer, 0) X(F32, x, 0) X(F32, y, 0) X(F32, z, 0)
#define PARTICLES(X) \
    X(I64, particle, 0) X(I32, vertex, 0) X(I32, charge, 0) X(F32, pt, 0) X(F32, eta, 0) X(F32, phi, 0) \
    X(F32, vx, 0) X(F32, vy, 0) X(F32, vz, 0)
// clang-format on

HR_DECLARE_TABLE(file_hits, FILE_HITS)
HR_DECLARE_TABLE(file_truth, FILE_TRUTH)
HR_DECLARE_TABLE(file_particles, FILE_PARTICLES)

static const hr_schema hits_file = {"hits", HR_COLUMNS(FILE_HITS)}, truth_file = {"truth", HR_COLUMNS(FILE_TRUTH)},
                       particles_file = {"particles", HR_COLUMNS(FILE_PARTICLES)},
                       our_hits = {"hits", HR_COLUMNS(HITS)}, our_particles = {"particles", HR_COLUMNS(PARTICLES)};

enum {
    MM_PER_CM = 10,
    MINUS_DISCS = 7,
    BARREL = 8,
    PLUS_DISCS = 9,
    N_BARREL_LAYERS = 4,
    N_DISCS = 7,
    VERTEX_SHIFT = 52
};

typedef struct {
    hr_feed feed;
    hr_reader *reader;
    hr_frame hits, truth, particles; /* as in the files */
    int64_t n_hits, n_left_out;
    bool has_truth;
} trackml_feed;

/* The frame has all its schema's columns, in order. */
static hr_rows rows_of(const hr_frame *frame)
{
    hr_rows rows = {0};
    for (int c = 0; c < frame->table.n_columns; c++)
        rows.column[c] = (void *)frame->table.columns[c].data;
    return rows;
}

/* The barrel, the discs at +z, then those at -z, each going outward. -1 if there is no such layer. */
static int32_t layer_of(int32_t volume, int32_t layer_id)
{
    int32_t step = layer_id / 2 - 1;
    if (layer_id % 2 || step < 0 || step >= (volume == BARREL ? N_BARREL_LAYERS : N_DISCS))
        return -1;
    return volume == BARREL       ? step
           : volume == PLUS_DISCS ? N_BARREL_LAYERS + step
                                  : N_BARREL_LAYERS + 2 * N_DISCS - 1 - step;
}

static hepreco_status add_hits(trackml_feed *files, hr_frame *hits, int64_t number, hr_error *error)
{
    file_hits from = {.rows = rows_of(&files->hits)};
    HR_TRY(hr_frame_add_columns(hits, our_hits.columns, our_hits.n_columns, error));
    HR_TRY(hr_frame_begin_event(hits, number, error));
    files->n_hits += files->hits.table.n_rows;
    for (int64_t i = 0; i < files->hits.table.n_rows; i++) {
        if (from.volume_id[i] < MINUS_DISCS || from.volume_id[i] > PLUS_DISCS) {
            files->n_left_out++;
            continue;
        }
        int32_t layer = layer_of(from.volume_id[i], from.layer_id[i]);
        if (layer < 0)
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s, line %" PRId64 ": layer_id %d is not a layer of volume %d",
                           hr_reader_path(files->reader), files->hits.lines[i], from.layer_id[i], from.volume_id[i]);
        HR_TRY(HR_FRAME_ROW(hits, error, from.hit_id[i], layer << 16 | from.module_id[i], layer, from.x[i] / MM_PER_CM,
                            from.y[i] / MM_PER_CM, from.z[i] / MM_PER_CM));
        HR_TRY(hr_frame_set_line(hits, files->hits.lines[i], error));
    }
    return HEPRECO_OK;
}

typedef struct {
    int64_t hit, particle;
} owner;

static int compare_owners(const void *a, const void *b)
{
    return (((const owner *)a)->hit > ((const owner *)b)->hit) - (((const owner *)a)->hit < ((const owner *)b)->hit);
}

static hepreco_status add_owners(const trackml_feed *files, hr_frame *hits, hr_error *error)
{
    HR_TRY(hr_frame_add_columns(hits, &(hr_column_spec){"particle", HR_KIND_I64, HR_REQUIRED}, 1, error));
    file_truth truth = {.rows = rows_of(&files->truth)};
    size_t n = (size_t)files->truth.table.n_rows;
    owner *owners = calloc(n + 1, sizeof *owners);
    if (!owners)
        return hr_out_of_memory(error);
    for (size_t i = 0; i < n; i++)
        owners[i] = (owner){truth.hit_id[i], truth.particle_id[i] ? truth.particle_id[i] : -1};
    qsort(owners, n, sizeof *owners, compare_owners);
    const int32_t *hit = hr_frame_data(hits, "hit");
    int64_t *particle = hr_frame_data(hits, "particle"), row = hits->table.offsets[hits->table.n_events - 1];
    for (const owner *found; row < hits->table.n_rows &&
                             (found = bsearch(&(owner){hit[row], 0}, owners, n, sizeof *owners, compare_owners));
         row++)
        particle[row] = found->particle;
    free(owners);
    if (row < hits->table.n_rows)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s, line %" PRId64 ": the truth has no hit_id %d",
                       hr_reader_path(files->reader), hits->lines[row], hit[row]);
    return HEPRECO_OK;
}

static hepreco_status add_particles(const trackml_feed *files, hr_frame *particles, int64_t number, hr_error *error)
{
    file_particles from = {.rows = rows_of(&files->particles)};
    HR_TRY(hr_frame_add_columns(particles, our_particles.columns, our_particles.n_columns, error));
    HR_TRY(hr_frame_begin_event(particles, number, error));
    for (int64_t i = 0; i < files->particles.table.n_rows; i++) {
        double pt = hypot(from.px[i], from.py[i]);
        HR_TRY(HR_FRAME_ROW(particles, error, from.particle_id[i], from.particle_id[i] >> VERTEX_SHIFT, from.q[i], pt,
                            pt > 0 ? asinh(from.pz[i] / pt) : 0, atan2(from.py[i], from.px[i]), from.vx[i] / MM_PER_CM,
                            from.vy[i] / MM_PER_CM, from.vz[i] / MM_PER_CM));
    }
    return HEPRECO_OK;
}

static hepreco_status next(hr_feed *feed, hr_dataset *events, bool *ended, hr_error *error)
{
    trackml_feed *files = (trackml_feed *)feed;
    int64_t number;
    *ended = !hr_reader_peek(files->reader, &number);
    if (*ended && files->n_left_out && !files->has_truth)
        hr_note("%s: %" PRId64 " of %" PRId64 " hits are outside the pixel volumes 7, 8 and 9, and are left out",
                hr_reader_path(files->reader), files->n_left_out, files->n_hits);
    if (*ended)
        return HEPRECO_OK;
    hr_frame_clear(&files->hits);
    HR_TRY(hr_reader_read_event(files->reader, &files->hits, number, error));
    HR_TRY(add_hits(files, hr_dataset_frame(events, "hits"), number, error));
    if (!files->has_truth)
        return HEPRECO_OK;
    HR_TRY(add_owners(files, hr_dataset_frame(events, "hits"), error));
    return add_particles(files, hr_dataset_frame(events, "particles"), number, error);
}

static void close_files(hr_feed *feed)
{
    trackml_feed *files = (trackml_feed *)feed;
    hr_reader_close(files->reader);
    hr_frame_free(&files->hits);
    hr_frame_free(&files->truth);
    hr_frame_free(&files->particles);
    free(files);
}

/* The digits of "event000021000-hits.csv", or NULL. */
static const char *find_number(const char *path)
{
    const char *word = strstr(basename(path), "event");
    size_t n_digits = word ? strspn(word + strlen("event"), "0123456789") : 0;
    return n_digits > 0 && n_digits < 19 ? word + strlen("event") : NULL;
}

hepreco_status hr_open_trackml_hits(hr_session *session, hr_reader *reader, hr_feed **feed, hr_error *error)
{
    const char *path = hr_reader_path(reader), *digits = find_number(path);
    if (!hr_reader_has(reader, "hit_id") || (!hr_reader_has(reader, "volume_id") && !hr_reader_has(reader, "layer_id")))
        return HEPRECO_OK;
    if (hr_suggest_option(session, "detector", "trackml", error))
        return hr_locate(error, "%s", path);
    trackml_feed *files = calloc(1, sizeof *files);
    if (!files)
        return hr_out_of_memory(error);
    files->feed = (hr_feed){.next = next, .close = close_files};
    files->reader = reader;
    *feed = &files->feed;
    return hr_reader_select(
        reader,
        &(hr_request){.schema = &hits_file, .event_number = digits ? strtoll(digits, NULL, 10) : session->input_number},
        error);
}

/* The file of the same event as `path`, whose number starts at `digits`. */
static bool find_sibling(char *sibling, const char *path, const char *digits, const char *ending)
{
    char folder[PATH_MAX], name[PATH_MAX];
    const char *start = basename(path);
    hr_folder_of(folder, path);
    snprintf(name, sizeof name, "%.*s-%s.csv", (int)(digits - start) + (int)strspn(digits, "0123456789"), start,
             ending);
    return hr_find_file(sibling, folder, name);
}

hepreco_status hr_open_trackml_truth(hr_session *session, const char *path, hr_feed **feed, hr_error *error)
{
    char hits[PATH_MAX], truth[PATH_MAX], particles[PATH_MAX];
    const char *digits = hr_is_folder(path) ? NULL : find_number(path);
    if (!digits || !find_sibling(hits, path, digits, "hits"))
        return HEPRECO_OK;
    hr_reader *reader;
    HR_TRY(hr_reader_open(&reader, hits, error));
    hepreco_status status = hr_open_trackml_hits(session, reader, feed, error);
    if (!*feed)
        hr_reader_close(reader);
    if (status || !*feed)
        return status;
    if ((!find_sibling(truth, path, digits, "truth") && !find_sibling(truth, path, digits, "pixel-truth")) ||
        !find_sibling(particles, path, digits, "particles"))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s needs its -truth.csv and -particles.csv beside it", hits);
    trackml_feed *files = (trackml_feed *)*feed;
    files->has_truth = true;
    HR_TRY(hr_read_table(truth, &(hr_request){.schema = &truth_file}, &files->truth, error));
    return hr_read_table(particles, &(hr_request){.schema = &particles_file}, &files->particles, error);
}
