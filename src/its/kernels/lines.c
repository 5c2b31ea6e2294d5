/* The vertexer's lines: pairs on layers 0 and 1 that a cluster on layer 2 confirms. */
#include "its/kernels/bins.h"
#include "its/vertexer.h"

enum { MOST_LINES = 100 }; /* through one cluster on layer 1 */
enum { SAVED = 4 };        /* of them by the count, so that the fill seldom searches again */

typedef struct {
    hr_its_lines lines;
    hr_its_vertexer_pass cuts;
    bool is_mended;
    float max_tangent;                 /* of the angle between two chords */
    const float *x, *y;                /* by row */
    int32_t *saved_inner, *saved_rank; /* SAVED for each slot; see line_list */
    int32_t *inner, *rank;             /* by line */
} line_args;

HR_INLINE uint32_t near_in_phi(const line_args *args, int32_t middle, int32_t first, int32_t end)
{
    const float *phi = args->lines.index.phi;
    return hr_bits((hr_count_from(first) < end) &
                   hr_its_within_phi(hr_load(phi + first), phi[middle], args->cuts.phi_cut));
}

/* Ends a run of slots after `room` partners. Returns the room that is left. */
HR_INLINE int32_t clip(const line_args *args, int32_t middle, hr_its_range *run, int32_t room)
{
    for (int32_t first = run->begin; first < run->end; first += HR_LANES) {
        uint32_t bits = near_in_phi(args, middle, first, run->end);
        if (__builtin_popcount(bits) > room) {
            for (; room > 0; room--)
                bits &= bits - 1;
            run->end = first + __builtin_ctz(bits);
            return 0;
        }
        room -= __builtin_popcount(bits);
    }
    return room;
}

/* The slots to search on a layer. O2 looks only half the cut away, and not at all in bin 0 alone. */
HR_INLINE hr_its_arcs slots_to_search(const line_args *args, int32_t middle, int32_t layer)
{
    const hr_its_index *index = &args->lines.index;
    const hr_its_table *table = &index->tables[hr_its_rof_of(index->place[middle]) * args->lines.n_layers + layer];
    hr_its_arcs bins = hr_its_arcs_of(table, index->phi[middle],
                                      args->is_mended ? args->cuts.phi_cut + 1e-5f : args->cuts.phi_cut / 2);
    if (!table->n_z || (bins.first.end == 1 && !args->is_mended))
        return (hr_its_arcs){{0, 0}, {0, 0}};
    const int32_t *first = index->first_slot + table->first_bin;
    hr_its_arcs slots = {{first[bins.first.begin], first[bins.first.end]}, {first[0], first[bins.second.end]}};
    if (slots.first.end - slots.first.begin + slots.second.end - slots.second.begin > args->cuts.max_pairs)
        clip(args, middle, &slots.second, clip(args, middle, &slots.first, args->cuts.max_pairs));
    return slots;
}

HR_INLINE bool is_straight(const line_args *args, int32_t inner, int32_t middle, int32_t outer)
{
    const int32_t *row = args->lines.index.row;
    float x = args->x[row[middle]], y = args->y[row[middle]];
    float x1 = x - args->x[row[inner]], y1 = y - args->y[row[inner]];
    float x2 = args->x[row[outer]] - x, y2 = args->y[row[outer]] - y;
    return hr_abs(x1 * y2 - y1 * x2) < args->max_tangent * (x1 * x2 + y1 * y2);
}

/* The place in the search of the first cluster on layer 2 that confirms the pair, or -1. */
HR_INLINE int32_t confirm(const line_args *args, int32_t inner, int32_t middle, hr_its_arcs outer)
{
    const hr_its_index *index = &args->lines.index;
    float r = index->r[middle], z = index->z[middle], slope = (z - index->z[inner]) / (r - index->r[inner]);
    int32_t before = 0, place = -1;
    for (int part = 0; part < 2; part++) {
        hr_its_range run = part ? outer.second : outer.first;
        for (int32_t first = run.begin; first < run.end && place < 0; first += 32) {
            uint32_t bits = 0; /* so many at once that a GPU's threads stay in step */
            int32_t n = hr_min(run.end - first, 32);
            for (int32_t k = 0; k < n; k += HR_LANES) {
                hr_floats dr = hr_load(index->r + first + k) - r, dz = hr_load(index->z + first + k) - z;
                bits |= hr_bits(hr_abs(hr_fma(hr_floats_of(slope), dr, -dz)) < args->cuts.slope_cut * hr_abs(dr)) << k;
            }
            for (bits &= UINT32_MAX >> (32 - n); bits && place < 0; bits &= bits - 1) {
                int32_t slot = first + __builtin_ctz(bits);
                if (near_in_phi(args, middle, slot, run.end) & 1 && is_straight(args, inner, middle, slot))
                    place = before + slot - run.begin;
            }
        }
        before = run.end - run.begin;
    }
    return place;
}

/* Room for some lines: each one's slot on layer 0, and the place of its confirmation in the search. */
typedef struct {
    int32_t *inner, *rank, room;
} line_list;

/* Keeps the first in the order of their confirmations. */
HR_INLINE void insert(line_list list, int32_t n, int32_t inner, int32_t rank)
{
    int32_t at = hr_min(n, list.room);
    for (; at > 0 && list.rank[at - 1] > rank; at--)
        if (at < list.room)
            list.inner[at] = list.inner[at - 1], list.rank[at] = list.rank[at - 1];
    if (at < list.room)
        list.inner[at] = inner, list.rank[at] = rank;
}

/* Counts a cluster's lines, and lists as many as there is room for. */
HR_INLINE int32_t search(const line_args *args, int32_t middle, line_list list)
{
    if (hr_its_layer_of(args->lines.index.place[middle]) != 1 ||
        (args->cuts.skipped && middle % (args->cuts.skipped + 1)))
        return 0;
    hr_its_arcs inner = slots_to_search(args, middle, 0), outer = slots_to_search(args, middle, 2);
    int32_t n = 0;
    for (int part = 0; part < 2; part++) {
        hr_its_range run = part ? inner.second : inner.first;
        for (int32_t first = run.begin; first < run.end; first += 64) {
            uint64_t bits = 0; /* so many at once that a GPU's threads stay in step */
            for (int32_t k = 0; k < 64 && first + k < run.end; k += HR_LANES)
                bits |= (uint64_t)near_in_phi(args, middle, first + k, run.end) << k;
            for (; bits; bits &= bits - 1) {
                int32_t slot = first + __builtin_ctzll(bits), rank = confirm(args, slot, middle, outer);
                if (rank >= 0)
                    insert(list, n, slot, rank);
                n += rank >= 0 && n < MOST_LINES;
            }
        }
    }
    return n;
}

HR_INLINE line_list saved_lines(const line_args *args, int64_t middle)
{
    return (line_list){args->saved_inner + middle * SAVED, args->saved_rank + middle * SAVED, SAVED};
}

HR_INLINE void count_lines(const line_args *args, int32_t middle)
{
    args->lines.first[middle] = search(args, middle, saved_lines(args, middle));
}

HR_INLINE void fill_lines(const line_args *args, int32_t middle)
{
    const hr_its_lines *lines = &args->lines;
    int32_t first = lines->first[middle], end = lines->first[middle + 1];
    line_list list = saved_lines(args, middle);
    if (end - first > SAVED)
        search(args, middle, list = (line_list){args->inner + first, args->rank + first, end - first});
    for (int32_t line = first; line < end; line++) {
        int32_t from = lines->index.row[list.inner[line - first]], to = lines->index.row[middle];
        float z = lines->index.z[list.inner[line - first]];
        float dx = args->x[to] - args->x[from], dy = args->y[to] - args->y[from], dz = lines->index.z[middle] - z;
        float scale = 1 / hr_sqrt(dx * dx + dy * dy + dz * dz);
        lines->point[0][line] = args->x[from], lines->point[1][line] = args->y[from], lines->point[2][line] = z;
        lines->direction[0][line] = dx * scale, lines->direction[1][line] = dy * scale;
        lines->direction[2][line] = dz * scale;
        lines->is_free[line] = -1;
    }
}

hr_its_lines HR_NAME(hr_its_find_lines)(hr_its_frame *frame, hr_its_point axis, const hr_its_vertexer_pass *cuts)
{
    hr_stream *stream = frame->stream;
    hr_floats sine, cosine;
    hr_sincos(hr_floats_of(cuts->phi_cut), &sine, &cosine);
    line_args args = {
        .cuts = *cuts, .max_tangent = sine[0] / cosine[0], .x = frame->clusters.x, .y = frame->clusters.y};
    args.cuts.phi_cut += cuts->swing;
    args.is_mended = frame->args.constants.settings.mend_vertexer;
    hr_its_lines *lines = &args.lines;
    frame->beam = axis;
    lines->index = HR_NAME(hr_its_index_clusters)(frame, true);
    lines->n_layers = frame->args.constants.layers.n;
    lines->first = HR_TAKE(stream, int32_t, lines->index.n + 1);
    args.saved_inner = HR_TAKE(stream, int32_t, (size_t)lines->index.n *SAVED);
    args.saved_rank = HR_TAKE(stream, int32_t, (size_t)lines->index.n *SAVED);
    HR_RUN_FLAT_BY(stream, count_lines, &args, lines->index.n, 8);
    int64_t n = HR_NAME(hr_offsets)(stream, lines->first, lines->index.n);
    if (n > INT32_MAX)
        hr_fail(&stream->error, HEPRECO_ERR_MEMORY, "the vertexer has more than 2^31 lines");
    lines->n = n > INT32_MAX ? 0 : (int32_t)n;
    for (int k = 0; k < 3; k++) {
        lines->point[k] = HR_TAKE(stream, float, lines->n);
        lines->direction[k] = HR_TAKE(stream, float, lines->n);
    }
    lines->is_free = HR_TAKE(stream, int32_t, lines->n);
    args.inner = HR_TAKE(stream, int32_t, lines->n);
    args.rank = HR_TAKE(stream, int32_t, lines->n);
    HR_RUN_FLAT_BY(stream, fill_lines, &args, lines->index.n, 8);
    return *lines;
}
