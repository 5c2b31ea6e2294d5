/* Runs the passes over a batch, in slices where that is quicker or memory is short. No result depends on them.
 * With delta_rof at 0 the ROFs are independent, so a slice of whole ROFs runs from start to end. Any other slice, down
 * to a sector of one ROF, is built with a margin; its own fits are pooled, and the selection covers the pool. */
#include "its/exchange.h"

static const hr_its_sector whole_turn = {0, HR_ITS_TURN};

static void enter_pass(hr_its_frame *frame, hr_its_pass pass)
{
    frame->args.pass = pass;
    frame->args.iteration = frame->config->iterations[pass.iteration];
}

static hr_its_range slots_of(const hr_its_frame *frame, hr_its_range rofs)
{
    return (hr_its_range){frame->first_slot[rofs.begin], frame->first_slot[rofs.end]};
}

static void build_graph(hr_its_frame *frame, hr_its_range rofs, hr_its_sector sector)
{
    if (hr_arena_room(&frame->stream->work) != SIZE_MAX) /* so that what fits does not depend on earlier slices */
        hr_arena_trim(&frame->stream->work);
    frame->args.graph = (hr_its_graph){.rofs = rofs, .slots = slots_of(frame, rofs), .sector = sector};
    frame->args.graph.crosses_rofs = frame->args.constants.settings.delta_rof > 0 || hr_its_has_given_candidates(frame);
    frame->is_past_candidates = false;
    HR_NAME(hr_its_build_graph)(frame);
}

/* Forgets a failure for want of room, and what was kept since `before`. False if a smaller slice cannot help.
 * A ROF is refused only when no other time frame holds memory: until then the failure stays, and the runner retries. */
static bool recover(hr_its_frame *frame, hr_its_range rofs, const hr_its_exchange *before)
{
    hr_stream *stream = frame->stream;
    if (hr_stream_status(stream) != HEPRECO_ERR_MEMORY || hr_its_has_given_candidates(frame) ||
        (rofs.end - rofs.begin == 1 && (!stream->is_alone || frame->n_events > 1)))
        return false;
    stream->error.status = HEPRECO_OK;
    *frame->exchange = *before;
    return true;
}

static void refuse(hr_its_frame *frame, int32_t rof)
{
    frame->rof_state[rof] = frame->is_past_candidates ? HR_ITS_PAST_CANDIDATES : HR_ITS_PAST_MEMORY;
    hr_upload(frame->stream, frame->args.rof_state + rof, frame->rof_state + rof, 1);
}

/* Runs from `pass` to the end. If memory runs out it returns true, and `pass` is the one that failed. */
static bool needs_slicing(hr_its_frame *frame, hr_its_range rofs, hr_its_pass *pass)
{
    hr_arena *work = &frame->stream->work;
    hr_mark start = hr_arena_mark(work), built = start;
    frame->args.owned = slots_of(frame, rofs), frame->args.owned_sector = whole_turn;
    for (int32_t graph = -1;;) {
        hr_its_exchange before = *frame->exchange;
        enter_pass(frame, *pass);
        if (graph != pass->graph) {
            hr_arena_rewind(work, start);
            build_graph(frame, rofs, whole_turn);
            graph = pass->graph, built = hr_arena_mark(work);
        }
        HR_NAME(hr_its_build_fits)(frame);
        HR_NAME(hr_its_take_tracks)(frame);
        hr_arena_rewind(work, built);
        if (hr_stream_status(frame->stream) || !HR_NAME(hr_its_next_pass)(frame, pass)) {
            hr_arena_rewind(work, start);
            return recover(frame, rofs, &before);
        }
    }
}

typedef struct {
    hr_arena arena;
    hr_its_candidates fits;
    int32_t capacity;
} fit_pool;

static void append_fits(hr_stream *stream, hr_its_candidates *to, hr_its_candidates from, size_t length)
{
    size_t at = (size_t)to->n, n = (size_t)from.n;
    int device = stream->device;
    if (n == 0 || hr_stream_status(stream))
        return;
    hr_copy(stream, to->slots + at * length, device, from.slots, device, sizeof *from.slots * n * length);
    hr_copy(stream, to->states + at * HR_ITS_FIT_FLOATS, device, from.states, device,
            sizeof *from.states * n * HR_ITS_FIT_FLOATS);
    hr_copy(stream, to->chi2 + at, device, from.chi2, device, sizeof *from.chi2 * n);
    to->n += from.n;
}

static fit_pool open_pool(hr_stream *stream, int32_t capacity, hr_its_candidates first, size_t length)
{
    fit_pool pool = {.arena.allocator = stream->work.allocator, .capacity = capacity};
    hr_arena_trim(&stream->work);
    pool.fits = hr_its_open_candidates(stream, &pool.arena, capacity, (int32_t)length, HR_ITS_FIT_FLOATS);
    pool.fits.n = 0;
    append_fits(stream, &pool.fits, first, length);
    return pool;
}

/* A pool that grows is held twice for a moment. So the slice, from `start` on, is given back first. */
static void pool_fits(hr_its_frame *frame, fit_pool *pool, hr_mark start)
{
    hr_stream *stream = frame->stream;
    size_t length = (size_t)frame->args.pass.length;
    int32_t n = hr_its_limit_candidates(frame, (int64_t)pool->fits.n + frame->args.fits.n);
    if (n <= pool->capacity) {
        append_fits(stream, &pool->fits, frame->args.fits, length);
        return;
    }
    fit_pool latest = open_pool(stream, frame->args.fits.n, frame->args.fits, length);
    hr_arena_rewind(&stream->work, start);
    fit_pool larger = open_pool(stream, n + pool->fits.n / 8, pool->fits, length);
    append_fits(stream, &larger.fits, latest.fits, length);
    hr_arena_free(&latest.arena);
    hr_arena_free(hr_stream_status(stream) ? &larger.arena : &pool->arena);
    *pool = hr_stream_status(stream) ? *pool : larger;
}

/* Where not even one ROF fits with its margin, the fullest of them is to blame. */
static void refuse_fullest(hr_its_frame *frame, hr_its_range rofs)
{
    int32_t fullest = -1, most = 0;
    for (int32_t rof = rofs.begin; rof < rofs.end; rof++) {
        int32_t n = frame->first_slot[rof + 1] - frame->first_slot[rof];
        if (frame->rof_state[rof] == HR_ITS_ACTIVE && n > most)
            fullest = rof, most = n;
    }
    if (fullest < 0)
        frame->stream->error.status = HEPRECO_ERR_MEMORY;
    else
        refuse(frame, fullest);
}

/* A road leads outwards from the sector, and the chain that gives its last cell its level leads back in. */
static hr_its_sector add_margin(const hr_its_args *args, hr_its_sector own)
{
    const hr_its_iteration *iteration = &args->iteration;
    float to_last_cell = 0, to_last_tracklet = 0; /* radians, as far as the first cluster of each */
    for (int32_t layer = 0; layer < args->constants.layers.n - 2; layer++) {
        to_last_cell = to_last_tracklet;
        to_last_tracklet += hr_max(iteration->max_phi[0][layer], iteration->holes ? iteration->max_phi[1][layer] : 0);
    }
    float radians = hr_max(to_last_tracklet, hr_its_uses_levels(args) ? 2 * to_last_cell : 0);
    int32_t margin = (int32_t)(radians * HR_ITS_STEPS_PER_RADIAN) + 2;
    return (hr_its_sector){own.first - margin, own.width + 2 * margin};
}

static bool is_lone_and_refused(const hr_its_frame *frame, hr_its_range rofs)
{
    return rofs.end - rofs.begin == 1 && frame->rof_state[rofs.begin] >= HR_ITS_PAST_MEMORY;
}

/* Pools one pass's fits. A slice that does not fit is halved: first its `width` in ROFs, then its sector. */
static void fill_pool(hr_its_frame *frame, hr_its_range all, int32_t *width, fit_pool *pool)
{
    enum { NARROWEST = HR_ITS_TURN / 32 }; /* beyond that the margins are most of a slice */
    hr_stream *stream = frame->stream;
    const hr_its_constants *constants = &frame->args.constants;
    int32_t margin = hr_max(constants->layers.n - 1, 2 * (constants->layers.n - 3)) * constants->settings.delta_rof;
    hr_mark start = hr_arena_mark(&stream->work);
    hr_its_sector sector = whole_turn;
    for (int32_t begin = all.begin; begin < all.end && !hr_stream_status(stream) && !is_lone_and_refused(frame, all);) {
        hr_its_range own = {begin, hr_min(begin + *width, all.end)};
        hr_its_range rofs = {hr_max(own.begin - margin, all.begin), hr_min(own.end + margin, all.end)};
        hr_its_exchange before = *frame->exchange;
        frame->args.owned = slots_of(frame, own), frame->args.owned_sector = sector;
        build_graph(frame, rofs, add_margin(&frame->args, sector));
        HR_NAME(hr_its_build_fits)(frame);
        pool_fits(frame, pool, start);
        hr_arena_rewind(&stream->work, start);
        if (!recover(frame, own, &before)) {
            sector.first += sector.width;
            if (sector.first == HR_ITS_TURN)
                begin = own.end, sector = whole_turn;
        } else if (own.end - own.begin > 1) {
            *width = (own.end - own.begin) / 2;
        } else if (sector.width > NARROWEST) {
            sector.width /= 2;
        } else {
            refuse_fullest(frame, rofs);
        }
    }
}

static void run_pooled(hr_its_frame *frame, hr_its_range all, hr_its_pass pass)
{
    hr_stream *stream = frame->stream;
    int32_t width = (all.end - all.begin + 1) / 2;
    hr_mark start = hr_arena_mark(&stream->work);
    do {
        fit_pool pool = {0};
        enter_pass(frame, pass);
        fill_pool(frame, all, &width, &pool);
        frame->args.fits = pool.fits;
        hr_arena_trim(&stream->work);
        if (!is_lone_and_refused(frame, all))
            HR_NAME(hr_its_take_tracks)(frame);
        if (all.end - all.begin == 1 && recover(frame, all, frame->exchange))
            refuse(frame, all.begin);
        hr_arena_rewind(&stream->work, start);
        hr_arena_free(&pool.arena);
    } while (!hr_stream_status(stream) && !is_lone_and_refused(frame, all) && HR_NAME(hr_its_next_pass)(frame, &pass));
}

static void run_independently(hr_its_frame *frame, hr_its_range rofs, hr_its_pass pass)
{
    struct {
        hr_its_range rofs;
        hr_its_pass pass;
    } waiting[32] = {{rofs, pass}}; /* one for each halving */
    for (int n = 1; n > 0 && !hr_stream_status(frame->stream);) {
        rofs = waiting[--n].rofs, pass = waiting[n].pass;
        if (!needs_slicing(frame, rofs, &pass))
            continue;
        int32_t middle = (rofs.begin + rofs.end) / 2;
        if (middle == rofs.begin) {
            run_pooled(frame, rofs, pass);
            continue;
        }
        waiting[n].rofs.begin = middle, waiting[n++].pass = pass;
        waiting[n].rofs = (hr_its_range){rofs.begin, middle}, waiting[n++].pass = pass;
    }
}

void HR_NAME(hr_its_run_slices)(hr_its_frame *frame)
{
    /* A lone thread's slice stays in its cache; several need longer launches. A GPU needs all the work that it can get
     * in each launch. */
    enum { CLUSTERS_FOR_ONE_THREAD = 1 << 13, CLUSTERS_FOR_EACH_THREAD = 1 << 15, CLUSTERS_FOR_A_DEVICE = 1 << 24 };
    const hr_its_settings *settings = &frame->args.constants.settings;
    hr_its_pass pass = HR_NAME(hr_its_first_pass)(frame);
    int32_t n_rofs = frame->args.n_rofs;
    if (settings->delta_rof > 0 || hr_its_has_given_candidates(frame)) {
        if (needs_slicing(frame, (hr_its_range){0, n_rofs}, &pass))
            run_pooled(frame, (hr_its_range){0, n_rofs}, pass);
        return;
    }
    int32_t threads = frame->stream->threads,
            size = threads == 1 ? CLUSTERS_FOR_ONE_THREAD : CLUSTERS_FOR_EACH_THREAD * threads;
    size = frame->stream->calls ? CLUSTERS_FOR_A_DEVICE : size;
    for (hr_its_range rofs = {0, 0}; rofs.end < n_rofs; rofs.begin = rofs.end) {
        while (rofs.end < n_rofs && frame->first_slot[rofs.end] - frame->first_slot[rofs.begin] < size)
            rofs.end++;
        run_independently(frame, rofs, pass);
    }
}
