#include "cli/challenge_truth.h"

#include "cli/trackml_names.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

// clang-format off
#define FILE_PARTICLES(X) \
    HR_BARCODE_COLUMNS(X) X(F64, vx, HR_REQUIRED) X(F64, vy, HR_REQUIRED) X(F64, vz, HR_REQUIRED) \
    X(F64, px, HR_REQUIRED) X(F64, py, HR_REQUIRED) X(F64, pz, HR_REQUIRED) X(F64, q, HR_REQUIRED)
#define PARTICLES(X) \
    X(I64, particle, 0) X(I32, vertex, 0) X(I32, charge, 0) X(F32, pt, 0) X(F32, eta, 0) X(F32, phi, 0) \
    X(F32, vx, 0) X(F32, vy, 0) X(F32, vz, 0)
// clang-format on

static const hr_schema particles_file = {"particles", HR_COLUMNS(FILE_PARTICLES)},
                       our_particles = {"particles", HR_COLUMNS(PARTICLES)};

enum { VERTEX_SHIFT = 52 };

hepreco_status hr_read_with_barcodes(const char *path, const hr_schema *schema, hr_frame *frame, hr_error *error)
{
    static const hr_column_spec parts[] = {HR_BARCODE_COLUMNS(HR_COLUMN_SPEC)};
    static const int shifts[HR_COUNT(parts)] = {0, VERTEX_SHIFT, 40, 24, 16, 0};
    HR_TRY(hr_read_table(path, &(hr_request){.schema = schema, .event_column = "", .for_chain = true}, frame, error));
    if (hr_frame_find(frame, "particle_id") >= 0)
        return HEPRECO_OK;
    HR_TRY(hr_frame_add_columns(frame, parts, 1, error));
    uint64_t *barcode = hr_frame_data(frame, "particle_id");
    for (int p = 1; p < HR_COUNT(parts); p++) {
        const hepreco_column *part = hepreco_table_column(&frame->table, parts[p].name);
        if (!part)
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s has no column 'particle_id', nor '%s'", path, parts[p].name);
        for (int64_t row = 0; row < frame->table.n_rows; row++)
            barcode[row] |= (uint64_t)hr_column_value(part, row) << shifts[p];
    }
    return HEPRECO_OK;
}

static hepreco_status convert_particles(const hr_frame *file, int64_t event, hr_frame *particles, hr_error *error)
{
    const uint64_t *barcode = hr_frame_data(file, "particle_id");
    const double *px = hr_frame_data(file, "px"), *py = hr_frame_data(file, "py"), *pz = hr_frame_data(file, "pz");
    const double *vx = hr_frame_data(file, "vx"), *vy = hr_frame_data(file, "vy"), *vz = hr_frame_data(file, "vz");
    const double *q = hr_frame_data(file, "q");
    HR_TRY(hr_frame_add_columns(particles, our_particles.columns, our_particles.n_columns, error));
    HR_TRY(hr_frame_begin_event(particles, event, error));
    for (int64_t i = 0; i < file->table.n_rows; i++) {
        double pt = hypot(px[i], py[i]);
        HR_TRY(HR_FRAME_ROW(particles, error, (int64_t)barcode[i], barcode[i] >> VERTEX_SHIFT, round(q[i]), pt,
                            pt > 0 ? asinh(pz[i] / pt) : 0, atan2(py[i], px[i]), vx[i] / HR_MM_PER_CM,
                            vy[i] / HR_MM_PER_CM, vz[i] / HR_MM_PER_CM));
    }
    return HEPRECO_OK;
}

hepreco_status hr_add_particles_in_mm(const char *path, int64_t event, hr_frame *particles, hr_error *error)
{
    hr_frame file = {0};
    hepreco_status status = hr_read_with_barcodes(path, &particles_file, &file, error);
    status = status ? status : convert_particles(&file, event, particles, error);
    hr_frame_free(&file);
    return status;
}

typedef struct {
    int64_t hit, row;
} owner;

static int by_hit(const void *first, const void *second)
{
    const owner *a = first, *b = second;
    return (a->hit > b->hit) - (a->hit < b->hit);
}

static int by_hit_and_row(const void *first, const void *second)
{
    const owner *a = first, *b = second;
    return a->hit != b->hit ? by_hit(a, b) : (a->row > b->row) - (a->row < b->row);
}

hepreco_status hr_add_owners(hr_frame *hits, const char *path, const int32_t *hit, const uint64_t *barcode, int64_t n,
                             hr_error *error)
{
    HR_TRY(hr_frame_add_columns(hits, &(hr_column_spec){"particle", HR_KIND_I64, HR_REQUIRED}, 1, error));
    owner *owners = calloc((size_t)n + 1, sizeof *owners);
    if (!owners)
        return hr_out_of_memory(error);
    for (int64_t i = 0; i < n; i++)
        owners[i] = (owner){hit ? hit[i] : i, i};
    qsort(owners, (size_t)n, sizeof *owners, by_hit_and_row);
    const int32_t *number = hr_frame_data(hits, "hit");
    int64_t *particle = hr_frame_data(hits, "particle"), row = hits->table.offsets[hits->table.n_events - 1];
    for (; row < hits->table.n_rows; row++) {
        const owner *found = bsearch(&(owner){number[row], 0}, owners, (size_t)n, sizeof *owners, by_hit);
        if (!found)
            break;
        while (found > owners && found[-1].hit == found->hit)
            found--;
        particle[row] = barcode[found->row] ? (int64_t)barcode[found->row] : -1;
    }
    free(owners);
    if (row < hits->table.n_rows)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s, line %" PRId64 ": the truth has no hit_id %d", path,
                       hits->lines[row], number[row]);
    return HEPRECO_OK;
}
