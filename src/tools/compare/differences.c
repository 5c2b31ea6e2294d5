#include "tools/compare/tolerance.h"

#include "io/json.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    hr_judge judge; /* for the rows that are now paired */
    json_t *about;
    int64_t n_unequal, n_beyond;
    double largest[HR_N_MEASURES];
} tally;

/* An unmatched track that is rejected counts only if, by the end, the other side has listed a rejected track too. */
typedef enum { DIFFERENT, MISSING, EXTRA, MISSING_REJECTED, EXTRA_REJECTED, N_FINDINGS } finding;

typedef struct hr_differences {
    const hr_tolerances *tolerances;
    int64_t counts[N_FINDINGS], n_matched;
    json_t *examples[N_FINDINGS]; /* the first, by event */
    bool lists_rejected[2];

    const hr_pairing *pairing; /* these are of the rows that are now paired */
    bool *is_stray;
    const int32_t *quality[2];
    const float *pt[2];

    int n_tallies;
    tally tallies[];
} survey;

static bool is_rejected(const survey *all, int side, int64_t row)
{
    return all->quality[side] && all->quality[side][row] < all->pairing->identity.least_quality;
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
    if (column->is_identical && rows[0] == rows[1])
        return false;
    if (a->type == HEPRECO_F32 && b->type == HEPRECO_F32 && !a->offsets &&
        ((const float *)a->data)[rows[0]] == ((const float *)b->data)[rows[1]])
        return false;
    int64_t event = all->pairing->sides[0].events[rows[0]];
    return hr_hash_cell(column, 0, event, rows[0]) != hr_hash_cell(column, 1, event, rows[1]) &&
           !is_omitted(all, column, rows);
}

static bool tally_pair(survey *all, const int64_t rows[2])
{
    bool differs = false;
    for (tally *sums = all->tallies; sums < all->tallies + all->n_tallies; sums++) {
        if (!is_unequal(all, sums->judge.column, rows))
            continue;
        double sizes[HR_N_MEASURES];
        bool is_beyond = hr_is_beyond(&sums->judge, rows, sizes);
        for (int m = 0; m < HR_N_MEASURES; m++)
            sums->largest[m] = fmax(sums->largest[m], sizes[m]);
        sums->n_unequal++;
        sums->n_beyond += is_beyond;
        differs |= is_beyond;
    }
    return differs;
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

static int side_of(finding kind) { return kind == EXTRA || kind == EXTRA_REJECTED; }

static json_t *describe(const survey *all, finding kind, int64_t row)
{
    static const char *const kinds[] = {"different", "missing", "extra", "missing", "extra"};
    const hr_side *sides = all->pairing->sides;
    int own = side_of(kind);
    int64_t rows[2] = {own ? -1 : row, own ? row : sides[0].partners[row]};
    json_t *example = json_pack("{ss ss sI so}", "stage", all->pairing->table, "kind", kinds[kind], "event",
                                (json_int_t)sides[own].events[row], "object", name_object(all->pairing, own, row));
    for (int side = 0; side < 2; side++)
        if (rows[side] >= 0 && hr_line_of(&sides[side].frame, rows[side]))
            json_object_set_new(example, side ? "line_b" : "line_a", json_integer(sides[side].frame.lines[rows[side]]));
    if (kind != DIFFERENT)
        return example;
    json_t *values = json_array();
    for (const tally *sums = all->tallies; sums < all->tallies + all->n_tallies; sums++) {
        const hr_shared_column *column = sums->judge.column;
        double sizes[HR_N_MEASURES];
        if (!is_unequal(all, column, rows) || !hr_is_beyond(&sums->judge, rows, sizes))
            continue;
        json_t *value = json_pack("{so so so}", "column", hr_json_text(column->name), "a",
                                  hr_json_cell(column->in[0], rows[0]), "b", hr_json_cell(column->in[1], rows[1]));
        json_array_append_new(values, sizes_as_json(value, sizes));
    }
    json_object_set_new(example, "values", values);
    return example;
}

static size_t place_among(const json_t *examples, int64_t event)
{
    size_t place = json_array_size(examples);
    while (place > 0 && hr_json_count(json_array_get(examples, place - 1), "event") > event)
        place--;
    return place;
}

/* One more than is shown is kept, so that there is always a first difference. */
static void note(survey *all, finding kind, int64_t row)
{
    size_t last = (size_t)all->tolerances->n_shown;
    size_t place = place_among(all->examples[kind], all->pairing->sides[side_of(kind)].events[row]);
    all->counts[kind]++;
    if (place > last)
        return;
    json_array_insert_new(all->examples[kind], place, describe(all, kind, row));
    json_array_remove(all->examples[kind], last + 1);
}

static void walk_rows(survey *all)
{
    for (int side = 0; side < 2; side++)
        for (int64_t row = 0; row < all->pairing->sides[side].frame.table.n_rows; row++) {
            int64_t partner = all->pairing->sides[side].partners[row];
            all->lists_rejected[side] |= is_rejected(all, side, row);
            if (partner == HR_UNMATCHED && is_rejected(all, side, row))
                note(all, side ? EXTRA_REJECTED : MISSING_REJECTED, row);
            else if (partner == HR_UNMATCHED)
                note(all, side ? EXTRA : MISSING, row);
            else if (side == 0 && partner >= 0 && tally_pair(all, (int64_t[]){row, partner}))
                note(all, DIFFERENT, row);
            all->n_matched += side == 0 && partner >= 0;
        }
}

static survey *start_survey(const hr_pairing *pairing, const hr_tolerances *tolerances)
{
    survey *all = calloc(1, sizeof *all + sizeof(tally) * (size_t)pairing->n_columns);
    if (!all)
        return NULL;
    all->tolerances = tolerances;
    all->n_tallies = pairing->n_columns;
    for (int kind = 0; kind < N_FINDINGS; kind++)
        all->examples[kind] = json_array();
    for (int c = 0; c < all->n_tallies; c++) {
        char text[200];
        hr_judge judge = hr_choose_judge(pairing, tolerances, &pairing->columns[c]);
        hr_describe_judge(&judge, text, sizeof text);
        all->tallies[c].about = json_pack("{so ss}", "column", hr_json_text(judge.column->name), "tolerance", text);
        for (int m = 0; m < HR_N_MEASURES; m++)
            all->tallies[c].largest[m] = NAN;
    }
    return all;
}

hepreco_status hr_add_differences(hr_differences **sums, const hr_pairing *pairing, const hr_tolerances *tolerances,
                                  hr_error *error)
{
    survey *all = *sums = *sums ? *sums : start_survey(pairing, tolerances);
    if (!all)
        return hr_out_of_memory(error);
    all->pairing = pairing;
    free(all->is_stray);
    if (!(all->is_stray = calloc((size_t)pairing->sides[0].frame.table.n_rows + 1, sizeof *all->is_stray)))
        return hr_out_of_memory(error);
    for (int side = 0; side < 2 && pairing->identity.least_quality; side++) {
        all->quality[side] = hr_frame_data(&pairing->sides[side].frame, "quality");
        all->pt[side] = hr_frame_data(&pairing->sides[side].frame, "pt");
    }
    for (int c = 0; c < all->n_tallies; c++) {
        all->tallies[c].judge = hr_choose_judge(pairing, tolerances, &pairing->columns[c]);
        if (pairing->columns[c].is_grouping)
            HR_TRY(hr_find_strays(pairing, &pairing->columns[c], all->is_stray, error));
    }
    walk_rows(all);
    return HEPRECO_OK;
}

void hr_free_differences(hr_differences *sums)
{
    if (!sums)
        return;
    for (int kind = 0; kind < N_FINDINGS; kind++)
        json_decref(sums->examples[kind]);
    for (int c = 0; c < sums->n_tallies; c++)
        json_decref(sums->tallies[c].about);
    free(sums->is_stray);
    free(sums);
}

/* Returns how many are left out instead. */
static int64_t count_rejected(survey *all, finding rejected, finding kind)
{
    if (!all->lists_rejected[!side_of(kind)])
        return all->counts[rejected];
    size_t i;
    json_t *example;
    json_array_foreach (all->examples[rejected], i, example)
        json_array_insert(all->examples[kind], place_among(all->examples[kind], hr_json_count(example, "event")),
                          example);
    all->counts[kind] += all->counts[rejected];
    return 0;
}

hepreco_status hr_list_differences(hr_differences *sums, json_t *result, hr_error *error)
{
    int64_t n_left_out = count_rejected(sums, MISSING_REJECTED, MISSING) + count_rejected(sums, EXTRA_REJECTED, EXTRA);
    const int64_t *counts = sums->counts;
    double n_unmatched = (double)(counts[MISSING] + counts[EXTRA]), n_matched = (double)sums->n_matched;
    bool fails[N_FINDINGS] = {(double)counts[DIFFERENT] > sums->tolerances->outliers * n_matched};
    fails[MISSING] = fails[EXTRA] = n_unmatched > sums->tolerances->unmatched * (n_matched + n_unmatched);
    bool is_identical = n_unmatched == 0;
    json_t *columns = json_array(), *examples = json_array(), *first = NULL;
    for (const tally *one = sums->tallies; one < sums->tallies + sums->n_tallies; one++) {
        json_object_set_new(one->about, "unequal", json_integer(one->n_unequal));
        json_object_set_new(one->about, "beyond", json_integer(one->n_beyond));
        json_array_append(columns, sizes_as_json(one->about, one->largest));
        is_identical &= !one->n_unequal;
    }
    for (finding kind = DIFFERENT; kind <= EXTRA; kind++) {
        for (int i = 0; i < counts[kind] && i < sums->tolerances->n_shown; i++)
            json_array_append(examples, json_array_get(sums->examples[kind], (size_t)i));
        json_t *earliest = json_array_get(sums->examples[kind], 0);
        if (fails[kind] && earliest && (!first || hr_json_count(earliest, "event") < hr_json_count(first, "event")))
            first = earliest;
    }
    json_t *summary =
        json_pack("{sb sb sI sI sI sI sI so so sO?}", "passes", !fails[DIFFERENT] && !fails[MISSING], "identical",
                  is_identical, "matched", (json_int_t)sums->n_matched, "missing", (json_int_t)counts[MISSING], "extra",
                  (json_int_t)counts[EXTRA], "different", (json_int_t)counts[DIFFERENT], "rejected",
                  (json_int_t)n_left_out, "columns", columns, "examples", examples, "first_difference", first);
    return json_object_update_new(result, summary) == 0 ? HEPRECO_OK : hr_out_of_memory(error);
}
