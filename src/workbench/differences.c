#include "workbench/differences.h"

#include "pixel/tables.h"
#include "workbench/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const hr_measure_names[HR_N_MEASURES] = {"absolute", "relative", "ulps", "sigmas"};

typedef struct {
    const hr_shared_column *column;
    bool is_real, is_angle, is_single;
    const hr_error_rule *rule;
    const float *sources[2];
    double limits[HR_N_MEASURES]; /* negative where there is none */
    int64_t n_unequal, n_beyond;
    double largest[HR_N_MEASURES];
} tally;

typedef enum { DIFFERENT, MISSING, EXTRA, N_FINDINGS } finding;

typedef struct {
    const hr_pairing *pairing;
    const hr_tolerances *tolerances;
    tally *tallies;
    bool *is_stray;
    const int32_t *quality[2];
    const float *pt[2];
    int64_t counts[N_FINDINGS], n_matched, n_left_out;
    int64_t *shown[N_FINDINGS]; /* the first rows, by event */
} survey;

static tally start_tally(const survey *all, const hr_shared_column *column)
{
    const hr_pairing *pairing = all->pairing;
    tally sums = {column, .is_real = hr_is_real(column->in[0]->type) || hr_is_real(column->in[1]->type),
                  .is_angle = hr_is_angle(column->name), .is_single = column->in[0]->type == HEPRECO_F32};
    for (const hr_error_rule *rule = pairing->identity.errors; rule && rule->column; rule++)
        if (strcmp(rule->column, column->name) == 0) {
            sums.rule = rule;
            for (int side = 0; side < 2; side++) {
                const hepreco_column *source = hepreco_table_column(&pairing->sides[side].frame.table, rule->source);
                sums.sources[side] = source && source->type == HEPRECO_F32 ? source->data : NULL;
            }
        }
    for (int m = 0; m < HR_N_MEASURES; m++)
        sums.limits[m] = -1, sums.largest[m] = NAN;
    for (int is_own = 0; is_own < 2; is_own++) /* a column's own limit replaces the general one */
        for (int i = 0; i < all->tolerances->n_limits; i++) {
            const char *name = all->tolerances->limits[i].column;
            if (is_own ? name && strcmp(name, column->name) == 0 : !name && sums.is_real)
                sums.limits[all->tolerances->limits[i].measure] = all->tolerances->limits[i].limit;
        }
    return sums;
}

/* The place of a number among those of its type, with both zeros at 0. */
static long double rank_of(double value, bool is_single)
{
    uint32_t narrow;
    uint64_t wide;
    memcpy(&narrow, &(float){fabsf((float)value)}, sizeof narrow);
    memcpy(&wide, &(double){fabs(value)}, sizeof wide);
    return copysignl(is_single ? narrow : wide, value);
}

/* NaN where a measure does not apply. */
static void measure(const tally *sums, const int64_t rows[2], double sizes[HR_N_MEASURES])
{
    const hr_shared_column *column = sums->column;
    for (int m = 0; m < HR_N_MEASURES; m++)
        sizes[m] = NAN;
    if (column->in[0]->offsets || column->in[1]->offsets || column->link || column->is_grouping ||
        column->in[0]->labels || column->in[1]->labels)
        return;
    long double exact[] = {hr_column_value(column->in[0], rows[0]), hr_column_value(column->in[1], rows[1])};
    double a = (double)exact[0], b = (double)exact[1], step = (double)(exact[1] - exact[0]);
    if (!isfinite(step))
        return;
    if (sums->is_angle && fabs(step) > M_PI)
        b = a + (step = remainder(step, 2 * M_PI));
    sizes[HR_ABSOLUTE] = fabs(step);
    sizes[HR_RELATIVE] = fabs(step) / fmax(fabs(a), fabs(b));
    if (sums->is_real)
        sizes[HR_ULPS] = (double)fabsl(rank_of(a, sums->is_single) - rank_of(b, sums->is_single));
    for (int side = 1; side >= 0; side--) { /* A's error, or else B's */
        double sigma =
            sums->sources[side] ? hr_apply_error_rule(sums->rule, side ? b : a, sums->sources[side][rows[side]]) : 0;
        if (sigma > 0 && isfinite(sigma))
            sizes[HR_SIGMAS] = fabs(step) / sigma;
    }
}

static bool is_rejected(const survey *all, int side, int64_t row)
{
    return all->quality[side] && all->quality[side][row] < HR_LOOSE;
}

/* Of a rejected track, a program may leave out the errors, or the whole fit. */
static bool is_omitted(const survey *all, const hr_shared_column *column, const int64_t rows[2])
{
    for (int side = 0; side < 2; side++)
        if (is_rejected(all, side, rows[side]) && column->in[side]->data != all->quality[side] &&
            ((all->pt[side] && isnan(all->pt[side][rows[side]])) ||
             (!column->in[side]->offsets && isnan(hr_column_value(column->in[side], rows[side])))))
            return true;
    return false;
}

static bool is_unequal(const survey *all, const hr_shared_column *column, const int64_t rows[2])
{
    const hepreco_column *a = column->in[0], *b = column->in[1];
    if (column->is_grouping)
        return all->is_stray[rows[0]] && !is_omitted(all, column, rows);
    if (a->type == HEPRECO_F32 && b->type == HEPRECO_F32 && !a->offsets &&
        ((const float *)a->data)[rows[0]] == ((const float *)b->data)[rows[1]])
        return false;
    int64_t event = all->pairing->sides[0].events[rows[0]];
    return hr_hash_cell(column, 0, event, rows[0]) != hr_hash_cell(column, 1, event, rows[1]) &&
           !is_omitted(all, column, rows);
}

static bool is_beyond(const tally *sums, const double sizes[HR_N_MEASURES])
{
    for (int m = 0; m < HR_N_MEASURES; m++)
        if (sizes[m] <= sums->limits[m])
            return false;
    return true;
}

static bool tally_pair(survey *all, const int64_t rows[2])
{
    bool differs = false;
    for (tally *sums = all->tallies; sums < all->tallies + all->pairing->n_columns; sums++) {
        if (!is_unequal(all, sums->column, rows))
            continue;
        double sizes[HR_N_MEASURES];
        measure(sums, rows, sizes);
        for (int m = 0; m < HR_N_MEASURES; m++)
            sums->largest[m] = fmax(sums->largest[m], sizes[m]);
        sums->n_unequal++;
        sums->n_beyond += is_beyond(sums, sizes);
        differs |= is_beyond(sums, sizes);
    }
    return differs;
}

/* One more than is shown is kept, so that there is always a first difference. */
static int64_t n_kept(const survey *all, finding kind)
{
    return all->counts[kind] <= all->tolerances->n_shown ? all->counts[kind] : all->tolerances->n_shown + 1;
}

static void note(survey *all, finding kind, int64_t row)
{
    const int64_t *events = all->pairing->sides[kind == EXTRA].events;
    int64_t *shown = all->shown[kind], place = n_kept(all, kind);
    for (; place > 0 && events[shown[place - 1]] > events[row]; place--)
        shown[place] = shown[place - 1];
    shown[place] = row;
    all->counts[kind]++;
}

static void walk_rows(survey *all)
{
    bool lists_rejected[2] = {0};
    for (int side = 0; side < 2; side++)
        for (int64_t row = 0; row < all->pairing->sides[side].frame.table.n_rows; row++)
            lists_rejected[side] |= is_rejected(all, side, row);
    for (int side = 0; side < 2; side++)
        for (int64_t row = 0; row < all->pairing->sides[side].frame.table.n_rows; row++) {
            int64_t partner = all->pairing->sides[side].partners[row];
            if (partner == HR_UNMATCHED && is_rejected(all, side, row) && !lists_rejected[!side])
                all->n_left_out++;
            else if (partner == HR_UNMATCHED)
                note(all, side ? EXTRA : MISSING, row);
            else if (side == 0 && partner >= 0 && tally_pair(all, (int64_t[]){row, partner}))
                note(all, DIFFERENT, row);
            all->n_matched += side == 0 && partner >= 0;
        }
}

static json_t *sizes_as_json(json_t *object, const double sizes[HR_N_MEASURES])
{
    for (int m = 0; m < HR_N_MEASURES; m++)
        json_object_set_new(object, hr_measure_names[m], hr_json_number(sizes[m]));
    return object;
}

/* A row's number, keys and position. */
static json_t *name_object(const hr_pairing *pairing, int side, int64_t row)
{
    const hr_identity *identity = &pairing->identity;
    const hepreco_table *table = &pairing->sides[side].frame.table;
    const char *const *lists[] = {(const char *[]){identity->number, NULL}, identity->keys, identity->more_keys,
                                  identity->position};
    json_t *object = json_object();
    for (int i = 0; i < HR_COUNT(lists); i++)
        for (const char *const *name = lists[i]; *name; name++)
            if (hepreco_table_column(table, *name))
                json_object_set_new(object, *name, hr_json_cell(hepreco_table_column(table, *name), row));
    return object;
}

static json_t *describe(const survey *all, finding kind, int64_t row)
{
    static const char *const kinds[] = {"different", "missing", "extra"};
    const hr_side *sides = all->pairing->sides;
    int own = kind == EXTRA;
    int64_t rows[2] = {own ? -1 : row, own ? row : sides[0].partners[row]};
    json_t *example = json_pack("{ss ss sI so}", "stage", all->pairing->table, "kind", kinds[kind], "event",
                                (json_int_t)sides[own].events[row], "object", name_object(all->pairing, own, row));
    for (int side = 0; side < 2; side++)
        if (rows[side] >= 0 && sides[side].frame.lines && sides[side].frame.lines[rows[side]])
            json_object_set_new(example, side ? "line_b" : "line_a", json_integer(sides[side].frame.lines[rows[side]]));
    if (kind != DIFFERENT)
        return example;
    json_t *values = json_array();
    for (const tally *sums = all->tallies; sums < all->tallies + all->pairing->n_columns; sums++) {
        double sizes[HR_N_MEASURES];
        measure(sums, rows, sizes);
        if (is_unequal(all, sums->column, rows) && is_beyond(sums, sizes))
            json_array_append_new(values,
                                  sizes_as_json(json_pack("{so so so}", "column", hr_json_text(sums->column->name), "a",
                                                          hr_json_cell(sums->column->in[0], rows[0]), "b",
                                                          hr_json_cell(sums->column->in[1], rows[1])),
                                                sizes));
    }
    json_object_set_new(example, "values", values);
    return example;
}

static hepreco_status summarise(const survey *all, json_t *result, hr_error *error)
{
    const int64_t *counts = all->counts;
    double n_unmatched = (double)(counts[MISSING] + counts[EXTRA]), n_matched = (double)all->n_matched;
    bool fails[N_FINDINGS] = {(double)counts[DIFFERENT] > all->tolerances->outliers * n_matched};
    fails[MISSING] = fails[EXTRA] = n_unmatched > all->tolerances->unmatched * (n_matched + n_unmatched);
    bool is_identical = n_unmatched == 0;
    json_t *columns = json_array(), *examples = json_array(), *first = NULL;
    for (const tally *sums = all->tallies; sums < all->tallies + all->pairing->n_columns; sums++) {
        json_t *column = json_pack("{so sI sI}", "column", hr_json_text(sums->column->name), "unequal",
                                   (json_int_t)sums->n_unequal, "beyond", (json_int_t)sums->n_beyond);
        json_array_append_new(columns, sizes_as_json(column, sums->largest));
        is_identical &= !sums->n_unequal;
    }
    for (finding kind = DIFFERENT; kind < N_FINDINGS; kind++) {
        for (int64_t i = 0; i < counts[kind] && i < all->tolerances->n_shown; i++)
            json_array_append_new(examples, describe(all, kind, all->shown[kind][i]));
        if (fails[kind] && counts[kind] &&
            (!first || all->pairing->sides[kind == EXTRA].events[all->shown[kind][0]] <
                           json_integer_value(json_object_get(first, "event")))) {
            json_decref(first);
            first = describe(all, kind, all->shown[kind][0]);
        }
    }
    json_t *summary =
        json_pack("{sb sb sI sI sI sI sI so so so?}", "passes", !fails[DIFFERENT] && !fails[MISSING], "identical",
                  is_identical, "matched", (json_int_t)all->n_matched, "missing", (json_int_t)counts[MISSING], "extra",
                  (json_int_t)counts[EXTRA], "different", (json_int_t)counts[DIFFERENT], "rejected",
                  (json_int_t)all->n_left_out, "columns", columns, "examples", examples, "first_difference", first);
    return json_object_update_new(result, summary) == 0 ? HEPRECO_OK : hr_out_of_memory(error);
}

static hepreco_status run_survey(survey *all, json_t *result, hr_error *error)
{
    const hr_pairing *pairing = all->pairing;
    for (int side = 0; side < 2 && pairing->identity.has_rejected; side++) {
        all->quality[side] = hr_frame_data(&pairing->sides[side].frame, "quality");
        all->pt[side] = hr_frame_data(&pairing->sides[side].frame, "pt");
    }
    for (int c = 0; c < pairing->n_columns; c++) {
        all->tallies[c] = start_tally(all, &pairing->columns[c]);
        if (pairing->columns[c].is_grouping)
            HR_TRY(hr_find_strays(pairing, &pairing->columns[c], all->is_stray, error));
    }
    walk_rows(all);
    return summarise(all, result, error);
}

hepreco_status hr_list_differences(const hr_pairing *pairing, const hr_tolerances *tolerances, json_t *result,
                                   hr_error *error)
{
    size_t room = (size_t)tolerances->n_shown + 2;
    tally *tallies = calloc((size_t)pairing->n_columns + 1, sizeof *tallies);
    bool *is_stray = calloc((size_t)pairing->sides[0].frame.table.n_rows + 1, sizeof *is_stray);
    int64_t *shown = calloc(N_FINDINGS * room, sizeof *shown);
    hepreco_status status = tallies && is_stray && shown
                                ? run_survey(&(survey){pairing, tolerances, tallies, is_stray,
                                                       .shown = {shown, shown + room, shown + 2 * room}},
                                             result, error)
                                : hr_out_of_memory(error);
    free(tallies);
    free(is_stray);
    free(shown);
    return status;
}
