/* The simulated hits and the space points that ACTS writes: one event each, in mm. Its volumes and layers have other
 * numbers in each detector and version, so a hit's layer is the one that it lies on. */
#include "cli/pixel_acts.h"

#include "cli/challenge_truth.h"
#include "cli/table_feed.h"
#include "cli/trackml_names.h"
#include "pixel/config.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

/* The columns of x, y and z; one that only this kind of file has; and whether that holds the hits' numbers. */
typedef struct {
    const char *axes[3], *mark;
    bool is_measured;
} layout;

static const layout layouts[] = {{{"tx", "ty", "tz"}, "geometry_id", false},
                                 {{"x", "y", "z"}, "measurement_id", true},
                                 {{"x", "y", "z"}, "measurement_id_1", true},
                                 {{"sp_x", "sp_y", "sp_z"}, "measurement_id", true},
                                 {{"global_x", "global_y", "global_z"}, "measurement_id", true}};

#define HITS(X) X(I32, hit, 0) X(I32, layer, 0) X(F32, x, 0) X(F32, y, 0) X(F32, z, 0)
#define LINKS(X) X(I32, measurement_id, HR_REQUIRED) X(I32, hit_id, HR_REQUIRED)
static const hr_schema our_hits = {"hits", HR_COLUMNS(HITS)}, links_file = {"links", HR_COLUMNS(LINKS)},
                       owners_file = {"hits", HR_COLUMNS(HR_BARCODE_COLUMNS)};

typedef struct {
    hr_feed feed;
    hepreco_chain *chain;
    hr_reader *reader;
    const layout *layout;
    hr_column_spec columns[4];
    hr_schema schema;
    int64_t number;
    bool is_taken;
    hr_frame points, simulated, links; /* as in the files */
    char particles[PATH_MAX];          /* empty unless the truth is wanted */
} acts_feed;

/* -1 if it is on none. Sensors lie a little before and behind their layer's position. */
static int32_t layer_at(const hr_geometry *geometry, double r, double z)
{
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

static hepreco_status add_hits(const acts_feed *file, hr_frame *hits, hr_error *error)
{
    const hr_geometry *geometry = ((const hr_pixel_config *)file->chain->config)->host_geometry;
    const hr_frame *points = &file->points;
    const char *const *axes = file->layout->axes, *path = hr_reader_path(file->reader);
    const double *x = hr_frame_data(points, axes[0]), *y = hr_frame_data(points, axes[1]);
    const double *z = hr_frame_data(points, axes[2]);
    const int32_t *number = file->layout->is_measured ? hr_frame_data(points, file->layout->mark) : NULL;
    HR_TRY(hr_frame_add_columns(hits, our_hits.columns, our_hits.n_columns, error));
    HR_TRY(hr_frame_begin_event(hits, file->number, error));
    int64_t n = points->table.n_rows, n_left_out = 0;
    for (int64_t i = 0; i < n; i++) {
        int32_t layer = layer_at(geometry, hypot(x[i], y[i]) / HR_MM_PER_CM, z[i] / HR_MM_PER_CM);
        n_left_out += layer < 0;
        if (layer < 0)
            continue;
        HR_TRY(HR_FRAME_ROW(hits, error, number ? number[i] : i, layer, x[i] / HR_MM_PER_CM, y[i] / HR_MM_PER_CM,
                            z[i] / HR_MM_PER_CM));
        HR_TRY(hr_frame_set_line(hits, points->lines[i], error));
    }
    if (n > 0 && n_left_out == n)
        return hr_fail(error, HEPRECO_ERR_INPUT,
                       "%s: no hit lies on a layer of the detector %s; name its own with --detector", path,
                       file->chain->common.detector);
    if (n_left_out)
        hr_note("%s: %" PRId64 " of %" PRId64 " hits lie on no layer of the detector %s, and are left out", path,
                n_left_out, n, file->chain->common.detector);
    return HEPRECO_OK;
}

/* A measurement is the particle's of its first simulated hit. */
static hepreco_status add_truth(acts_feed *file, hr_dataset *events, hr_error *error)
{
    hr_frame *hits = hr_dataset_frame(events, "hits");
    const hr_frame *truth = file->layout->is_measured ? &file->links : &file->simulated;
    HR_TRY(hr_add_owners(hits, hr_reader_path(file->reader), hr_frame_data(truth, "measurement_id"),
                         hr_frame_data(truth, "particle_id"), truth->table.n_rows, error));
    return hr_add_particles_in_mm(file->particles, file->number, hr_dataset_frame(events, "particles"), error);
}

static hepreco_status skip(hr_feed *feed, int64_t *number, bool *ended, hr_error *error)
{
    (void)error;
    acts_feed *file = (acts_feed *)feed;
    *number = file->number;
    *ended = file->is_taken;
    file->is_taken = true;
    return HEPRECO_OK;
}

static hepreco_status next(hr_feed *feed, hr_dataset *events, bool *ended, hr_error *error)
{
    acts_feed *file = (acts_feed *)feed;
    int64_t number;
    HR_TRY(skip(feed, &number, ended, error));
    if (*ended)
        return HEPRECO_OK;
    if (!hepreco_backend(file->chain))
        HR_TRY(hr_chain_status(file->chain, hepreco_prepare(file->chain), error));
    HR_TRY(hr_reader_read_event(file->reader, &file->points, number, error));
    HR_TRY(add_hits(file, hr_dataset_frame(events, "hits"), error));
    return file->particles[0] ? add_truth(file, events, error) : HEPRECO_OK;
}

static void close_file(hr_feed *feed)
{
    acts_feed *file = (acts_feed *)feed;
    hr_reader_close(file->reader);
    hr_frame_free(&file->points);
    hr_frame_free(&file->simulated);
    hr_frame_free(&file->links);
    free(file);
}

static const layout *recognise(const hr_reader *reader)
{
    if (hr_reader_has(reader, "layer") || hr_reader_has(reader, "module"))
        return NULL;
    for (const layout *one = layouts; one < layouts + HR_COUNT(layouts); one++)
        if (hr_reader_has(reader, one->mark) && hr_reader_has(reader, one->axes[0]))
            return one;
    return NULL;
}

hepreco_status hr_open_acts_hits(hr_session *session, hr_reader *reader, hr_feed **feed, hr_error *error)
{
    const char *path = hr_reader_path(reader), *digits = hr_trackml_number(path);
    const layout *kind = recognise(reader);
    if (!kind && hr_reader_has(reader, "geometry_id") &&
        (hr_reader_has(reader, "local0") || hr_reader_has(reader, "channel0")))
        return hr_fail(error, HEPRECO_ERR_INPUT,
                       "%s has positions on ACTS's modules only: give the event's -spacepoint.csv or -hits.csv", path);
    if (!kind)
        return HEPRECO_OK;
    if (hr_suggest_option(session, "detector", "trackml", error)) /* ACTS's generic detector */
        return hr_locate(error, "%s", path);
    acts_feed *file = malloc(sizeof *file);
    if (!file)
        return hr_out_of_memory(error);
    *file = (acts_feed){.feed = {.next = next, .close = close_file, .skip = skip},
                        .chain = session->chain,
                        .reader = reader,
                        .layout = kind,
                        .columns[3] = {kind->mark, HR_KIND_I32, HR_REQUIRED},
                        .schema = {"hits", .columns = file->columns, .n_columns = 3 + kind->is_measured},
                        .number = digits ? strtoll(digits, NULL, 10) : session->input_number};
    for (int axis = 0; axis < 3; axis++)
        file->columns[axis] = (hr_column_spec){kind->axes[axis], HR_KIND_F64, HR_REQUIRED};
    *feed = &file->feed;
    hr_request request = {.schema = &file->schema, .event_column = "", .event_number = file->number, .for_chain = true};
    return hr_reader_select(reader, &request, error);
}

static hepreco_status read_links(acts_feed *file, const char *path, hr_error *error)
{
    hr_frame *links = &file->links;
    HR_TRY(hr_read_table(path, &(hr_request){.schema = &links_file, .event_column = ""}, links, error));
    HR_TRY(hr_frame_add_columns(links, owners_file.columns, 1, error));
    const int32_t *hit = hr_frame_data(links, "hit_id");
    const uint64_t *of_hit = hr_frame_data(&file->simulated, "particle_id");
    uint64_t *of_link = hr_frame_data(links, "particle_id");
    for (int64_t i = 0; i < links->table.n_rows; i++) {
        if (hit[i] < 0 || hit[i] >= file->simulated.table.n_rows)
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s, line %" PRId64 ": there is no simulated hit %d", path,
                           links->lines[i], hit[i]);
        of_link[i] = of_hit[hit[i]];
    }
    return HEPRECO_OK;
}

static bool find_particles(char *particles, const char *path, const char *digits)
{
    static const char *const endings[] = {"particles_initial", "particles_simulated", "particles"};
    for (int i = 0; i < HR_COUNT(endings); i++)
        if (hr_find_trackml_sibling(particles, path, digits, endings[i]))
            return true;
    return false;
}

hepreco_status hr_open_acts_truth(hr_session *session, const char *path, hr_feed **feed, hr_error *error)
{
    if (hr_is_folder(path))
        return HEPRECO_OK;
    hr_reader *reader;
    HR_TRY(hr_reader_open(&reader, path, error));
    hepreco_status status = hr_open_acts_hits(session, reader, feed, error);
    if (!*feed)
        hr_reader_close(reader);
    if (status || !*feed)
        return status;
    acts_feed *file = (acts_feed *)*feed;
    const char *digits = hr_trackml_number(path);
    char simulated[PATH_MAX], links[PATH_MAX];
    if (!digits || !find_particles(file->particles, path, digits))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s needs its event's -particles_initial.csv beside it", path);
    if (!file->layout->is_measured)
        return hr_read_with_barcodes(path, &owners_file, &file->simulated, error);
    if (!hr_find_trackml_sibling(simulated, path, digits, "hits") ||
        !hr_find_trackml_sibling(links, path, digits, "measurement-simhit-map"))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s needs its -hits.csv and -measurement-simhit-map.csv beside it",
                       path);
    HR_TRY(hr_read_with_barcodes(simulated, &owners_file, &file->simulated, error));
    return read_links(file, links, error);
}
