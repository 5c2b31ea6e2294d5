/* The time frames of a batch, joined end to end, while the stages work on them.
 * A ROF is known by its place in the batch's `rof_numbers`. A cluster's slot is its place in the order (ROF, layer,
 * z bin, phi bin, number). Candidates point outwards, and each list is in the order of its owners, so the input alone
 * decides every order. */
#ifndef HR_ITS_FRAME_H
#define HR_ITS_FRAME_H

#include "its/config.h"
#include "its/model.h"
#include "its/stages.h"
#include "offload/offsets.h"

enum { HR_ITS_FREE = INT32_MAX, HR_ITS_MAX_ROFS = 1 << 24, HR_ITS_FIT_FLOATS = 2 * HR_ITS_STATE_FLOATS };
/* The states of a ROF. The last two are refusals, in the order of the labels of the column `limit`. */
enum { HR_ITS_ACTIVE, HR_ITS_MASKED, HR_ITS_PAST_MEMORY, HR_ITS_PAST_CANDIDATES };

typedef struct {
    float x, y;
} hr_its_point;

/* The index table of one ROF and layer. A z bin is one run of slots, ordered by phi bin. */
typedef struct {
    int32_t first_bin, n_z, n_phi; /* n_z is 0 if there are no clusters */
    float z_scale;                 /* bins per cm */
    hr_its_point beam, padding;
} hr_its_table;

typedef struct {
    int32_t n;
    const hr_its_table *tables; /* by ROF and layer */
    int32_t *first_slot;        /* by bin */
    int32_t *r_limits;          /* by layer: the bits of the least r, and the complement of those of the greatest */
    /* By slot. `place` is ROF << HR_ITS_LAYER_BITS | layer; r and phi are about the beam. */
    int32_t *row, *place;
    float *r, *phi, *z, *hits;
} hr_its_index;

HR_INLINE int32_t hr_its_rof_of(int32_t place) { return place >> HR_ITS_LAYER_BITS; }
HR_INLINE int32_t hr_its_layer_of(int32_t place) { return place & (HR_ITS_MAX_LAYERS - 1); }

HR_INLINE hr_ints hr_its_layers_of(const hr_its_index *index, hr_ints slot)
{
    return hr_gather(index->place, slot) & (HR_ITS_MAX_LAYERS - 1);
}

typedef struct {
    int32_t rof, number, contributors, upc;
    float x, y, z, weight; /* weight: 1 / contributors */
} hr_its_vertex;

/* One round of roads, fits and selection. Passes with the same `graph` share their tracklets, cells and links. */
typedef struct {
    int32_t number, graph; /* graph: the number of its first pass */
    int32_t iteration, vertex, length;
} hr_its_pass;

typedef struct {
    int32_t begin, end;
} hr_its_range;

/* A range in azimuth, in steps of which HR_ITS_TURN make a circle. It may wrap round. */
enum { HR_ITS_TURN = 256 };

typedef struct {
    int32_t first, width;
} hr_its_sector;

#define HR_ITS_STEPS_PER_RADIAN ((float)(HR_ITS_TURN / (2 * HR_PI)))
#define HR_ITS_IN_SECTOR(step, sector) ((((step) - (sector).first) & (HR_ITS_TURN - 1)) < (sector).width)

/* The clusters of a slice that no earlier iteration has taken, in the order of their slots. Each has a rank in it. */
typedef struct {
    int32_t n;
    int32_t *rank, *slot; /* each by the other, with slots from the slice's first. NULL if no cluster is taken */
    int32_t *place;       /* these by rank */
    float *r, *phi, *z;
} hr_its_free_clusters;

typedef struct {
    int32_t n;
    int32_t *first;         /* by the inner cluster's rank */
    int32_t *inner, *outer; /* slots */
    int32_t *outer_rank;
    float *slope, *bend; /* dz/dr and dphi/dr; `bend` is NULL unless the iteration has max_impact */
    int32_t *saved;      /* by the count, for the fill: see kernels/partners.h */
    /* NULL unless the cells are pruned. Bit k of `sequels` is set if k more tracklets can follow, up to a layer on
     * which a road may end. `needed` is how many must follow a cell that starts with this one. */
    int32_t *sequels, *needed;
} hr_its_tracklets;

/* What the search for roads asks of a cell at each step, in one load. */
typedef struct {
    int32_t last_slot;
    uint16_t sequels;          /* of its outer tracklet */
    uint8_t last_layer, level; /* level: 0 if levels do not count */
} hr_its_summary;

typedef struct {
    hr_its_range rofs, slots;
    hr_its_sector sector; /* in which tracklets start */
    bool crosses_rofs;    /* a tracklet may have its clusters in two ROFs */
    hr_its_free_clusters free;
    hr_its_tracklets tracklets;
    hr_ordered_pairs cells; /* of tracklets */
    hr_ordered_pairs links; /* of cells; `outer` becomes -1 if their states do not agree */
    int32_t *agreed;        /* by link, while it does */
    int32_t sweep;          /* the level that a launch over the links starts from; 0 for all, in order */
    /* By cell. */
    int32_t *levels; /* 0 if it failed its fit */
    float *states;
    hr_its_summary *summaries;
    int32_t *road_lengths;       /* a bit for each length that a road which starts on it could have; see roads.c */
    int32_t *first_road, *saved; /* of the pass; see roads.c */
} hr_its_graph;

HR_INLINE float hr_its_bend(const float *r, const float *phi, int32_t a, int32_t b)
{
    const float pi = (float)HR_PI;
    float turn = phi[b] - phi[a];
    return (turn + 2 * pi * (float)((turn < -pi) - (turn > pi))) / (r[b] - r[a]);
}

/* The rank of the first free cluster from this slot on. */
HR_INLINE int32_t hr_its_rank_of(const hr_its_graph *graph, int32_t slot)
{
    return graph->free.rank ? graph->free.rank[slot - graph->slots.begin] : slot - graph->slots.begin;
}

HR_INLINE int32_t hr_its_slot_of(const hr_its_graph *graph, int32_t rank)
{
    return graph->slots.begin + (graph->free.slot ? graph->free.slot[rank] : rank);
}

/* Candidates of one length. */
typedef struct {
    int32_t n;
    int32_t *slots; /* `length` for each, inside out */
    float *states;  /* a seed for a road; the inner and the outer state for a fit */
    float *chi2;    /* negative if the candidate has failed */
    int32_t *from;  /* what its Kalman filter starts from: a road's last cell, or a fit's road (NULL: its own number) */
} hr_its_candidates;

/* The accepted tracks, in no useful order. */
typedef struct {
    int32_t n;
    int32_t *slots; /* one place for each layer */
    float *states;
    struct hr_its_origin {
        uint32_t fit; /* its number among those of all passes */
        uint8_t iteration, length, shared;
    } *origins;
} hr_its_tracks;

/* A claim is fit << HR_ITS_LAYER_BITS | the cluster's place in it. Those on one cluster form a linked list. */
typedef struct {
    int32_t *status, *next_claim, *first_claim; /* by fit, by a fit's cluster, and by slot */
    uint32_t n_earlier_fits;
    int32_t round;
    struct hr_its_progress {
        int32_t n_tracks, last_open_round; /* the latest that left a fit undecided */
    } *progress;
} hr_its_selection;

/* The argument of the stages' kernels. */
typedef struct {
    hr_its_constants constants;
    hr_its_iteration iteration;
    hr_its_pass pass;
    hr_its_index index;
    int32_t *taken;              /* by slot: the first pass that took it, or HR_ITS_FREE */
    uint8_t *rof_state;          /* HR_ITS_ACTIVE, ... */
    const int32_t *first_vertex; /* by ROF */
    const hr_its_vertex *vertices;
    int32_t n_rofs;
    hr_its_graph graph;
    hr_its_range owned; /* the slots at which this slice's roads start */
    hr_its_sector owned_sector;
    hr_its_candidates roads, fits;
    int32_t *is_seed; /* by road */
    hr_its_selection selection;
    hr_its_tracks tracks;
} hr_its_args;

typedef struct hr_its_exchange hr_its_exchange;

/* One time frame of the batch. Masked ROFs lie between two, so that delta_rof does not reach from one to the other. */
typedef struct {
    hr_its_range rofs;
    int32_t first_number; /* of its ROFs, if it has a place for every number; else -1 */
} hr_its_event;

/* The host's side. Its own arrays are in the stream's staging arena. */
typedef struct {
    hr_stream *stream;
    hr_job *job;
    const hr_its_config *config;
    hr_its_args args;
    uint32_t computed; /* the job's stages, and later ones if the next iteration needs their tracks */
    int32_t n_events;
    const hr_its_event *events;
    hr_its_cluster_rows clusters;      /* `rof` holds the ROF's place plus first_rof */
    hr_its_vertex_rows given_vertices; /* on the host */
    int32_t *rof_numbers, first_rof;
    bool is_at_fault, is_past_candidates;
    bool numbers_rise;         /* from row to row of the clusters */
    const int32_t *n_clusters; /* by ROF and layer */
    int32_t *first_slot;       /* by ROF, and one more */
    uint8_t *rof_state;
    hr_its_point beam, *beams; /* `beams`: by ROF, once the vertices have placed them; else `beam` holds for all */
    int32_t n_vertices, most_vertices; /* most: in one ROF */
    hr_its_vertex *vertices;
    const int32_t *first_vertex; /* by ROF, and one more */
    bool has_upc;                /* among the vertices */
    hr_its_exchange *exchange;
} hr_its_frame;

/* Returns a count if it is within max_candidates. Else the stream fails, as it does for want of memory. */
static inline int32_t hr_its_limit_candidates(hr_its_frame *frame, int64_t count)
{
    if (count > frame->args.constants.settings.max_candidates && !hr_stream_status(frame->stream)) {
        hr_fail(&frame->stream->error, HEPRECO_ERR_MEMORY, "a stage has more candidates than max_candidates");
        frame->is_past_candidates = true;
    }
    return hr_stream_status(frame->stream) ? 0 : (int32_t)count;
}

/* hr_offsets, for counts of candidates. */
static inline int32_t hr_its_offsets(hr_its_frame *frame, int32_t *counts, int32_t n)
{
    return hr_its_limit_candidates(frame, HR_NAME(hr_offsets)(frame->stream, counts, n));
}

/* Makes room for the pairs that have been counted. */
static inline void hr_its_open_pairs(hr_its_frame *frame, hr_ordered_pairs *pairs, int32_t n_owners)
{
    pairs->n = hr_its_offsets(frame, pairs->first, n_owners);
    pairs->inner = HR_TAKE(frame->stream, int32_t, pairs->n);
    pairs->outer = HR_TAKE(frame->stream, int32_t, pairs->n);
}

static inline hr_its_candidates hr_its_open_candidates(hr_stream *stream, hr_arena *arena, int32_t n, int32_t length,
                                                       int32_t n_floats)
{
    hr_its_candidates made = {.n = n};
    made.slots = hr_take_from(stream, arena, sizeof(int32_t) * (size_t)n * (size_t)length);
    made.states = hr_take_from(stream, arena, sizeof(float) * (size_t)n * (size_t)n_floats);
    made.chi2 = hr_take_from(stream, arena, sizeof(float) * (size_t)n);
    return made;
}

/* Stops the time frame with one of the faults of tables.h. A batch of several fails, and is run again in halves. */
static inline void hr_its_report(hr_its_frame *frame, hr_fault_code code)
{
    if (frame->job->n_events > 1 && !hr_stream_status(frame->stream))
        hr_fail(&frame->stream->error, HEPRECO_ERR_INPUT, "a time frame of this batch is at fault");
    hr_upload(frame->stream, frame->job->fault_codes, &code, sizeof code);
    frame->is_at_fault = true;
}

static inline int32_t hr_its_count_on_layer(const hr_its_frame *frame, int32_t layer)
{
    int32_t n = 0;
    for (int32_t rof = 0; rof < frame->args.n_rofs; rof++)
        n += frame->rof_state[rof] == HR_ITS_ACTIVE ? frame->n_clusters[rof * frame->args.constants.layers.n + layer]
                                                    : 0;
    return n;
}

static inline bool hr_its_has_given_candidates(const hr_its_frame *frame)
{
    return frame->job->given >= HR_BIT(HR_ITS_TRACKLETS);
}

/* Whether the candidates that start on this cluster belong to the present slice. */
HR_INLINE bool hr_its_owns(const hr_its_args *args, int32_t slot, const float *phi)
{
    return slot >= args->owned.begin && slot < args->owned.end &&
           (args->owned_sector.width == HR_ITS_TURN ||
            HR_ITS_IN_SECTOR((int32_t)(phi[slot] * HR_ITS_STEPS_PER_RADIAN), args->owned_sector));
}

/* The layers of the clusters that come a `step` after those on the layers `from`, in a cell, a road or a fit. */
HR_INLINE hr_ints hr_its_next_layers(const hr_its_args *args, hr_ints from, int32_t step, hr_ints slot)
{
    return args->iteration.holes || args->graph.crosses_rofs ? hr_its_layers_of(&args->index, slot) : from + step;
}

HR_INLINE bool hr_its_limits_span(const hr_its_args *args)
{
    return args->constants.settings.limit_span && args->graph.crosses_rofs;
}

/* Whether four clusters are within delta_rof of each other. */
HR_INLINE hr_mask hr_its_span_fits(const hr_its_args *args, int32_t a, int32_t b, hr_ints c, hr_ints d)
{
    const int32_t *place = args->index.place;
    hr_ints third = hr_gather(place, c), fourth = hr_gather(place, d);
    hr_ints least = hr_min(hr_min(third, fourth), hr_ints_of(hr_min(place[a], place[b])));
    hr_ints greatest = hr_max(hr_max(third, fourth), hr_ints_of(hr_max(place[a], place[b])));
    return (greatest >> HR_ITS_LAYER_BITS) - (least >> HR_ITS_LAYER_BITS) <= args->constants.settings.delta_rof;
}

HR_INLINE void hr_its_copy_fit(const hr_its_args *args, int64_t fit, int64_t track)
{
    int32_t length = args->pass.length;
    for (int32_t k = 0; k < length; k++)
        args->tracks.slots[track * args->constants.layers.n + k] = args->fits.slots[fit * length + k];
    const hr_float_quad *from = (const hr_float_quad *)(args->fits.states + fit * HR_ITS_FIT_FLOATS);
    hr_float_quad *to = (hr_float_quad *)(args->tracks.states + track * HR_ITS_FIT_FLOATS);
    for (int k = 0; k < HR_ITS_FIT_FLOATS / 4; k++)
        to[k] = from[k];
}

/* With no field, the scattering is that of the slowest track that the iteration looks for. O2 takes 0.6 GeV. */
HR_INLINE void hr_its_assume_momentum(const hr_its_args *args, hr_its_track *track)
{
    if (hr_its_is_straight(args->constants.bend))
        track->p[HR_QPT] = hr_reals_of(
            1 / (args->constants.settings.assume_pt ? 0.6f : hr_max(args->iteration.tracklet_min_pt, 0.1f)));
}

/* A road through every layer has the right levels anyway. */
HR_INLINE bool hr_its_uses_levels(const hr_its_args *args)
{
    return args->constants.settings.exact_levels && args->iteration.min_length < args->constants.layers.n;
}

/* Within a ROF the links are in the order of their layers, so a lone thread needs only one sweep over them. */
static inline bool hr_its_sweeps_once(const hr_its_frame *frame)
{
    return !frame->stream->calls && frame->stream->threads == 1 && !frame->args.graph.crosses_rofs;
}

/* Each of these leaves its failure in the stream. */

/* Checks the clusters and counts them. False if one is at fault. */
bool HR_NAME(hr_its_check_clusters)(hr_its_frame *frame);
/* For the vertexer: the three inner layers of the active ROFs, with 128 bins in phi alone. */
hr_its_index HR_NAME(hr_its_index_clusters)(hr_its_frame *frame, bool for_vertexer);
/* Sets the graph's `free`. */
void HR_NAME(hr_its_list_free_clusters)(hr_its_frame *frame);
/* Reports given vertices that one time frame's clusters show to be in other units or ROFs. */
void HR_NAME(hr_its_check_vertices)(hr_its_frame *frame);
void HR_NAME(hr_its_settle_levels)(hr_its_frame *frame);
void HR_NAME(hr_its_summarise_cells)(hr_its_frame *frame);
void HR_NAME(hr_its_extend_tracks)(hr_its_frame *frame);
void HR_NAME(hr_its_write_tracks)(hr_its_frame *frame);
void HR_NAME(hr_its_fit_adaptive_vertices)(hr_its_frame *frame);

/* passes.c says what the iterations do: it sets the frame's `computed`, and orders the passes (false after the last).
 * A pass builds tracklets, cells and neighbours, which later ones may share; then roads and fits; then tracks. */
void HR_NAME(hr_its_plan_stages)(hr_its_frame *frame);
hr_its_pass HR_NAME(hr_its_first_pass)(const hr_its_frame *frame);
bool HR_NAME(hr_its_next_pass)(const hr_its_frame *frame, hr_its_pass *pass);
void HR_NAME(hr_its_build_graph)(hr_its_frame *frame);
void HR_NAME(hr_its_build_fits)(hr_its_frame *frame);
void HR_NAME(hr_its_take_tracks)(hr_its_frame *frame);
/* Takes every ROF through all the passes, in slices that fit in memory. */
void HR_NAME(hr_its_run_slices)(hr_its_frame *frame);

#define HR_DECLARE_ITS_STAGE(table, function, ...) void HR_NAME(function)(hr_its_frame * frame);
HR_ITS_STAGES(HR_DECLARE_ITS_STAGE)

#endif
