/* Checks the clusters of each time frame, and counts them by ROF and layer. */
#include "its/exchange.h"
#include "offload/buckets.h"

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

HR_INLINE hr_mask lies_on(const hr_its_layers *layers, hr_ints layer, hr_floats r2)
{
    hr_floats radius = hr_look_up_16(layers->radius, layer);
    return (layer >= 0) & (layer < layers->n) & (4 * r2 >= radius * radius) & (r2 <= 4 * radius * radius);
}

/* Some clusters have large errors, but not all. A variance in mm^2 is 100 times too large, and one in m^2 1e4 times too
 * small. */
HR_INLINE hr_mask is_odd(hr_floats variance, hr_floats usual)
{
    return (usual > 0) & ((variance > 30 * usual) | (variance < usual / 1000));
}

/* Each lane keeps its first fault. */
HR_INLINE void require(hr_ints *faults, hr_mask holds, hr_its_fault fault)
{
    *faults = hr_select(holds | (*faults != HR_ITS_N_FAULTS), *faults, hr_ints_of(fault));
}

/* Of the rows from `i` on. Another convention for alpha shows in a sample of them, so only the first may be asked. */
HR_INLINE hr_ints faults_of(const cluster_args *args, int32_t i, int32_t end, bool is_sampled)
{
    const hr_its_cluster_rows *rows = &args->rows;
    const hr_its_layers *layers = &args->layers;
    hr_ints faults = hr_ints_of(HR_ITS_N_FAULTS), layer = hr_load_column(rows->layer, i, end);
    hr_floats x = hr_load_column(rows->x, i, end), y = hr_load_column(rows->y, i, end), r2 = x * x + y * y;
    hr_floats z = hr_load_column(rows->z, i, end), alpha = hr_load_column(rows->alpha, i, end), sine, cosine;
    hr_floats var_y = hr_load_column(rows->var_y, i, end), var_z = hr_load_column(rows->var_z, i, end);
    hr_floats cov_yz = rows->cov_yz ? hr_load_column(rows->cov_yz, i, end) : hr_floats_of(0);
    require(&faults, hr_load_column(rows->rof, i, end) >= 0, HR_ITS_BAD_ROF);
    require(&faults, hr_abs(x) < 1e4f, HR_ITS_BAD_X);
    require(&faults, hr_abs(y) < 1e4f, HR_ITS_BAD_Y);
    require(&faults, hr_abs(z) < 1e4f, HR_ITS_BAD_Z);
    hr_mask is_on_layer = lies_on(layers, layer, r2);
    if (!hr_all(is_on_layer)) {
        require(&faults, is_on_layer | ~lies_on(layers, hr_max(layer, hr_ints_of(0)) - 1, r2), HR_ITS_LAYER_FROM_ONE);
        require(&faults, (layer >= 0) & (layer < layers->n), HR_ITS_BAD_LAYER);
        require(&faults, is_on_layer | ~lies_on(layers, layer, r2 / 100), HR_ITS_CLUSTER_IN_MM);
        require(&faults, is_on_layer, HR_ITS_FAR_FROM_LAYER);
    }
    require(&faults, hr_abs(z) <= 3 * hr_look_up_16(layers->half_length, layer), HR_ITS_FAR_Z);
    require(&faults, hr_abs(alpha) < 6.3f, HR_ITS_BAD_ALPHA);
    if (is_sampled && faults[0] == HR_ITS_N_FAULTS) {
        hr_sincos(hr_floats_of(alpha[0]), &sine, &cosine);
        require(&faults, (x * cosine + y * sine > 0) | (hr_count_from(0) > 0), HR_ITS_ALPHA_FACES_AWAY);
    }
    require(&faults, (var_y > 0) & (var_y < 1e8f), HR_ITS_BAD_VAR_Y);
    require(&faults, (var_z > 0) & (var_z < 1e8f), HR_ITS_BAD_VAR_Z);
    require(&faults, cov_yz * cov_yz <= var_y * var_z, HR_ITS_BAD_COV_YZ);
    return faults;
}

HR_INLINE void check_frame(const hr_team *team, const cluster_args *args, int32_t event)
{
    const hr_its_cluster_rows *rows = &args->rows;
    int32_t begin = rows->first_row[event], end = rows->first_row[event + 1];
    summary *found = &args->found[event];
    hr_ints first_rof = hr_ints_of(begin < end ? INT32_MAX : 0), last_rof = {0};
    hr_mask falls = {0}, has_usual_y = {0}, has_usual_z = {0};
    HR_FOR_LANES (team, row, end - begin, HR_LANES) {
        int32_t i = begin + row;
        hr_mask is_row = hr_count_from(i) < end;
        hr_ints faults = faults_of(args, i, end, row % 64 == 0), rof = hr_load_column(rows->rof, i, end);
        HR_FOR_CHOSEN (lane, 0, is_row & (faults != HR_ITS_N_FAULTS))
            hr_shared_min64(team, &found->fault, hr_fault_at(faults[lane], row + lane));
        first_rof = hr_select(is_row, hr_min(first_rof, rof), first_rof), last_rof = hr_max(last_rof, rof);
        if (rows->cluster && i + 1 < end)
            falls |= (hr_count_from(i + 1) < end) &
                     (hr_load_column(rows->cluster, i, end) >= hr_load_column(rows->cluster, i + 1, end));
        if (hr_any(has_usual_y) && hr_any(has_usual_z))
            continue;
        hr_floats usual = hr_look_up_16(args->layers.usual_variance, hr_load_column(rows->layer, i, end));
        has_usual_y |= is_row & ~is_odd(hr_load_column(rows->var_y, i, end), usual);
        has_usual_z |= is_row & ~is_odd(hr_load_column(rows->var_z, i, end), usual);
    }
    hr_shared_min(team, &found->first_rof, hr_least(first_rof, hr_ints_of(-1)));
    hr_shared_min(team, &found->last_rof_negated, hr_least(-last_rof, hr_ints_of(-1)));
    hr_shared_min(team, &found->numbers_rise, !hr_any(falls));
    hr_shared_min(team, &found->all_var_y_odd, !hr_any(has_usual_y));
    hr_shared_min(team, &found->all_var_z_odd, !hr_any(has_usual_z));
}

HR_INLINE void hash_number(const cluster_args *args, int32_t i)
{
    const int32_t *first_row = args->rows.first_row;
    int32_t event = hr_owner_of(first_row, args->n_events, i);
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

/* Rows mostly come in runs of one ROF and layer. A run's length is its end less its start. */
HR_INLINE void count_frame(const hr_team *team, const cluster_args *args, int32_t event)
{
    const int32_t *layer = args->rows.layer;
    int32_t begin = args->rows.first_row[event], end = args->rows.first_row[event + 1], *rof = args->rof_by_row;
    hr_its_event own = args->events[event];
    HR_FOR_RANGE (team, i, begin, own.first_number >= 0 ? end : begin)
        rof[i] = args->rows.rof[i] - own.first_number + own.rofs.begin;
    hr_barrier(team);
    HR_FOR_LANES (team, row, hr_max(end - begin - 1, 0), HR_LANES) {
        int32_t first = begin + row + 1;
        hr_mask starts_run = (hr_load_column(rof, first - 1, end) != hr_load_column(rof, first, end)) |
                             (hr_load_column(layer, first - 1, end) != hr_load_column(layer, first, end));
        HR_FOR_CHOSEN (i, first, starts_run & (hr_count_from(first) < end)) {
            hr_shared_add(team, &args->n_clusters[rof[i - 1] * args->layers.n + layer[i - 1]], i - begin);
            hr_shared_add(team, &args->n_clusters[rof[i] * args->layers.n + layer[i]], begin - i);
        }
    }
    if (team->rank == 0 && begin < end)
        hr_shared_add(team, &args->n_clusters[rof[end - 1] * args->layers.n + layer[end - 1]], end - begin);
}

static void count_clusters(hr_its_frame *frame, cluster_args *args)
{
    hr_stream *stream = frame->stream;
    int32_t n_rofs = frame->args.n_rofs, n_tables = n_rofs * args->layers.n;
    args->events = HR_SHARE(stream, frame->events, frame->n_events);
    args->n_clusters = HR_TAKE(stream, int32_t, n_tables);
    HR_NAME(hr_fill_ints)(stream, args->n_clusters, n_tables, 0);
    HR_RUN_TEAMS(stream, count_frame, args, args->n_events, 1024);
    frame->clusters.rof = args->rof_by_row;
    frame->n_clusters = HR_VIEW(frame->stream, args->n_clusters, n_tables);
    frame->first_slot = HR_TAKE_ON_HOST(frame->stream, int32_t, n_rofs + 1);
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
    size_t bytes = sizeof(summary) * (size_t)args.n_events;
    summary *found = HR_TAKE_ON_HOST(frame->stream, summary, args.n_events);
    hr_its_range *numbers = HR_TAKE_ON_HOST(frame->stream, hr_its_range, args.n_events);
    if (!numbers)
        return false;
    for (int32_t e = 0; e < args.n_events; e++)
        found[e] = (summary){HR_NO_FAULT, INT32_MAX, 0, 1, 1, 1};
    args.found = hr_share(stream, found, bytes);
    HR_RUN_TEAMS(stream, check_frame, &args, args.n_events, 1024);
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
    count_clusters(frame, &args);
    return !hr_stream_status(stream);
}
