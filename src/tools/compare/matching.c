/* Finds each row's partner: both sides are sorted by event and a hash of the keys, and walked together. */
#include "tools/compare/pairing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NEAREST = 4 }; /* candidates that a row keeps, in case others take the nearest */

typedef struct {
    int64_t event;
    uint64_t hash;
    int64_t row;
} entry;

typedef struct {
    entry *at;
    int64_t n;
} entries;

typedef struct {
    double distance;
    int64_t rows[2];
} candidate;

/* The finaliser of SplitMix64. */
static uint64_t mix(uint64_t x)
{
    x += UINT64_C(0x9E3779B97F4A7C15);
    x = (x ^ x >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    x = (x ^ x >> 27) * UINT64_C(0x94D049BB133111EB);
    return x ^ x >> 31;
}

static uint64_t word_of(const hr_shared_column *column, int side, int64_t event, int64_t index)
{
    const hepreco_column *in = column->in[side];
    long double value = in->type == HEPRECO_I32 ? ((const int32_t *)in->data)[index] : hr_column_value(in, index);
    uint64_t word = 0;
    if (column->is_text && in->labels) {
        for (const char *c = in->labels[(int)value]; *c; c++)
            word = mix(word + (unsigned char)*c);
    } else if (in->type == HEPRECO_U64) {
        word = (uint64_t)value;
    } else if (!hr_is_real(in->type) || (fabsl(value) < 0x1p63 && value == truncl(value))) {
        struct hr_new_number wanted = {event, (int64_t)value, (int64_t)value};
        const struct hr_new_number *found =
            side && column->link ? hr_search_list(&column->link->entries, &wanted, hr_by_two_int64s) : NULL;
        word = (uint64_t)(found ? found : &wanted)->in_a;
    } else {
        memcpy(&word, &(double){isnan(value) ? NAN : (double)value}, sizeof word);
    }
    return word;
}

uint64_t hr_hash_cell(const hr_shared_column *column, int side, int64_t event, int64_t row)
{
    const hepreco_column *in = column->in[side];
    bool is_ordered = in->type == HEPRECO_U32; /* raw words */
    uint64_t hash = 0;
    for (int64_t i = in->offsets ? in->offsets[row] : row; i < (in->offsets ? in->offsets[row + 1] : row + 1); i++)
        hash = (is_ordered && hash ? mix(hash) : hash) + mix(word_of(column, side, event, i));
    return hash;
}

static uint64_t hash_row(const hr_pairing *pairing, int side, int64_t row, bool keys_only)
{
    uint64_t hash = 0;
    for (const hr_shared_column *column = pairing->columns; column < pairing->columns + pairing->n_columns; column++)
        if (column->is_key || (!keys_only && !column->is_grouping))
            hash = mix(hash + hr_hash_cell(column, side, pairing->sides[side].events[row], row));
    return hash;
}

static int by_hash(const entry *a, const entry *b)
{
    return a->event != b->event ? HR_ORDER(a->event, b->event) : HR_ORDER(a->hash, b->hash);
}

static int by_hash_and_row(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    int order = by_hash(a, b);
    return order ? order : HR_ORDER(a->row, b->row);
}

static void join(hr_pairing *pairing, int64_t a, int64_t b)
{
    pairing->sides[0].partners[a] = b;
    pairing->sides[1].partners[b] = a;
}

static void drop_matched(const hr_pairing *pairing, entries *group)
{
    for (int side = 0; side < 2; side++) {
        int64_t kept = 0;
        for (int64_t i = 0; i < group[side].n; i++)
            if (pairing->sides[side].partners[group[side].at[i].row] == HR_UNMATCHED)
                group[side].at[kept++] = group[side].at[i];
        group[side].n = kept;
    }
}

/* Joins rows with the same hash, and leaves the others in the group. */
static void join_equals(hr_pairing *pairing, entries *group)
{
    for (int side = 0; side < 2; side++)
        qsort(group[side].at, (size_t)group[side].n, sizeof(entry), by_hash_and_row);
    for (int64_t a = 0, b = 0; a < group[0].n && b < group[1].n;) {
        int order = by_hash(&group[0].at[a], &group[1].at[b]);
        if (order == 0)
            join(pairing, group[0].at[a].row, group[1].at[b].row);
        a += order <= 0;
        b += order >= 0;
    }
    drop_matched(pairing, group);
}

typedef struct {
    const float *axes[2][3];
    int n_axes;
    double window;
} space;

static double first_coordinate(const float *axis, const entry *of)
{
    return isnan(axis[of->row]) ? INFINITY : axis[of->row];
}

static int by_coordinate(const void *first, const void *second, void *axis)
{
    double a = first_coordinate(axis, first), b = first_coordinate(axis, second);
    return a != b ? HR_ORDER(a, b) : HR_ORDER(((const entry *)first)->row, ((const entry *)second)->row);
}

static int by_distance(const void *first, const void *second)
{
    const candidate *a = first, *b = second;
    if (a->distance != b->distance)
        return HR_ORDER(a->distance, b->distance);
    return a->rows[0] != b->rows[0] ? HR_ORDER(a->rows[0], b->rows[0]) : HR_ORDER(a->rows[1], b->rows[1]);
}

/* Lists the nearest of B's rows from `first` on, and returns how many. */
static int list_nearest(const space *where, const entry *a, entries b, int64_t first, candidate *nearest)
{
    int n = 0;
    double last = first_coordinate(where->axes[0][0], a) + where->window;
    for (int64_t i = first; i < b.n && first_coordinate(where->axes[1][0], &b.at[i]) <= last; i++) {
        candidate next = {0, {a->row, b.at[i].row}};
        for (int k = 0; k < where->n_axes; k++) {
            double step = (double)where->axes[0][k][a->row] - where->axes[1][k][b.at[i].row];
            next.distance += step * step;
        }
        if (!(next.distance <= where->window * where->window) ||
            (n == NEAREST && next.distance >= nearest[n - 1].distance))
            continue;
        n += n < NEAREST;
        int place = n - 1;
        for (; place > 0 && nearest[place - 1].distance > next.distance; place--)
            nearest[place] = nearest[place - 1];
        nearest[place] = next;
    }
    return n;
}

/* The closest pairs first, again and again until none is left within the window. */
static hepreco_status join_nearest(hr_pairing *pairing, entries *group, const space *where, hr_error *error)
{
    for (int side = 0; side < 2; side++)
        qsort_r(group[side].at, (size_t)group[side].n, sizeof(entry), by_coordinate, (void *)where->axes[side][0]);
    candidate *candidates = calloc((size_t)group[0].n * NEAREST, sizeof *candidates);
    if (!candidates)
        return hr_out_of_memory(error);
    for (int64_t n = 1; n;) {
        n = 0;
        for (int64_t a = 0, b = 0; a < group[0].n; a++) {
            double least = first_coordinate(where->axes[0][0], &group[0].at[a]) - where->window;
            while (b < group[1].n && first_coordinate(where->axes[1][0], &group[1].at[b]) < least)
                b++;
            n += list_nearest(where, &group[0].at[a], group[1], b, candidates + n);
        }
        qsort(candidates, (size_t)n, sizeof *candidates, by_distance);
        for (const candidate *pair = candidates; pair < candidates + n; pair++)
            if (pairing->sides[0].partners[pair->rows[0]] < 0 && pairing->sides[1].partners[pair->rows[1]] < 0)
                join(pairing, pair->rows[0], pair->rows[1]);
        drop_matched(pairing, group);
    }
    free(candidates);
    return HEPRECO_OK;
}

/* Rows with the same keys. Those that are equal throughout go first, so that a twin cannot take their place. */
static hepreco_status match_group(hr_pairing *pairing, entries *group, const space *where, hr_error *error)
{
    if (group[0].n == 1 && group[1].n == 1 && !where->n_axes) {
        join(pairing, group[0].at->row, group[1].at->row);
        return HEPRECO_OK;
    }
    for (int side = 0; side < 2; side++)
        for (entry *one = group[side].at; one < group[side].at + group[side].n; one++)
            one->hash = hash_row(pairing, side, one->row, false);
    join_equals(pairing, group);
    if (where->n_axes)
        return group[0].n && group[1].n ? join_nearest(pairing, group, where, error) : HEPRECO_OK;
    for (int side = 0; side < 2; side++)
        for (int64_t i = 0; i < group[side].n; i++)
            group[side].at[i].hash = 0;
    join_equals(pairing, group);
    return HEPRECO_OK;
}

/* A row without a column of numbers has its place in its event. */
static void list_numbers(const hr_pairing *pairing, int side, int64_t *numbers)
{
    const hr_side *of = &pairing->sides[side];
    const hepreco_column *column = hepreco_table_column(&of->frame.table, pairing->identity.number);
    for (int64_t row = 0; row < of->frame.table.n_rows; row++)
        numbers[row] = column                                          ? (int64_t)hr_column_value(column, row)
                       : row && of->events[row] == of->events[row - 1] ? numbers[row - 1] + 1
                                                                       : 0;
}

static void list_unmatched(const hr_pairing *pairing, int side, entries *list)
{
    const hr_side *of = &pairing->sides[side];
    list->n = 0;
    for (int64_t row = 0; row < of->frame.table.n_rows; row++)
        if (of->partners[row] == HR_UNMATCHED)
            list->at[list->n++] = (entry){of->events[row], hash_row(pairing, side, row, true), row};
}

static void join_by_number(hr_pairing *pairing, entries *lists)
{
    for (int side = 0; side < 2; side++) {
        const hepreco_column *numbers =
            hepreco_table_column(&pairing->sides[side].frame.table, pairing->identity.number);
        if (!numbers)
            return;
        list_unmatched(pairing, side, &lists[side]);
        for (entry *one = lists[side].at; one < lists[side].at + lists[side].n; one++)
            one->hash = (uint64_t)(int64_t)hr_column_value(numbers, one->row);
    }
    pairing->n_by_number += lists[0].n;
    join_equals(pairing, lists);
    pairing->n_by_number -= lists[0].n;
}

typedef struct {
    const hr_pairing *pairing;
    entries *lists;
} sorting;

static void sort_side(void *context, int64_t side)
{
    const sorting *both = context;
    list_unmatched(both->pairing, (int)side, &both->lists[side]);
    qsort(both->lists[side].at, (size_t)both->lists[side].n, sizeof(entry), by_hash_and_row);
}

static hepreco_status match_lists(hr_pairing *pairing, entries *lists, double window, hr_error *error)
{
    space where = {.window = window};
    for (; pairing->identity.position[where.n_axes]; where.n_axes++)
        for (int side = 0; side < 2; side++)
            where.axes[side][where.n_axes] =
                hr_frame_data(&pairing->sides[side].frame, pairing->identity.position[where.n_axes]);
    hr_share_work(pairing->workers, 2, sort_side, &(sorting){pairing, lists});
    for (int64_t next[2] = {0}; next[0] < lists[0].n && next[1] < lists[1].n;) {
        int order = by_hash(&lists[0].at[next[0]], &lists[1].at[next[1]]);
        entry first = lists[order > 0].at[next[order > 0]];
        entries group[2];
        for (int side = 0; side < 2; side++) {
            group[side] = (entries){lists[side].at + next[side], 0};
            for (; next[side] < lists[side].n && by_hash(&lists[side].at[next[side]], &first) == 0; next[side]++)
                group[side].n++;
        }
        if (order == 0)
            HR_TRY(match_group(pairing, group, &where, error));
    }
    if (pairing->identity.number_is_a_hint)
        join_by_number(pairing, lists);
    return HEPRECO_OK;
}

/* As two back ends' tables are. Sorting them would only pair each row with itself. */
static bool are_identical(const hr_pairing *pairing)
{
    const hr_side *a = &pairing->sides[0], *b = &pairing->sides[1];
    size_t bytes = sizeof(int64_t) * (size_t)a->frame.table.n_rows;
    bool same = a->frame.table.n_rows == b->frame.table.n_rows;
    for (int c = 0; c < pairing->n_columns; c++)
        same &= pairing->columns[c].is_identical;
    return same && memcmp(a->events, b->events, bytes) == 0 && memcmp(a->partners, b->partners, bytes) == 0;
}

hepreco_status hr_match_rows(hr_pairing *pairing, double window, hr_error *error)
{
    if (are_identical(pairing)) {
        for (int64_t row = 0; row < pairing->sides[0].frame.table.n_rows; row++)
            if (pairing->sides[0].partners[row] == HR_UNMATCHED)
                join(pairing, row, row);
        return HEPRECO_OK;
    }
    entries lists[2] = {0};
    for (int side = 0; side < 2; side++)
        lists[side].at = calloc((size_t)pairing->sides[side].frame.table.n_rows + 1, sizeof(entry));
    hepreco_status status =
        lists[0].at && lists[1].at ? match_lists(pairing, lists, window, error) : hr_out_of_memory(error);
    free(lists[0].at);
    free(lists[1].at);
    return status;
}

hepreco_status hr_learn_numbers(const hr_pairing *pairing, hr_renumbering *numbers, hr_error *error)
{
    const int64_t none = INT64_MIN;
    const hr_side *b = &pairing->sides[1];
    size_t n_a = (size_t)pairing->sides[0].frame.table.n_rows, n_b = (size_t)b->frame.table.n_rows;
    int64_t *of_a = calloc(n_a + n_b + 1, sizeof *of_a);
    numbers->entries.n = 0, numbers->is_known = true;
    if (!of_a || !hr_reserve(&numbers->entries, (int64_t)n_b)) {
        free(of_a);
        return hr_out_of_memory(error);
    }
    int64_t *of_b = of_a + n_a;
    list_numbers(pairing, 0, of_a);
    list_numbers(pairing, 1, of_b);
    for (size_t row = 0; row < n_b; row++) {
        int64_t in_a = b->partners[row] < 0 ? none : of_a[b->partners[row]];
        if (in_a != of_b[row])
            numbers->entries.at[numbers->entries.n++] = (struct hr_new_number){b->events[row], of_b[row], in_a};
    }
    hr_sort_list(&numbers->entries, hr_by_two_int64s);
    free(of_a);
    return HEPRECO_OK;
}

/* An entry's hash is its group on one side in the high half, and that on the other side in the low half. */
static void mark_minorities(entry *members, int64_t n, bool *is_stray)
{
    qsort(members, (size_t)n, sizeof *members, by_hash_and_row);
    for (int64_t first = 0, end = 0; first < n; first = end) {
        int64_t most = 0;
        uint64_t winner = 0;
        for (int64_t run = 0; end < n && members[end].event == members[first].event &&
                              members[end].hash >> 32 == members[first].hash >> 32;
             end++) {
            run = end > first && members[end].hash == members[end - 1].hash ? run + 1 : 1;
            bool keeps_number = members[end].hash >> 32 == (uint32_t)members[end].hash;
            if (run > most || (run == most && keeps_number))
                most = run, winner = members[end].hash;
        }
        for (int64_t i = first; i < end; i++)
            is_stray[members[i].row] |= members[i].hash != winner;
    }
}

hepreco_status hr_find_strays(const hr_pairing *pairing, const hr_shared_column *column, bool *is_stray,
                              hr_error *error)
{
    const hr_side *a = &pairing->sides[0];
    const int32_t *groups[] = {column->in[0]->data, column->in[1]->data};
    entry *members = calloc((size_t)a->frame.table.n_rows + 1, sizeof *members);
    if (!members)
        return hr_out_of_memory(error);
    for (int side = 0; side < 2; side++) {
        int64_t n = 0;
        for (int64_t row = 0; row < a->frame.table.n_rows; row++) {
            if (a->partners[row] < 0)
                continue;
            int32_t own[] = {groups[0][row], groups[1][a->partners[row]]};
            if (own[0] < 0 || own[1] < 0) /* a reason for being in none */
                is_stray[row] = own[0] != own[1];
            else
                members[n++] = (entry){a->events[row], (uint64_t)own[side] << 32 | (uint32_t)own[!side], row};
        }
        mark_minorities(members, n, is_stray);
    }
    free(members);
    return HEPRECO_OK;
}
