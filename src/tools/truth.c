#include "tools/truth.h"
#include "io/foreign_files.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static int32_t find_row(const hr_numbered_row *sorted, int32_t n, int64_t number)
{
    const hr_numbered_row *found =
        bsearch(&(hr_numbered_row){.number = number}, sorted, (size_t)n, sizeof *sorted, hr_by_int64);
    return found ? found->row : -1;
}

static hepreco_status sort_rows(hr_numbered_row *rows, const hepreco_table *table, const char *name, int64_t event,
                                hr_error *error)
{
    const hepreco_column *column = hepreco_table_column(table, name);
    int64_t first = table->offsets[event], n = table->offsets[event + 1] - first;
    for (int32_t row = 0; row < n; row++)
        rows[row] = (hr_numbered_row){column ? (int64_t)hr_column_value(column, first + row) : row, row};
    qsort(rows, (size_t)n, sizeof *rows, hr_by_int64);
    for (int64_t i = 1; i < n; i++)
        if (rows[i].number == rows[i - 1].number)
            return hr_fail(error, HEPRECO_ERR_INPUT, "the truth has %s %" PRId64 " twice", name, rows[i].number);
    return HEPRECO_OK;
}

hepreco_status hr_index_owners(hr_truth *truth, const hr_match_rule *rule, const hepreco_table *hits,
                               const hepreco_table *particles, int64_t event, int32_t n_layers, hr_arena *memory,
                               hr_error *error)
{
    int64_t first_hit = hits->offsets[event];
    *truth = (hr_truth){rule, .n_hits = (int32_t)(hits->offsets[event + 1] - first_hit),
                        .n_particles = (int32_t)(particles->offsets[event + 1] - particles->offsets[event])};
    hr_numbered_row *by_id = hr_arena_take(memory, sizeof *by_id * (size_t)truth->n_particles);
    truth->layers = hr_arena_take(memory, sizeof *truth->layers * (size_t)truth->n_particles);
    truth->hits = hr_arena_take(memory, sizeof *truth->hits * (size_t)truth->n_hits);
    truth->owner = hr_arena_take(memory, sizeof *truth->owner * (size_t)truth->n_hits);
    if (!by_id || !truth->layers || !truth->hits || !truth->owner)
        return hr_out_of_memory(error);
    HR_TRY(sort_rows(by_id, particles, "particle", event, error));
    HR_TRY(sort_rows(truth->hits, hits, rule->hit, event, error));
    for (int32_t particle = 0; particle < truth->n_particles; particle++)
        truth->layers[particle] = 0;
    const hepreco_column *ids = hepreco_table_column(hits, "particle"), *layers = hepreco_table_column(hits, "layer");
    for (int32_t hit = 0; hit < truth->n_hits; hit++) {
        int32_t layer = layers ? (int32_t)hr_column_value(layers, first_hit + hit) : 0;
        if (layer < 0 || layer >= n_layers)
            return hr_fail(error, HEPRECO_ERR_INPUT, "the truth has a %s in layer %d, which this detector lacks",
                           rule->hit, layer);
        int64_t id = (int64_t)hr_column_value(ids, first_hit + hit);
        truth->owner[hit] = id == HR_UNKNOWN_PARTICLE ? HR_UNKNOWN_PARTICLE : find_row(by_id, truth->n_particles, id);
        if (truth->owner[hit] >= 0)
            truth->layers[truth->owner[hit]] |= UINT64_C(1) << layer;
    }
    return HEPRECO_OK;
}

int32_t hr_find_true_hit(const hr_truth *truth, int64_t number) { return find_row(truth->hits, truth->n_hits, number); }

int64_t hr_count_own_hits(const hr_truth *truth, const int32_t *numbers, int64_t n, int32_t particle)
{
    int64_t own = 0;
    for (int64_t i = 0; i < n; i++) {
        int32_t hit = hr_find_true_hit(truth, numbers[i]);
        own += hit >= 0 && truth->owner[hit] == particle;
    }
    return own;
}

/* Boyer and Moore's vote finds the only particle that can have more than half of the hits. */
hepreco_status hr_match_track(const hr_truth *truth, const hepreco_table *tracks, int64_t row, hr_match *match,
                              hr_error *error)
{
    const hepreco_column *list = hepreco_table_column(tracks, "hits");
    const int32_t *numbers = (const int32_t *)list->data + list->offsets[row];
    int64_t n = list->offsets[row + 1] - list->offsets[row];
    int32_t leader = -1, n_known = 0;
    for (int64_t i = 0, lead = 0; i < n; i++) {
        int32_t hit = hr_find_true_hit(truth, numbers[i]);
        if (hit < 0)
            return hr_fail(error, HEPRECO_ERR_INPUT,
                           "a track has %s %d, which the truth lacks: are both from the same events?", truth->rule->hit,
                           numbers[i]);
        if (truth->owner[hit] == HR_UNKNOWN_PARTICLE)
            continue;
        n_known++;
        leader = lead == 0 ? truth->owner[hit] : leader;
        lead += truth->owner[hit] == leader ? 1 : -1;
    }
    int64_t own = leader < 0 ? 0 : hr_count_own_hits(truth, numbers, n, leader);
    double surplus = (double)own - truth->rule->purity * n_known;
    bool matches = own > 0 && (surplus > 0 || (surplus == 0 && truth->rule->or_as_much));
    *match = (hr_match){matches ? leader : -1, matches && own == n_known, n_known, (int32_t)own};
    return HEPRECO_OK;
}

int32_t hr_nearest_in_z(const float *zs, const int32_t *parts, int32_t n, float z, int32_t part, double within)
{
    int32_t nearest = -1;
    for (int32_t i = 0; i < n; i++)
        if ((!parts || parts[i] == part) && fabsf(zs[i] - z) < within)
            nearest = i, within = fabsf(zs[i] - z);
    return nearest;
}

hr_rows hr_event_rows(const hepreco_table *table, const hr_schema *schema, int64_t event)
{
    int64_t first = table->offsets[event];
    hr_rows rows = {.n_rows = (int32_t)(table->offsets[event + 1] - first)};
    for (int c = 0; c < schema->n_columns; c++) {
        const hepreco_column *column = hepreco_table_column(table, schema->columns[c].name);
        if (column && column->data)
            rows.column[c] = (char *)column->data + (column->offsets ? 0 : hr_type_bytes(column->type) * (size_t)first);
    }
    return rows;
}
