/* The files of the TrackML challenge, in mm: the hits of its pixel volumes, their cells as digis, and detectors.csv as
 * modules. */
#include "pixel/tools/hooks.h"

#include "io/foreign_files.h"
#include "pixel/tables.h"
#include "pixel/tools/standalone.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>

// clang-format off
#define PLACE(X) X(I32, volume_id, HR_REQUIRED) X(I32, layer_id, HR_REQUIRED) X(I32, module_id, HR_REQUIRED)
#define FILE_PLACES(X) X(I32, hit_id, HR_REQUIRED) PLACE(X)
#define FILE_HITS(X) X(I32, hit_id, HR_REQUIRED) X(F64, x, HR_REQUIRED) X(F64, y, HR_REQUIRED) X(F64, z, HR_REQUIRED) PLACE(X)
#define FILE_TRUTH(X) X(I32, hit_id, HR_REQUIRED) HR_BARCODE_COLUMNS(X)
#define FILE_CELLS(X) X(I32, hit_id, HR_REQUIRED) X(I32, ch0, HR_REQUIRED) X(I32, ch1, HR_REQUIRED) X(F64, value, HR_REQUIRED)
#define FILE_MODULES(X) \
    PLACE(X) X(F64, cx, HR_REQUIRED) X(F64, cy, HR_REQUIRED) X(F64, cz, HR_REQUIRED) \
    X(F32, rot_xu, HR_REQUIRED) X(F32, rot_yu, HR_REQUIRED) X(F32, rot_zu, HR_REQUIRED) \
    X(F32, rot_xv, HR_REQUIRED) X(F32, rot_yv, HR_REQUIRED) X(F32, rot_zv, HR_REQUIRED)
#define DIGIS(X) X(I32, module, 0) X(I32, row, 0) X(I32, col, 0) X(I32, charge, 0)
#define HITS(X) X(I32, hit, 0) X(I32, module, 0) X(I32, layer, 0) X(F32, x, 0) X(F32, y, 0) X(F32, z, 0)
// clang-format on

HR_DECLARE_TABLE(file_places, FILE_PLACES)
HR_DECLARE_TABLE(file_hits, FILE_HITS)
HR_DECLARE_TABLE(file_cells, FILE_CELLS)
HR_DECLARE_TABLE(file_modules, FILE_MODULES)

static const hr_schema hits_file = {"hits", HR_COLUMNS(FILE_HITS)}, places_file = {"hits", HR_COLUMNS(FILE_PLACES)},
                       truth_file = {"truth", HR_COLUMNS(FILE_TRUTH)}, cells_file = {"cells", HR_COLUMNS(FILE_CELLS)},
                       modules_file = {"modules", HR_COLUMNS(FILE_MODULES)}, our_hits = {"hits", HR_COLUMNS(HITS)},
                       our_digis = {"digis", HR_COLUMNS(DIGIS)};

/* ---- Layers and modules ---- */

enum { MINUS_DISCS = 7, BARREL = 8, PLUS_DISCS = 9, N_BARREL_LAYERS = 4, N_DISCS = 7, MODULES_ON_A_DISC = 108 };
enum { NOT_A_PIXEL = -1 };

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

static int32_t first_module(int32_t layer)
{
    static const int32_t of_barrel[N_BARREL_LAYERS + 1] = {0, 224, 672, 1400, 2492};
    return layer < N_BARREL_LAYERS ? of_barrel[layer]
                                   : of_barrel[N_BARREL_LAYERS] + MODULES_ON_A_DISC * (layer - N_BARREL_LAYERS);
}

/* Numbers the modules from 0, by layer and module_id. `id` has the columns of PLACE, from that line of the file. */
static hepreco_status find_module(const int32_t id[3], const char *path, int64_t line, int32_t *module, hr_error *error)
{
    *module = NOT_A_PIXEL;
    if (id[0] < MINUS_DISCS || id[0] > PLUS_DISCS)
        return HEPRECO_OK;
    int32_t layer = layer_of(id[0], id[1]);
    if (layer < 0 || id[2] < 1 || id[2] > first_module(layer + 1) - first_module(layer))
        return hr_fail(error, HEPRECO_ERR_INPUT,
                       "%s, line %" PRId64 ": volume %d has no layer_id %d with a module_id %d", path, line, id[0],
                       id[1], id[2]);
    *module = first_module(layer) + id[2] - 1;
    return HEPRECO_OK;
}

/* ---- Hits ---- */

static hepreco_status convert_hits(hr_converter *file, hr_dataset *events, int64_t number, hr_error *error)
{
    const char *path = hr_reader_path(file->reader);
    const hr_frame *rows = &file->rows, *owners = &file->truth.owners.rows;
    hr_frame *hits;
    HR_TRY(hr_dataset_begin_event(events, &our_hits, 1, number, &hits, error));
    hr_frame_share_refusal(hits, &rows->table, 0);
    file_hits from = {.rows = hr_frame_rows(rows)};
    for (int32_t i = 0, module; i < from.n_rows; i++) {
        const int32_t id[] = {from.volume_id[i], from.layer_id[i], from.module_id[i]};
        if (find_module(id, path, hr_line_of(rows, i), &module, error)) {
            hr_frame_refuse_data(hits, error);
            break;
        }
        file->n_left_out += module == NOT_A_PIXEL;
        if (module == NOT_A_PIXEL)
            continue;
        HR_TRY(HR_FRAME_ROW(hits, error, from.hit_id[i], module, layer_of(id[0], id[1]), from.x[i] / HR_MM_PER_CM,
                            from.y[i] / HR_MM_PER_CM, from.z[i] / HR_MM_PER_CM));
        HR_TRY(hr_frame_set_line(hits, hr_line_of(rows, i), error));
    }
    if (!file->truth.owners.reader)
        return HEPRECO_OK;
    HR_TRY(hr_read_challenge_truth(&file->truth, number, hr_dataset_frame(events, "particles"), error));
    return hr_add_owners(hits, path, hr_frame_data(owners, "hit_id"), hr_frame_data(owners, "particle_id"),
                         owners->table.n_rows, false, error);
}

hepreco_status hr_open_trackml_hits(hr_chain_setup *setup, hr_reader *reader, hr_event_reader **input, hr_error *error)
{
    if (!hr_reader_has(reader, "hit_id") || hr_reader_has(reader, "surface_id") ||
        (!hr_reader_has(reader, "volume_id") && !hr_reader_has(reader, "layer_id")))
        return HEPRECO_OK;
    if (hr_suggest_option(setup, "detector", "trackml", error))
        return hr_locate(error, "%s", hr_reader_path(reader));
    HR_TRY(hr_open_converter(setup, reader, convert_hits, input, error));
    hr_converter *file = (hr_converter *)*input;
    snprintf(file->why_left_out, sizeof file->why_left_out, "are outside the pixel volumes 7, 8 and 9");
    return hr_start_converter(*input, &hits_file, error);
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
    return hr_open_challenge_truth(setup->request, &((hr_converter *)*input)->truth, hits, truth, &truth_file, error);
}

/* ---- Cells ---- */

enum { ELECTRONS_PER_MM = 80000 };

typedef struct {
    int32_t hit, module;
} hit_place;

/* The converter's state. */
typedef struct {
    size_t n;
    hit_place at[]; /* by hit_id */
} hit_places;

static hepreco_status place_hits(hr_converter *file, const char *path, const hr_frame *hits, hr_error *error)
{
    if (hits->table.n_events > 1) /* whose hit_ids would be mixed */
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s has several events: cells need a file for each", path);
    file_places from = {.rows = hr_frame_rows(hits)};
    hit_places *places = file->state = malloc(sizeof *places + sizeof(hit_place) * (size_t)from.n_rows);
    if (!places)
        return hr_out_of_memory(error);
    places->n = (size_t)from.n_rows;
    for (int32_t i = 0; i < from.n_rows; i++) {
        places->at[i].hit = from.hit_id[i];
        HR_TRY(find_module((int32_t[]){from.volume_id[i], from.layer_id[i], from.module_id[i]}, path,
                           hr_line_of(hits, i), &places->at[i].module, error));
    }
    qsort(places->at, places->n, sizeof *places->at, hr_by_int32);
    return HEPRECO_OK;
}

static hepreco_status convert_cells(hr_converter *file, hr_dataset *events, int64_t number, hr_error *error)
{
    const hit_places *places = file->state;
    hr_frame *digis;
    HR_TRY(hr_dataset_begin_event(events, &our_digis, 1, number, &digis, error));
    hr_frame_share_refusal(digis, &file->rows.table, 0);
    file_cells from = {.rows = hr_frame_rows(&file->rows)};
    for (int32_t i = 0; i < from.n_rows; i++) {
        const hit_place *place =
            bsearch(&(hit_place){from.hit_id[i], 0}, places->at, places->n, sizeof *place, hr_by_int32);
        if (!place || !(from.value[i] >= 0)) {
            hr_fail(error, HEPRECO_ERR_INPUT, "%s, line %" PRId64 ": %s", hr_reader_path(file->reader),
                    hr_line_of(&file->rows, i), place ? "value is negative" : "the hits file lacks this hit_id");
            hr_frame_refuse_data(digis, error);
            break;
        }
        if (place->module == NOT_A_PIXEL)
            continue;
        HR_TRY(HR_FRAME_ROW(digis, error, place->module, from.ch0[i], from.ch1[i],
                            fmin(round(ELECTRONS_PER_MM * from.value[i]), UINT16_MAX)));
        HR_TRY(hr_frame_set_line(digis, hr_line_of(&file->rows, i), error));
    }
    return HEPRECO_OK;
}

/* Without --modules, the file beside the cells. */
static hepreco_status find_modules(hr_chain_setup *setup, const char *cells, hr_error *error)
{
    char folder[PATH_MAX], path[PATH_MAX];
    hr_folder_of(folder, cells);
    if (hr_flag_value(setup->request, "modules") || setup->chain->conditions[HR_PIXEL_MODULES].rows.first_row)
        return HEPRECO_OK;
    if (!hr_find_file(path, folder, "detectors.csv"))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s needs detectors.csv beside it, or --modules", cells);
    return hr_load_pixel_modules(setup, path, error);
}

hepreco_status hr_open_trackml_cells(hr_chain_setup *setup, hr_reader *reader, hr_event_reader **input, hr_error *error)
{
    const char *path = hr_reader_path(reader);
    if (!hr_reader_has(reader, "hit_id") || !hr_reader_has(reader, "ch0"))
        return HEPRECO_OK;
    char hits_path[PATH_MAX];
    if (!hr_find_trackml_sibling(hits_path, path, "hits"))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s needs its event's -hits.csv beside it, which names the modules",
                       path);
    if (hr_suggest_option(setup, "detector", "trackml", error))
        return hr_locate(error, "%s", path);
    HR_TRY(find_modules(setup, path, error));
    HR_TRY(hr_open_converter(setup, reader, convert_cells, input, error));
    hr_frame hits = {0};
    hepreco_status status =
        hr_read_table(setup->request, hits_path, &(hr_selection){.schema = &places_file}, &hits, error);
    status = status ? status : place_hits((hr_converter *)*input, hits_path, &hits, error);
    hr_frame_free(&hits);
    return status ? status : hr_start_converter(*input, &cells_file, error);
}

/* ---- Modules ---- */

static hepreco_status give_modules(hr_chain_setup *setup, const char *path, hr_dataset *tables, hr_error *error)
{
    hr_frame *file = hr_dataset_frame(tables, "file"), *modules = hr_pixel_frame(tables, "modules", error);
    if (!modules)
        return error->status;
    HR_TRY(hr_read_table(setup->request, path, &(hr_selection){.schema = &modules_file}, file, error));
    file_modules from = {.rows = hr_frame_rows(file)};
    for (int32_t i = 0; i < from.n_rows; i++) {
        int32_t module;
        HR_TRY(find_module((int32_t[]){from.volume_id[i], from.layer_id[i], from.module_id[i]}, path,
                           hr_line_of(file, i), &module, error));
        if (module != NOT_A_PIXEL)
            HR_TRY(HR_FRAME_ROW(modules, error, module, layer_of(from.volume_id[i], from.layer_id[i]),
                                from.cx[i] / HR_MM_PER_CM, from.cy[i] / HR_MM_PER_CM, from.cz[i] / HR_MM_PER_CM,
                                from.rot_xu[i], from.rot_yu[i], from.rot_zu[i], from.rot_xv[i], from.rot_yv[i],
                                from.rot_zv[i]));
    }
    if (hr_chain_status(setup->chain, hepreco_conditions(setup->chain, "modules", &modules->table), error))
        return hr_locate(error, "%s", path);
    return HEPRECO_OK;
}

hepreco_status hr_load_pixel_modules(hr_chain_setup *setup, const char *path, hr_error *error)
{
    hr_reader *reader;
    HR_TRY(hr_open_table(setup->request, &reader, path, error));
    bool is_trackml = hr_reader_has(reader, "volume_id");
    hr_reader_close(reader);
    if (!is_trackml)
        return hr_load_conditions(setup, "modules", path, error);
    hr_dataset tables = {0};
    hepreco_status status = give_modules(setup, path, &tables, error);
    hr_dataset_free(&tables);
    return status;
}
