
#include "io/foreign_files.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

// clang-format off
#define FILE_PARTICLES(X) \
    HR_BARCODE_COLUMNS(X) X(F64, vx, HR_REQUIRED) X(F64, vy, HR_REQUIRED) X(F64, vz, HR_REQUIRED) \
    X(F64, px, HR_REQUIRED) X(F64, py, HR_REQUIRED) X(F64, pz, HR_REQUIRED) X(F64, q, HR_REQUIRED) \
    X(I32, nhits, HR_OPTIONAL)
#define PARTICLES(X) \
    X(I64, particle, 0) X(I32, vertex, 0) X(I32, charge, 0) X(F32, pt, 0) X(F32, eta, 0) X(F32, phi, 0) \
    X(F32, vx, 0) X(F32, vy, 0) X(F32, vz, 0) X(I32, n_hits, 0) X(I32, from_material, 0)
// clang-format on

static const hr_schema particles_file = {"particles", HR_COLUMNS(FILE_PARTICLES)},
                       our_particles = {"particles", HR_COLUMNS(PARTICLES)};

enum { N_PARTS = 5, VERTEX_SHIFT = 52, WIDE_VERTEX = 2047 };

typedef struct {
    uint32_t parts[N_PARTS];
    uint64_t number;
} wide_barcode;

static int by_parts(const void *a, const void *b) { return memcmp(a, b, sizeof(uint32_t[N_PARTS])); }

/* The number that earlier ACTS gave, where the parts fit in it. Others are counted, under a vertex that none has. */
static hepreco_status join_parts(hr_challenge_truth *truth, wide_barcode *barcode, hr_error *error)
{
    static const uint32_t ends[N_PARTS] = {WIDE_VERTEX, 1 << 12, 1 << 16, 1 << 8, 1 << 16};
    bool fits = true;
    for (int p = 0; p < N_PARTS; p++) {
        fits &= barcode->parts[p] < ends[p];
        barcode->number = barcode->number * ends[p] + barcode->parts[p];
    }
    if (fits)
        return HEPRECO_OK;
    wide_barcode **known = (wide_barcode **)tfind(barcode, &truth->wide_barcodes, by_parts);
    barcode->number = known ? (*known)->number : (uint64_t)WIDE_VERTEX << VERTEX_SHIFT | truth->n_wide_barcodes++;
    if (known)
        return HEPRECO_OK;
    wide_barcode *kept = malloc(sizeof *kept);
    if (kept && tsearch(memcpy(kept, barcode, sizeof *kept), &truth->wide_barcodes, by_parts))
        return HEPRECO_OK;
    free(kept);
    return hr_out_of_memory(error);
}

static hepreco_status add_barcodes(hr_challenge_truth *truth, hr_truth_file *file, hr_error *error)
{
    static const hr_column_spec specs[] = {HR_BARCODE_COLUMNS(HR_COLUMN_SPEC)};
    if (hr_frame_find(&file->rows, "particle_id") >= 0)
        return HEPRECO_OK;
    HR_TRY(hr_frame_add_columns(&file->rows, specs, 1, error));
    const uint32_t *parts[N_PARTS];
    for (int p = 0; p < N_PARTS; p++)
        if (!(parts[p] = hr_frame_data(&file->rows, specs[1 + p].name)))
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s has no column 'particle_id', nor '%s'",
                           hr_reader_path(file->reader), specs[1 + p].name);
    uint64_t *number = hr_frame_data(&file->rows, "particle_id");
    for (int64_t row = 0; row < file->rows.table.n_rows; row++) {
        wide_barcode barcode = {0};
        for (int p = 0; p < N_PARTS; p++)
            barcode.parts[p] = parts[p][row];
        HR_TRY(join_parts(truth, &barcode, error));
        number[row] = barcode.number;
    }
    return HEPRECO_OK;
}

static hepreco_status convert_particles(const hr_frame *file, int64_t event, hr_frame *particles, hr_error *error)
{
    const uint64_t *barcode = hr_frame_data(file, "particle_id");
    const double *px = hr_frame_data(file, "px"), *py = hr_frame_data(file, "py"), *pz = hr_frame_data(file, "pz");
    const double *vx = hr_frame_data(file, "vx"), *vy = hr_frame_data(file, "vy"), *vz = hr_frame_data(file, "vz");
    const double *q = hr_frame_data(file, "q");
    const uint32_t *vertex = hr_frame_data(file, "particle_id_pv");
    const int32_t *n_hits =
        hr_frame_data(file, "nhits"); /* only TrackML has it, and counts vertices in material in bits 24 to 35 */
    int n_columns = our_particles.n_columns - (n_hits ? 0 : 2);
    HR_TRY(hr_frame_add_columns(particles, our_particles.columns, n_columns, error));
    HR_TRY(hr_frame_begin_event(particles, event, error));
    for (int64_t i = 0; i < file->table.n_rows; i++) {
        double pt = hypot(px[i], py[i]);
        const long double row[] = {(int64_t)barcode[i],
                                   vertex ? vertex[i] : barcode[i] >> VERTEX_SHIFT,
                                   round(q[i]),
                                   pt,
                                   pt > 0 ? asinh(pz[i] / pt) : 0,
                                   atan2(py[i], px[i]),
                                   vx[i] / HR_MM_PER_CM,
                                   vy[i] / HR_MM_PER_CM,
                                   vz[i] / HR_MM_PER_CM,
                                   n_hits ? n_hits[i] : 0,
                                   (barcode[i] >> 24 & 0xFFF) != 0};
        HR_TRY(hr_frame_add_row(particles, row, n_columns, error));
    }
    return HEPRECO_OK;
}

hepreco_status hr_open_truth_file(const hepreco_request *request, hr_truth_file *file, const char *path,
                                  const hr_schema *schema, hr_error *error)
{
    HR_TRY(hr_open_table(request, &file->reader, path, error));
    return hr_reader_select(file->reader, &(hr_selection){.schema = schema, .for_chain = true}, error);
}

hepreco_status hr_open_challenge_truth(const hepreco_request *request, hr_challenge_truth *truth, const char *path,
                                       const char *owners, const hr_schema *schema, hr_error *error)
{
    char particles[PATH_MAX];
    if (!hr_find_trackml_sibling(particles, path, "particles_initial") &&
        !hr_find_trackml_sibling(particles, path, "particles_simulated") &&
        !hr_find_trackml_sibling(particles, path, "particles_simulation") &&
        !hr_find_trackml_sibling(particles, path, "fatras_particles_initial") &&
        !hr_find_trackml_sibling(particles, path, "particles"))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s needs its -particles.csv or -particles_initial.csv beside it",
                       path);
    HR_TRY(hr_open_truth_file(request, &truth->particles, particles, &particles_file, error));
    return hr_open_truth_file(request, &truth->owners, owners, schema, error);
}

void hr_close_challenge_truth(hr_challenge_truth *truth)
{
    hr_truth_file *files[] = {&truth->particles, &truth->owners, &truth->links};
    for (int i = 0; i < HR_COUNT(files); i++) {
        hr_reader_close(files[i]->reader);
        hr_frame_free(&files[i]->rows);
    }
    tdestroy(truth->wide_barcodes, free);
}

/* A file with no event column is the first event that is asked for. */
static hepreco_status read_event(hr_truth_file *file, int64_t event, hr_error *error)
{
    hr_frame_free(&file->rows);
    for (int64_t number; hr_reader_peek(file->reader, &number);) {
        if (number == event || !hr_reader_has(file->reader, "event"))
            return hr_reader_read_event(file->reader, &file->rows, number, error);
        HR_TRY(hr_reader_read_event(file->reader, NULL, number, error));
    }
    return hr_fail(error, HEPRECO_ERR_INPUT, "%s lacks event %" PRId64 ", or has it in another order than the hits",
                   hr_reader_path(file->reader), event);
}

hepreco_status hr_read_challenge_truth(hr_challenge_truth *truth, int64_t event, hr_frame *particles, hr_error *error)
{
    if (truth->links.reader)
        HR_TRY(read_event(&truth->links, event, error));
    HR_TRY(read_event(&truth->particles, event, error));
    HR_TRY(add_barcodes(truth, &truth->particles, error));
    HR_TRY(read_event(&truth->owners, event, error));
    HR_TRY(add_barcodes(truth, &truth->owners, error));
    return convert_particles(&truth->particles.rows, event, particles, error);
}

const hr_keyed_row *hr_first_with_key(const hr_keyed_row *sorted, int64_t n, int64_t key)
{
    const hr_keyed_row *found = bsearch(&key, sorted, (size_t)n, sizeof *sorted, hr_by_int64);
    while (found && found > sorted && found[-1].key == key)
        found--;
    return found;
}

hepreco_status hr_add_owners(hr_frame *hits, const char *path, const int32_t *hit, const uint64_t *barcode, int64_t n,
                             bool is_partial, hr_error *error)
{
    HR_TRY(hr_frame_add_columns(hits, &(hr_column_spec){"particle", HR_KIND_I64, HR_REQUIRED}, 1, error));
    hr_keyed_row *owners = calloc((size_t)n + 1, sizeof *owners);
    if (!owners)
        return hr_out_of_memory(error);
    for (int64_t i = 0; i < n; i++)
        owners[i] = (hr_keyed_row){hit ? hit[i] : i, i};
    qsort(owners, (size_t)n, sizeof *owners, hr_by_two_int64s);
    const int32_t *number = hr_frame_data(hits, "hit");
    int64_t *particle = hr_frame_data(hits, "particle"), row = hits->table.offsets[hits->table.n_events - 1];
    for (; row < hits->table.n_rows; row++) {
        const hr_keyed_row *found = hr_first_with_key(owners, n, number[row]);
        particle[row] = HR_UNKNOWN_PARTICLE;
        if (!found && is_partial)
            continue;
        if (!found)
            break;
        particle[row] = barcode[found->row] ? (int64_t)barcode[found->row] : -1;
    }
    free(owners);
    if (row < hits->table.n_rows)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s, line %" PRId64 ": the truth has no hit_id %d", path,
                       hr_line_of(hits, row), number[row]);
    return HEPRECO_OK;
}
