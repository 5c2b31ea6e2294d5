/* TrackML's cells as digis, and its detectors.csv as modules. */
#include "pixel/tools/hooks.h"

#include "io/table_files.h"
#include "io/trackml_names.h"
#include "pixel/tables.h"
#include "pixel/tools/standalone.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

// clang-format off
#define PLACE(X) X(I32, volume_id, HR_REQUIRED) X(I32, layer_id, HR_REQUIRED) X(I32, module_id, HR_REQUIRED)
#define FILE_HITS(X) X(I32, hit_id, HR_REQUIRED) PLACE(X)
#define FILE_CELLS(X) X(I32, hit_id, HR_REQUIRED) X(I32, ch0, HR_REQUIRED) X(I32, ch1, HR_REQUIRED) X(F64, value, HR_REQUIRED)
#define FILE_MODULES(X) \
    PLACE(X) X(F64, cx, HR_REQUIRED) X(F64, cy, HR_REQUIRED) X(F64, cz, HR_REQUIRED) \
    X(F32, rot_xu, HR_REQUIRED) X(F32, rot_yu, HR_REQUIRED) X(F32, rot_zu, HR_REQUIRED) \
    X(F32, rot_xv, HR_REQUIRED) X(F32, rot_yv, HR_REQUIRED) X(F32, rot_zv, HR_REQUIRED)
#define DIGIS(X) X(I32, module, 0) X(I32, row, 0) X(I32, col, 0) X(I32, charge, 0)
// clang-format on

HR_DECLARE_TABLE(file_hits, FILE_HITS)
HR_DECLARE_TABLE(file_cells, FILE_CELLS)
HR_DECLARE_TABLE(file_modules, FILE_MODULES)

static const hr_schema hits_file = {"hits", HR_COLUMNS(FILE_HITS)}, cells_file = {"cells", HR_COLUMNS(FILE_CELLS)},
                       modules_file = {"modules", HR_COLUMNS(FILE_MODULES)}, our_digis = {"digis", HR_COLUMNS(DIGIS)};

enum { ELECTRONS_PER_MM = 80000, NOT_A_PIXEL = -1 };

typedef struct {
    int32_t hit, module;
} hit_place;

typedef struct {
    hr_event_reader input;
    hr_reader *reader;
    hr_frame cells;
    hit_place *places; /* by hit_id */
    size_t n_places;
} cell_reader;

static int compare_places(const void *a, const void *b)
{
    int32_t left = ((const hit_place *)a)->hit, right = ((const hit_place *)b)->hit;
    return (left > right) - (left < right);
}

static hepreco_status find_module(const int32_t id[3], const char *path, int64_t line, int32_t *module, hr_error *error)
{
    *module =
        hr_is_trackml_pixel_volume(id[0]) ? hr_trackml_module(hr_trackml_layer(id[0], id[1]), id[2]) : NOT_A_PIXEL;
    if (*module < 0 && hr_is_trackml_pixel_volume(id[0]))
        return hr_fail(error, HEPRECO_ERR_INPUT,
                       "%s, line %" PRId64 ": volume %d has no layer_id %d with a module_id %d", path, line, id[0],
                       id[1], id[2]);
    return HEPRECO_OK;
}

static hepreco_status place_hits(cell_reader *files, const char *path, const hr_frame *hits, hr_error *error)
{
    file_hits from = {.rows = hr_frame_rows(hits)};
    files->n_places = (size_t)from.n_rows;
    if (!(files->places = calloc(files->n_places + 1, sizeof *files->places)))
        return hr_out_of_memory(error);
    for (int32_t i = 0; i < from.n_rows; i++) {
        files->places[i].hit = from.hit_id[i];
        HR_TRY(find_module((int32_t[]){from.volume_id[i], from.layer_id[i], from.module_id[i]}, path, hits->lines[i],
                           &files->places[i].module, error));
    }
    qsort(files->places, files->n_places, sizeof *files->places, compare_places);
    return HEPRECO_OK;
}

static hepreco_status next(hr_event_reader *input, hr_dataset *events, bool *ended, hr_error *error)
{
    cell_reader *files = (cell_reader *)input;
    int64_t number;
    *ended = !hr_reader_peek(files->reader, &number);
    if (*ended)
        return HEPRECO_OK;
    hr_frame *digis = hr_dataset_frame(events, our_digis.name);
    hr_frame_clear(&files->cells);
    HR_TRY(hr_reader_read_event(files->reader, &files->cells, number, error));
    HR_TRY(hr_frame_add_columns(digis, our_digis.columns, our_digis.n_columns, error));
    HR_TRY(hr_frame_begin_event(digis, number, error));
    hr_frame_share_refusal(digis, &files->cells.table, 0);
    file_cells from = {.rows = hr_frame_rows(&files->cells)};
    for (int32_t i = 0; i < from.n_rows; i++) {
        const hit_place *place =
            bsearch(&(hit_place){from.hit_id[i], 0}, files->places, files->n_places, sizeof *place, compare_places);
        if (!place || !(from.value[i] >= 0)) {
            hr_fail(error, HEPRECO_ERR_INPUT, "%s, line %" PRId64 ": %s", hr_reader_path(files->reader),
                    files->cells.lines[i], place ? "value is negative" : "the hits file lacks this hit_id");
            hr_frame_refuse_data(digis, error);
            break;
        }
        if (place->module == NOT_A_PIXEL)
            continue;
        HR_TRY(HR_FRAME_ROW(digis, error, place->module, from.ch0[i], from.ch1[i],
                            fmin(round(ELECTRONS_PER_MM * from.value[i]), UINT16_MAX)));
        HR_TRY(hr_frame_set_line(digis, files->cells.lines[i], error));
    }
    return HEPRECO_OK;
}

static void close_cells(hr_event_reader *input)
{
    cell_reader *files = (cell_reader *)input;
    hr_reader_close(files->reader);
    hr_frame_free(&files->cells);
    free(files->places);
    free(files);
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
    cell_reader *files = calloc(1, sizeof *files);
    if (!files)
        return hr_out_of_memory(error);
    *files = (cell_reader){.input = {.next = next, .close = close_cells}, .reader = reader};
    *input = &files->input;
    hr_frame hits = {0};
    hepreco_status status =
        hr_load_table(setup->request, hits_path, &(hr_selection){.schema = &hits_file}, &hits, error);
    if (!status && hits.table.n_events > 1) /* whose hit_ids would be mixed */
        status = hr_fail(error, HEPRECO_ERR_INPUT, "%s has several events: cells need a file for each", hits_path);
    status = status ? status : place_hits(files, hits_path, &hits, error);
    hr_frame_free(&hits);
    HR_TRY(status);
    hr_selection selection = hr_event_selection(setup, &cells_file);
    selection.event_number = hr_trackml_number(path, selection.event_number);
    return hr_reader_select(reader, &selection, error);
}

static hepreco_status give_modules(hr_chain_setup *setup, const char *path, hr_dataset *tables, hr_error *error)
{
    hr_frame *file = hr_dataset_frame(tables, "file"), *modules = hr_pixel_frame(tables, "modules", error);
    if (!modules)
        return error->status;
    HR_TRY(hr_load_table(setup->request, path, &(hr_selection){.schema = &modules_file}, file, error));
    file_modules from = {.rows = hr_frame_rows(file)};
    for (int32_t i = 0; i < from.n_rows; i++) {
        int32_t module;
        HR_TRY(find_module((int32_t[]){from.volume_id[i], from.layer_id[i], from.module_id[i]}, path, file->lines[i],
                           &module, error));
        if (module != NOT_A_PIXEL)
            HR_TRY(HR_FRAME_ROW(modules, error, module, hr_trackml_layer(from.volume_id[i], from.layer_id[i]),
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
