/* The hits, measurements and space points that ACTS writes, in mm. Its volumes and layers have other numbers in each
 * detector and version, so a hit's layer is the one that it lies on. */

#include "io/foreign_files.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

/* Where the hits' particles are named: beside them; in -truth.csv; or by the simulated hits in -hits.csv. */
typedef enum { OWN_TRUTH, TRUTH_FILE, SIMULATED_HITS } truth_place;

/* The names of a kind of file's columns. `mark` is one that tells it from our own hits. */
typedef struct {
    const char *axes[3], *mark, *variances[2];
    truth_place truth;
    const char *number; /* NULL if the hits are numbered by their rows */
} layout;

static const layout layouts[] = {
    {{"x", "y", "z"}, "measurement_id", {"var_r", "var_z"}, SIMULATED_HITS, "measurement_id"},
    {{"x", "y", "z"}, "measurement_id_1", {"var_r", "var_z"}, SIMULATED_HITS, "measurement_id_1"},
    {{"sp_x", "sp_y", "sp_z"}, "measurement_id", {"sp_covr", "sp_covz"}, SIMULATED_HITS, "measurement_id"},
    {{"global_x", "global_y", "global_z"}, "measurement_id", {"var_r", "var_z"}, SIMULATED_HITS, "measurement_id"},
    {{"x", "y", "z"}, "geometry_id", {"var_r", "var_z"}, TRUTH_FILE, "hit_id"}, /* earlier ACTS */
    {{"x", "y", "z"}, "surface_id", {"var_r", "var_z"}, OWN_TRUTH, NULL},       /* ColliderML */
    {{"x", "y", "z"}, "volume_id", {"var_r", "var_z"}, TRUTH_FILE, "hit_id"},   /* TrackML */
    {{"tx", "ty", "tz"}, "geometry_id", {"var_r", "var_z"}, OWN_TRUTH, NULL}};

// clang-format off
#define HITS(X) X(I32, layer, 0) X(I32, hit, 0) X(F32, x, 0) X(F32, y, 0) X(F32, z, 0) X(F32, var_r, 0) X(F32, var_z, 0)
#define LINKS(X) X(I32, measurement_id, HR_REQUIRED) X(I32, hit_id, HR_REQUIRED)
#define OWNERS(X) X(I32, hit_id, HR_REQUIRED) HR_BARCODE_COLUMNS(X)
#define SIMULATED(X) \
    X(U64, geometry_id, HR_REQUIRED) X(F64, tx, HR_REQUIRED) X(F64, ty, HR_REQUIRED) X(F64, tz, HR_REQUIRED) \
    HR_BARCODE_COLUMNS(X)
// clang-format on
static const hr_schema our_hits = {"hits", HR_COLUMNS(HITS)}, links_file = {"links", HR_COLUMNS(LINKS)};
static const hr_schema owner_files[] = {[OWN_TRUTH] = {"hits", HR_COLUMNS(HR_BARCODE_COLUMNS)},
                                        [TRUTH_FILE] = {"truth", HR_COLUMNS(OWNERS)},
                                        [SIMULATED_HITS] = {"hits", HR_COLUMNS(SIMULATED)}};

enum { MOST_LAYERS = 512 };

typedef struct {
    int32_t volume, layer;
    int64_t line;
} numbered_hit;

/* The converter's state. */
typedef struct {
    const layout *layout;
    const hr_layer_finder *layers;
    bool has_partial_truth, has_warned;
    numbered_hit first_on[MOST_LAYERS]; /* by our layer; its line is 0 until it has a hit */
    hr_column_spec columns[9];
    hr_schema schema;
} acts_file;

static acts_file *state_of(const hr_converter *file) { return file->state; }

/* NULL if the hits are numbered by their rows. */
static const int32_t *hit_numbers(const hr_converter *file)
{
    return hr_frame_data(&file->rows, state_of(file)->layout->number);
}

/* ACTS has floats, so this gives the same hits from its CSV files as from its ROOT files. */
static double in_cm(double mm) { return (double)(float)mm / HR_MM_PER_CM; }

/* The file's numbers are not used, but should agree within a layer. Only a hit where they change is looked at. */
static void check_numbers(const hr_converter *file, const double *x, const double *y, const double *z)
{
    acts_file *acts = state_of(file);
    const int32_t *volume = hr_frame_data(&file->rows, "volume_id"), *layer = hr_frame_data(&file->rows, "layer_id");
    for (int64_t i = 0, n = file->rows.table.n_rows; volume && layer && i < n && !acts->has_warned; i++) {
        if (i > 0 && i < n - 1 && volume[i - 1] == volume[i] && volume[i + 1] == volume[i] &&
            layer[i - 1] == layer[i] && layer[i + 1] == layer[i])
            continue;
        int32_t own = acts->layers->at(file->setup->chain, hypot(x[i], y[i]) / HR_MM_PER_CM, z[i] / HR_MM_PER_CM);
        if (own < 0 || own >= MOST_LAYERS)
            continue;
        numbered_hit hit = {volume[i], layer[i], hr_line_of(&file->rows, i)}, *first = &acts->first_on[own];
        *first = first->line ? *first : hit;
        if ((acts->has_warned = first->volume != hit.volume || first->layer != hit.layer))
            hr_tell(file->setup->request, HEPRECO_WARNING,
                    "%s, line %" PRId64
                    ": this hit has volume_id %d and layer_id %d, but lies on the same layer as that of line %" PRId64
                    ", which has %d and %d; only the positions are used",
                    hr_reader_path(file->reader), hit.line, hit.volume, hit.layer, first->line, first->volume,
                    first->layer);
    }
}

static hepreco_status add_hits(hr_converter *file, hr_frame *hits, int64_t event, hr_error *error)
{
    const double mm = 1.0 / HR_MM_PER_CM; /* in cm */
    const acts_file *acts = state_of(file);
    const hepreco_chain *chain = file->setup->chain;
    const hr_frame *points = &file->rows;
    const char *const *axes = acts->layout->axes, *const *variances = acts->layout->variances;
    const double *x = hr_frame_data(points, axes[0]), *y = hr_frame_data(points, axes[1]);
    const double *z = hr_frame_data(points, axes[2]);
    const float *var_r = hr_frame_data(points, variances[0]), *var_z = hr_frame_data(points, variances[1]);
    const int32_t *number = hit_numbers(file);
    check_numbers(file, x, y, z);
    int first = !acts->layers->is_a_column, n_columns = our_hits.n_columns - first - (var_r && var_z ? 0 : 2);
    HR_TRY(hr_frame_add_columns(hits, our_hits.columns + first, n_columns, error));
    HR_TRY(hr_frame_begin_event(hits, event, error));
    hr_frame_share_refusal(hits, &points->table, 0);
    int64_t n = points->table.n_rows, n_left_out = 0;
    for (int64_t i = 0; i < n; i++) {
        int32_t layer = acts->layers->is_a_column
                            ? acts->layers->at(chain, hypot(x[i], y[i]) / HR_MM_PER_CM, z[i] / HR_MM_PER_CM)
                            : 0;
        n_left_out += layer < 0;
        if (layer < 0)
            continue;
        const long double row[] = {layer,
                                   number ? number[i] : i,
                                   in_cm(x[i]),
                                   in_cm(y[i]),
                                   in_cm(z[i]),
                                   var_r ? var_r[i] * mm * mm : 0,
                                   var_z ? var_z[i] * mm * mm : 0};
        HR_TRY(hr_frame_add_row(hits, row + first, n_columns, error));
        HR_TRY(hr_frame_set_line(hits, hr_line_of(points, i), error));
    }
    file->n_left_out += n_left_out < n ? n_left_out : 0;
    snprintf(file->why_left_out, sizeof file->why_left_out, "lie on no layer of the detector %s",
             chain->common.detector);
    if (n > 0 && n_left_out == n) {
        hr_fail(error, HEPRECO_ERR_INPUT,
                "%s, line %" PRId64 ": no hit of this event lies on a layer of the detector %s; name its own with "
                "--detector",
                hr_reader_path(file->reader), hr_line_of(points, 0), chain->common.detector);
        hr_frame_refuse_data(hits, error);
    }
    return HEPRECO_OK;
}

/* A measurement is the particle's of its first simulated hit. Fills in the particle of each link. */
static hepreco_status follow_links(const hr_challenge_truth *truth, uint64_t *of_link, hr_error *error)
{
    const hr_frame *links = &truth->links.rows, *simulated = &truth->owners.rows;
    const int32_t *hit = hr_frame_data(links, "hit_id");
    const uint64_t *of_hit = hr_frame_data(simulated, "particle_id");
    for (int64_t i = 0; i < links->table.n_rows; i++) {
        if (hit[i] < 0 || hit[i] >= simulated->table.n_rows)
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s, line %" PRId64 ": there is no simulated hit %d",
                           hr_reader_path(truth->links.reader), hr_line_of(links, i), hit[i]);
        of_link[i] = of_hit[hit[i]];
    }
    return HEPRECO_OK;
}

/* Without links, each point is the particle's of the nearest simulated hit on its module. */
static hepreco_status match_by_position(const hr_converter *file, uint64_t *of_point, hr_error *error)
{
    const hr_frame *points = &file->rows, *simulated = &file->truth.owners.rows;
    const int64_t *module = hr_frame_data(points, "geometry_id"),
                  *true_module = hr_frame_data(simulated, "geometry_id");
    const uint64_t *of_hit = hr_frame_data(simulated, "particle_id");
    const double *at[3],
        *true_at[] = {hr_frame_data(simulated, "tx"), hr_frame_data(simulated, "ty"), hr_frame_data(simulated, "tz")};
    for (int axis = 0; axis < 3; axis++)
        at[axis] = hr_frame_data(points, state_of(file)->layout->axes[axis]);
    int64_t n = simulated->table.n_rows;
    hr_keyed_row *order = calloc((size_t)n + 1, sizeof *order);
    if (!order)
        return hr_out_of_memory(error);
    for (int64_t i = 0; i < n; i++)
        order[i] = (hr_keyed_row){true_module[i], i};
    qsort(order, (size_t)n, sizeof *order, hr_by_two_int64s);
    for (int64_t i = 0; i < points->table.n_rows; i++) {
        double least = INFINITY;
        of_point[i] = 0;
        for (const hr_keyed_row *hit = hr_first_with_key(order, n, module[i]);
             hit && hit < order + n && hit->key == module[i]; hit++) {
            double distance = hypot(hypot(at[0][i] - true_at[0][hit->row], at[1][i] - true_at[1][hit->row]),
                                    at[2][i] - true_at[2][hit->row]);
            of_point[i] = distance < least ? of_hit[hit->row] : of_point[i];
            least = fmin(least, distance);
        }
    }
    free(order);
    return HEPRECO_OK;
}

static hepreco_status add_truth(hr_converter *file, hr_dataset *events, int64_t event, hr_error *error)
{
    hr_challenge_truth *truth = &file->truth;
    HR_TRY(hr_read_challenge_truth(truth, event, hr_dataset_frame(events, "particles"), error));
    hr_frame *owners = &truth->owners.rows;
    const int32_t *number = hr_frame_data(owners, "hit_id");
    if (state_of(file)->layout->truth == SIMULATED_HITS) {
        owners = truth->links.reader ? &truth->links.rows : &file->rows;
        number = truth->links.reader ? hr_frame_data(owners, "measurement_id") : hit_numbers(file);
        HR_TRY(hr_frame_add_columns(owners, owner_files[OWN_TRUTH].columns, 1, error));
        uint64_t *particle = hr_frame_data(owners, "particle_id");
        HR_TRY(truth->links.reader ? follow_links(truth, particle, error) : match_by_position(file, particle, error));
    }
    return hr_add_owners(hr_dataset_frame(events, "hits"), hr_reader_path(file->reader), number,
                         hr_frame_data(owners, "particle_id"), owners->table.n_rows, state_of(file)->has_partial_truth,
                         error);
}

static hepreco_status convert(hr_converter *file, hr_dataset *events, int64_t number, hr_error *error)
{
    hepreco_chain *chain = file->setup->chain;
    if (!hepreco_backend(chain))
        HR_TRY(hr_chain_status(chain, hepreco_prepare(chain), error));
    HR_TRY(add_hits(file, hr_dataset_frame(events, "hits"), number, error));
    return file->truth.owners.reader ? add_truth(file, events, number, error) : HEPRECO_OK;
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

static void choose_columns(acts_file *acts)
{
    const layout *kind = acts->layout;
    hr_column_spec *column = acts->columns;
    for (int axis = 0; axis < 3; axis++)
        *column++ = (hr_column_spec){kind->axes[axis], HR_KIND_F64, HR_REQUIRED};
    for (int i = 0; i < 2; i++)
        *column++ = (hr_column_spec){kind->variances[i], HR_KIND_F32, HR_OPTIONAL};
    *column++ = (hr_column_spec){"volume_id", HR_KIND_I32, HR_OPTIONAL};
    *column++ = (hr_column_spec){"layer_id", HR_KIND_I32, HR_OPTIONAL};
    if (kind->number)
        *column++ = (hr_column_spec){kind->number, HR_KIND_I32, HR_OPTIONAL};
    if (kind->truth == SIMULATED_HITS)
        *column++ = (hr_column_spec){"geometry_id", HR_KIND_U64, HR_WRITTEN}; /* only the truth may need it */
    acts->schema = (hr_schema){"hits", .columns = acts->columns, .n_columns = (int)(column - acts->columns)};
}

/* If it sets `*input`, that owns the reader. */
static hepreco_status create_reader(hr_chain_setup *setup, hr_reader *reader, const hr_layer_finder *layers,
                                    hr_event_reader **input, hr_error *error)
{
    const char *path = hr_reader_path(reader);
    const layout *kind = recognise(reader);
    if (!kind && hr_reader_has(reader, "geometry_id") &&
        (hr_reader_has(reader, "local0") || hr_reader_has(reader, "channel0")))
        return hr_fail(error, HEPRECO_ERR_INPUT,
                       "%s has positions on ACTS's modules only: give the event's -spacepoint.csv or -hits.csv", path);
    if (!kind)
        return HEPRECO_OK;
    if (hr_suggest_option(setup, "detector", "trackml", error)) /* ACTS's generic detector */
        return hr_locate(error, "%s", path);
    HR_TRY(hr_open_converter(setup, reader, convert, input, error));
    acts_file *acts = ((hr_converter *)*input)->state = malloc(sizeof *acts);
    if (!acts)
        return hr_out_of_memory(error);
    *acts = (acts_file){.layout = kind, .layers = layers};
    choose_columns(acts);
    return HEPRECO_OK;
}

hepreco_status hr_open_acts_hits(hr_chain_setup *setup, hr_reader *reader, const hr_layer_finder *layers,
                                 hr_event_reader **input, hr_error *error)
{
    HR_TRY(create_reader(setup, reader, layers, input, error));
    return *input ? hr_start_converter(*input, &state_of((hr_converter *)*input)->schema, error) : HEPRECO_OK;
}

static hepreco_status open_truth_files(hr_converter *file, const char *path, hr_error *error)
{
    const hepreco_request *request = file->setup->request;
    acts_file *acts = state_of(file);
    truth_place place = acts->layout->truth;
    char owners[PATH_MAX], links[PATH_MAX];
    if (place == TRUTH_FILE && !hr_find_trackml_sibling(owners, path, "truth") &&
        !(acts->has_partial_truth = hr_find_trackml_sibling(owners, path, "pixel-truth")))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s needs its -truth.csv beside it", path);
    if (place == SIMULATED_HITS && !hr_find_trackml_sibling(owners, path, "simhits") &&
        !hr_find_trackml_sibling(owners, path, "hits"))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s needs its -hits.csv or -simhits.csv beside it", path);
    HR_TRY(hr_open_challenge_truth(request, &file->truth, path, place == OWN_TRUTH ? path : owners, &owner_files[place],
                                   error));
    if (place != SIMULATED_HITS)
        return HEPRECO_OK;
    if (hr_find_trackml_sibling(links, path, "measurement-simhit-map"))
        return hr_open_truth_file(request, &file->truth.links, links, &links_file, error);
    if (!hr_reader_has(file->reader, "geometry_id"))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s needs its -measurement-simhit-map.csv beside it", path);
    acts->columns[acts->schema.n_columns - 1].role = HR_REQUIRED;
    return HEPRECO_OK;
}

hepreco_status hr_open_acts_truth(hr_chain_setup *setup, const char *path, const hr_layer_finder *layers,
                                  hr_event_reader **input, hr_error *error)
{
    char hits[PATH_MAX];
    hr_reader *reader;
    HR_TRY(hr_open_table(setup->request, &reader, path, error));
    if (hr_reader_has(reader, "hit_id") && (hr_reader_has(reader, "tx") || !hr_reader_has(reader, "x")) &&
        hr_find_trackml_sibling(hits, path, "hits")) {
        hr_reader_close(reader); /* it is the -truth.csv */
        HR_TRY(hr_open_table(setup->request, &reader, path = hits, error));
    }
    hepreco_status status = create_reader(setup, reader, layers, input, error);
    if (!*input)
        hr_reader_close(reader);
    if (status || !*input)
        return status;
    HR_TRY(open_truth_files((hr_converter *)*input, path, error));
    return hr_start_converter(*input, &state_of((hr_converter *)*input)->schema, error);
}
