/* Checks the clusters of each time frame, and counts them by ROF and layer. */
#include "its/exchange.h"
#include "offload/buckets.h"

/* Rows that one thread takes together, so that neighbours share their atomic operations. */
enum { RUN = HR_LANES > 1 ? 256 : 4 };

/* Of one time frame. Each member is a minimum over its rows. */
typedef struct {
    hr_fault_code fault;
    int32_t first_rof, last_rof_negated, numbers_rise;
    int32_t all_var_y_odd, all_var_z_odd;
} summary;

typedef struct {
    hr_its_cluster_rows rows;
    hr_its_layers layers;
    int32_t n_events;
    summary *found;             /* by event */
    const hr_its_event *events; /* likewise */
    int32_t *rof_by_row, *n_clusters;
    int32_t *bucket, *order; /* for the search for repeated numbers */
    uint64_t *key;
} cluster_args;

/* The part of a run that lies in one time frame, whose rows start at `origin`. */
typedef struct {
    int32_t event, origin, begin, end;
} run_part;

HR_INLINE run_part part_from(const cluster_args *args, int32_t run, int32_t begin)
{
    const int32_t *first_row = args->rows.first_row;
    int32_t event = hr_its_event_of(first_row, args->n_events, begin);
    return (run_part){event, first_row[event], begin, hr_min((run + 1) * RUN, first_row[event + 1])};
}

#define FOR_PARTS(args, run, part)                                                                                     \
    for (run_part part = part_from(args, run, (run) * RUN); (part).begin < (part).end;                                 \
         (part) = part_from(args, run, (part).end))

HR_INLINE bool lies_on(const hr_its_layers *layers, int32_t layer, float r2)
{
    return layer >= 0 && layer < layers->n && 4 * r2 >= layers->radius[layer] * layers->radius[layer] &&
           r2 <= 4 * layers->radius[layer] * layers->radius[layer];
}

/* Some clusters have large errors, but not all. A variance in mm^2 is 100 times too large, and one in m^2 1e4 times too
 * small. */
HR_INLINE bool is_odd(float variance, float usual)
{
    return usual > 0 && (variance > 30 * usual || variance < usual / 1000);
}

HR_INLINE bool faces_outwards(const hr_its_cluster_rows *rows, int32_t i)
{
    hr_floats sine, cosine;
    hr_sincos(hr_floats_of(rows->alpha[i]), &sine, &cosine);
    return rows->x[i] * cosine[0] + rows->y[i] * sine[0] > 0;
}

HR_INLINE hr_its_fault fault_of(const cluster_args *args, int32_t i, int32_t origin)
{
    const hr_its_cluster_rows *rows = &args->rows;
    if (rows->rof[i] < 0)
        return HR_ITS_BAD_ROF;
    if (!(hr_abs(rows->x[i]) < 1e4f))
        return HR_ITS_BAD_X;
    if (!(hr_abs(rows->y[i]) < 1e4f))
        return HR_ITS_BAD_Y;
    if (!(hr_abs(rows->z[i]) < 1e4f))
        return HR_ITS_BAD_Z;
    float r2 = rows->x[i] * rows->x[i] + rows->y[i] * rows->y[i];
    int32_t layer = rows->layer[i];
    if (!lies_on(&args->layers, layer, r2)) {
        if (layer > 0 && lies_on(&args->layers, layer - 1, r2))
            return HR_ITS_LAYER_FROM_ONE;
        if (layer < 0 || layer >= args->layers.n)
            return HR_ITS_BAD_LAYER;
        return lies_on(&args->layers, layer, r2 / 100) ? HR_ITS_CLUSTER_IN_MM : HR_ITS_FAR_FROM_LAYER;
    }
    if (hr_abs(rows->z[i]) > 3 * args->layers.half_length[layer])
        return HR_ITS_FAR_Z;
    if (!(hr_abs(rows->alpha[i]) < 6.3f))
        return HR_ITS_BAD_ALPHA;
    if ((i - origin) % 64 == 0 && !faces_outwards(rows, i)) /* another convention shows in a sample of the rows */
        return HR_ITS_ALPHA_FACES_AWAY;
    if (!(rows->var_y[i] > 0 && rows->var_y[i] < 1e8f))
        return HR_ITS_BAD_VAR_Y;
    if (!(rows->var_z[i] > 0 && rows->var_z[i] < 1e8f))
        return HR_ITS_BAD_VAR_Z;
    if (rows->cov_yz && !(rows->cov_yz[i] * rows->cov_yz[i] <= rows->var_y[i] * rows->var_z[i]))
        return HR_ITS_BAD_COV_YZ;
    return HR_ITS_N_FAULTS;
}

/* Whether all the lanes from row `i` on are on one layer, in the ROF of the row before, with rising numbers, and surely
 * pass fault_of. */
HR_INLINE bool are_plainly_good(const cluster_args *args, int32_t i, int32_t origin)
{
    const hr_its_cluster_rows *rows = &args->rows;
    int32_t layer = rows->layer[i], sampled = i + ((origin - i) & 63);
    if (layer < 0 || layer >= args->layers.n)
        return false;
    float radius = args->layers.radius[layer];
    hr_floats x = hr_load(rows->x + i), y = hr_load(rows->y + i), r2 = x * x + y * y, z = hr_abs(hr_load(rows->z + i));
    hr_floats var_y = hr_load(rows->var_y + i), var_z = hr_load(rows->var_z + i);
    hr_floats cov_yz = rows->cov_yz ? hr_load(rows->cov_yz + i) : hr_floats_of(0);
    hr_mask good = (hr_load(rows->layer + i) == layer) & (hr_load(rows->rof + i) == rows->rof[i - 1]) & (r2 < 9e7f) &
                   (r2 > radius * radius / 3) & (r2 < 3 * radius * radius) &
                   (z < hr_min(3 * args->layers.half_length[layer], 1e4f)) & (hr_abs(hr_load(rows->alpha + i)) < 6.3f) &
                   (hr_min(var_y, var_z) > 0) & (var_y < 1e8f) & (var_z < 1e8f) & (cov_yz * cov_yz <= var_y * var_z);
    if (rows->cluster)
        good &= hr_load(rows->cluster + i - 1) < hr_load(rows->cluster + i);
    return hr_all(good) && (sampled >= i + HR_LANES || faces_outwards(rows, sampled));
}

HR_INLINE void check_part(const cluster_args *args, run_part part)
{
    const hr_its_cluster_rows *rows = &args->rows;
    summary *found = &args->found[part.event];
    int32_t first = INT32_MAX, last = 0, rise = 1, odd_y = 1, odd_z = 1;
    for (int32_t i = part.begin; i < part.end; i++) {
        bool tries_lanes = HR_LANES > 1 && !odd_y && !odd_z && (i - part.begin) % HR_LANES == 1;
        while (tries_lanes && i + HR_LANES < part.end && are_plainly_good(args, i, part.origin))
            i += HR_LANES;
        hr_its_fault fault = fault_of(args, i, part.origin);
        if (fault != HR_ITS_N_FAULTS) {
            hr_atomic_min64(&found->fault, hr_fault_at(fault, i - part.origin));
            return;
        }
        first = hr_min(first, rows->rof[i]), last = hr_max(last, rows->rof[i]);
        rise &= !rows->cluster || i == part.origin || rows->cluster[i - 1] < rows->cluster[i];
        odd_y = odd_y && is_odd(rows->var_y[i], args->layers.usual_variance[rows->layer[i]]);
        odd_z = odd_z && is_odd(rows->var_z[i], args->layers.usual_variance[rows->layer[i]]);
    }
    hr_its_lower(&found->all_var_y_odd, odd_y);
    hr_its_lower(&found->all_var_z_odd, odd_z);
    hr_its_lower(&found->first_rof, first);
    hr_its_lower(&found->last_rof_negated, -last);
    hr_its_lower(&found->numbers_rise, rise);
}

HR_INLINE void check_run(const cluster_args *args, int32_t run)
{
    FOR_PARTS (args, run, part)
        check_part(args, part);
}

HR_INLINE void hash_number(const cluster_args *args, int32_t i)
{
    const int32_t *first_row = args->rows.first_row;
    int32_t event = hr_its_event_of(first_row, args->n_events, i);
    uint32_t number = (uint32_t)args->rows.cluster[i];
    args->bucket[i] = first_row[event] + (int32_t)(number % (uint32_t)(first_row[event + 1] - first_row[event]));
    args->key[i] = (uint64_t)event << 32 | number;
}

HR_INLINE void report_repeat(const cluster_args *args, int32_t i)
{
    int32_t row = args->order[i + 1], event = (int32_t)(args->key[row] >> 32);
    if (args->key[args->order[i]] == args->key[row])
        hr_atomic_min64(&args->found[event].fault,
                        hr_fault_at(HR_ITS_REPEATED_CLUSTER, row - args->rows.first_row[event]));
}

static void check_numbers(hr_stream *stream, cluster_args args)
{
    int32_t n = args.rows.n_rows;
    hr_mark mark = hr_arena_mark(&stream->work);
    args.bucket = HR_TAKE(stream, int32_t, n), args.key = HR_TAKE(stream, uint64_t, n);
    args.order = HR_TAKE(stream, int32_t, n);
    hr_lists lists = {HR_TAKE(stream, int32_t, n + 1), args.order};
    HR_RUN_FLAT(stream, hash_number, &args, n);
    HR_NAME(hr_sort_into_buckets)(stream, args.bucket, args.key, n, n, lists);
    HR_RUN_FLAT(stream, report_repeat, &args, n - 1);
    hr_arena_rewind(&stream->work, mark);
}

HR_INLINE void count_run(const cluster_args *args, int32_t run)
{
    const int32_t *layer = args->rows.layer;
    int32_t *rof = args->rof_by_row;
    FOR_PARTS (args, run, part) {
        hr_its_event event = args->events[part.event];
        for (int32_t i = part.begin; i < part.end && event.first_number >= 0; i++)
            rof[i] = args->rows.rof[i] - event.first_number + event.rofs.begin;
        for (int32_t i = part.begin; i < part.end;) {
            int32_t start = i++;
            while (i < part.end && rof[i] == rof[start] && layer[i] == layer[start])
                i++;
            hr_atomic_add(&args->n_clusters[rof[start] * args->layers.n + layer[start]], i - start);
        }
    }
}

static void count_clusters(hr_its_frame *frame, cluster_args *args, int32_t n_runs)
{
    hr_stream *stream = frame->stream;
    int32_t n_rofs = frame->args.n_rofs, n_tables = n_rofs * args->layers.n;
    args->events = hr_its_share(stream, frame->events, sizeof *frame->events * (size_t)frame->n_events);
    args->n_clusters = HR_TAKE(stream, int32_t, n_tables);
    HR_NAME(hr_fill_ints)(stream, args->n_clusters, n_tables, 0);
    HR_RUN_FLAT(stream, count_run, args, n_runs);
    frame->clusters.rof = args->rof_by_row;
    frame->n_clusters = HR_ITS_VIEW(frame, args->n_clusters, n_tables);
    frame->first_slot = HR_ITS_ON_HOST(frame, int32_t, n_rofs + 1);
    if (hr_stream_status(stream))
        return;
    frame->first_slot[0] = 0;
    for (int32_t table = 0, sum = 0; table < n_tables; table++)
        frame->first_slot[table / args->layers.n + 1] = sum += frame->n_clusters[table];
}

static hr_fault_code fault_in(const summary *found, int32_t n_rows)
{
    enum { ENOUGH_TO_JUDGE_UNITS = 16 }; /* clusters */
    if (found->fault == HR_NO_FAULT && n_rows >= ENOUGH_TO_JUDGE_UNITS &&
        (found->all_var_y_odd || found->all_var_z_odd))
        return hr_fault_at(found->all_var_y_odd ? HR_ITS_ODD_VAR_Y : HR_ITS_ODD_VAR_Z, 0);
    return found->fault;
}

bool HR_NAME(hr_its_check_clusters)(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    const int32_t *first_row = frame->job->host_first_row[HR_ITS_CLUSTERS];
    cluster_args args = {.rows = frame->clusters, .layers = frame->args.constants.layers, .n_events = frame->n_events};
    int32_t n_runs = (args.rows.n_rows + RUN - 1) / RUN;
    size_t bytes = sizeof(summary) * (size_t)args.n_events;
    summary *found = HR_ITS_ON_HOST(frame, summary, args.n_events);
    hr_its_range *numbers = HR_ITS_ON_HOST(frame, hr_its_range, args.n_events);
    if (!numbers)
        return false;
    for (int32_t e = 0; e < args.n_events; e++)
        found[e] = (summary){HR_NO_FAULT, first_row[e] < first_row[e + 1] ? INT32_MAX : 0, 0, 1, 1, 1};
    args.found = hr_its_share(stream, found, bytes);
    HR_RUN_FLAT(stream, check_run, &args, n_runs);
    hr_download(stream, found, args.found, bytes);
    frame->numbers_rise = true;
    for (int32_t e = 0; e < args.n_events; e++)
        frame->numbers_rise &= found[e].numbers_rise || found[e].fault != HR_NO_FAULT;
    if (!frame->numbers_rise) {
        check_numbers(stream, args);
        hr_download(stream, found, args.found, bytes);
    }
    for (int32_t e = 0; e < args.n_events && !hr_stream_status(stream); e++) {
        hr_fault_code fault = fault_in(&found[e], first_row[e + 1] - first_row[e]);
        if (fault != HR_NO_FAULT)
            hr_its_report(frame, fault);
        numbers[e] = (hr_its_range){found[e].first_rof, -found[e].last_rof_negated};
    }
    args.rof_by_row = HR_TAKE(stream, int32_t, args.rows.n_rows);
    if (frame->is_at_fault || hr_stream_status(stream))
        return false;
    hr_its_list_rofs(frame, numbers, args.rof_by_row);
    count_clusters(frame, &args, n_runs);
    return !hr_stream_status(stream);
}
