#include "validate/its.h"

#include "chain/chain.h"
#include "its/config.h"
#include "validate/pixel_pulls.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

// clang-format off
#define CLUSTERS(X) X(I32, cluster, HR_OPTIONAL) X(I32, layer, HR_REQUIRED) X(I64, particle, HR_REQUIRED)
#define PARTICLES(X) \
    X(I64, particle, HR_REQUIRED) X(I32, charge, HR_REQUIRED) X(F32, pt, HR_REQUIRED) X(F32, eta, HR_REQUIRED) \
    X(F32, phi, HR_REQUIRED) X(F32, vx, HR_REQUIRED) X(F32, vy, HR_REQUIRED) X(F32, vz, HR_REQUIRED) \
    X(I32, primary, HR_REQUIRED) X(I32, rof, HR_REQUIRED) X(I32, vertex, HR_OPTIONAL)
#define VERTICES(X) \
    X(I32, rof, HR_REQUIRED) X(F32, z, HR_REQUIRED) X(I32, vertex, HR_OPTIONAL) X(I32, contributors, HR_OPTIONAL)
#define TRACKS(X) \
    X(LIST, hits, HR_REQUIRED) X(I32, rof, HR_REQUIRED) X(F32, pt, HR_REQUIRED) X(F32, eta, HR_REQUIRED) \
    X(F32, in_x, HR_OPTIONAL) X(F32, in_alpha, HR_OPTIONAL) \
    X(F32, in_y, HR_OPTIONAL) X(F32, in_z, HR_OPTIONAL) X(F32, in_snp, HR_OPTIONAL) X(F32, in_tgl, HR_OPTIONAL) \
    X(F32, in_qpt, HR_OPTIONAL) X(F32, in_c0, HR_OPTIONAL) X(F32, in_c2, HR_OPTIONAL) X(F32, in_c5, HR_OPTIONAL) \
    X(F32, in_c9, HR_OPTIONAL) X(F32, in_c14, HR_OPTIONAL)
// clang-format on

HR_DECLARE_TABLE(cluster_columns, CLUSTERS)
HR_DECLARE_TABLE(particle_columns, PARTICLES)
HR_DECLARE_TABLE(vertex_columns, VERTICES)
HR_DECLARE_TABLE(track_columns, TRACKS)

static const hr_schema truth_schemas[] = {
    {"clusters", HR_COLUMNS(CLUSTERS)}, {"particles", HR_COLUMNS(PARTICLES)}, {"vertices", HR_COLUMNS(VERTICES)}};
static const hr_schema result_schemas[] = {{"tracks", HR_COLUMNS(TRACKS)}, {"vertices", HR_COLUMNS(VERTICES)}};

#define OPTION(name, ...) {#name, HR_DOUBLE, offsetof(hr_its_score_settings, name), __VA_ARGS__}
static const hr_option options[] = {
    OPTION(score_pt, "0.1", "GeV", "particles count above this pT", 0, 1e4),
    OPTION(score_distance, "0.1", "cm", "a vertex this near to a collision in z has found it", 0, 1e4),
    {0}};

enum { FULL, PURE, SHORT, SECONDARY, FAKE, IMPURE, DUPLICATE, COLLISIONS, SPURIOUS, N_RATES, N_PULLS = 5 };

typedef struct {
    hr_its_score_settings settings;
    hr_its_pipe pipe;
    double bend;
    int32_t n_layers;
    int64_t count[N_RATES], of[N_RATES];
    hr_pulls pulls[N_PULLS], pt_error; /* pt_error: in units of pt_unit */
    hr_arena scratch;
    hr_samples *samples;
} tally;

static const double pt_unit = 0.05;

static const char *const names[N_RATES + N_PULLS][2] = {
    {"efficiency", "primaries on all layers that have a track"},
    {"pure_efficiency", "that have a track with no wrong cluster"},
    {"efficiency_4", "primaries on four layers or more that have a track"},
    {"secondary_efficiency", "the same for secondaries"},
    {"fake_rate", "tracks that match no particle"},
    {"impure_rate", "tracks with a wrong cluster"},
    {"duplicate_rate", "tracks whose particle an earlier one matched"},
    {"vertex_efficiency", "collisions with a vertex"},
    {"spurious_vertices", "vertices beyond one for each of those"},
    {"pull_y", "width of the pulls of the inner state's Y"},
    {"pull_z", "of Z"},
    {"pull_snp", "of sin phi"},
    {"pull_tgl", "of tan lambda"},
    {"pull_q_over_pt", "of q/pT"}};

/* A number in the truth, and its place. */
typedef struct {
    int64_t number, place;
} label;

typedef struct {
    uint32_t layers; /* a bit for each that it has a cluster on */
    bool is_matched, is_pure;
} particle_state;

typedef struct {
    tally *sums;
    cluster_columns clusters;
    particle_columns particles;
    track_columns tracks;
    const int64_t *first_hit; /* by track */
    int64_t n_clusters, n_particles;
    label *owners; /* by cluster number: the particle's place, or -1 */
    particle_state *states;
} frame;

static int by_number(const void *left, const void *right)
{
    int64_t a = ((const label *)left)->number, b = ((const label *)right)->number;
    return (a > b) - (a < b);
}

static hepreco_status sort_labels(label *labels, int64_t n, const char *what, hr_error *error)
{
    qsort(labels, (size_t)n, sizeof *labels, by_number);
    for (const label *next = labels + 1; next < labels + n; next++)
        if (next->number == next[-1].number)
            return hr_fail(error, HEPRECO_ERR_INPUT, "the truth has %s %" PRId64 " twice", what, next->number);
    return HEPRECO_OK;
}

/* The columns from the event's first row on; a list's values from the table's. */
static hr_rows rows_of(const hepreco_table *table, const hr_schema *schema, int64_t event)
{
    hr_rows rows = {.n_rows = (int32_t)(table->offsets[event + 1] - table->offsets[event])};
    for (int c = 0; c < schema->n_columns; c++) {
        const hepreco_column *column = hepreco_table_column(table, schema->columns[c].name);
        if (column && column->data)
            rows.column[c] =
                (char *)column->data + (column->offsets ? 0 : column->stride * (size_t)table->offsets[event]);
    }
    return rows;
}

static hepreco_status index_truth(frame *now, label *places, hr_error *error)
{
    for (int64_t i = 0; i < now->n_particles; i++)
        places[i] = (label){now->particles.particle[i], i}, now->states[i] = (particle_state){0};
    HR_TRY(sort_labels(places, now->n_particles, "particle", error));
    for (int64_t i = 0; i < now->n_clusters; i++) {
        const label *owner = bsearch(&(label){.number = now->clusters.particle[i]}, places, (size_t)now->n_particles,
                                     sizeof *places, by_number);
        int32_t layer = now->clusters.layer[i];
        if (layer < 0 || layer >= now->sums->n_layers)
            return hr_fail(error, HEPRECO_ERR_INPUT, "the truth has a cluster on layer %d, which this detector lacks",
                           layer);
        now->owners[i] = (label){now->clusters.cluster ? now->clusters.cluster[i] : i, owner ? owner->place : -1};
        if (owner)
            now->states[owner->place].layers |= 1U << layer;
    }
    return sort_labels(now->owners, now->n_clusters, "cluster", error);
}

/* `object` says where it is, for the plots. */
static void count(tally *sums, int rate, bool passes, hr_sample object)
{
    sums->of[rate] += !object.is_below_cut, sums->count[rate] += !object.is_below_cut && passes;
    object.key = names[rate][0], object.unit = "%", object.value = passes;
    if (rate == FULL || rate == FAKE || rate == DUPLICATE || rate == COLLISIONS)
        hr_add_sample(sums->samples, object);
}

static hr_sample describe_particle(const frame *now, int64_t i)
{
    const particle_columns *particles = &now->particles;
    return (hr_sample){.size = particles->pt[i],
                       .eta = particles->eta[i],
                       .rof = particles->rof[i],
                       .is_below_cut = !(particles->pt[i] > (float)now->sums->settings.score_pt)};
}

static bool crosses_all_layers(const frame *now, int64_t particle)
{
    return now->particles.primary[particle] && __builtin_popcount(now->states[particle].layers) == now->sums->n_layers;
}

/* The truth is the helix from the particle's origin. The beam pipe, which the fit does not reach, blurs it. */
static void add_pulls(const frame *now, int64_t track, int64_t i)
{
    const particle_columns *truth = &now->particles;
    void *const *columns = now->tracks.rows.column + HR_COLUMN_INDEX(track_columns, in_x);
    double state[2 + 2 * N_PULLS];
    for (int k = 0; k < HR_COUNT(state); k++) {
        if (!columns[k])
            return;
        state[k] = ((const float *)columns[k])[track];
    }
    double x = truth->vx[i] * cos(state[1]) + truth->vy[i] * sin(state[1]), d = state[0] - x;
    double y = truth->vy[i] * cos(state[1]) - truth->vx[i] * sin(state[1]), t = sinh((double)truth->eta[i]);
    double q = truth->charge[i] / (double)truth->pt[i], s = sin(truth->phi[i] - state[1]);
    double s2 = s + now->sums->bend * q * d, c = sqrt(1 - s * s), c2 = sqrt(1 - s2 * s2), slope = (s + s2) / (c + c2);
    double path = d * (c2 + s2 * slope), u = 1 + t * t, p2 = u / (q * q), pion2 = 0.0195;
    double thickness = now->sums->pipe.thickness * sqrt(u), lever = path - now->sums->pipe.radius;
    double highland = thickness > 0 ? 0.0136 * (1 + 0.038 * log(thickness)) : 0;
    double angle2 = highland * highland * thickness * (p2 + pion2) / (p2 * p2);
    const double expected[N_PULLS] = {y + d * slope, truth->vz[i] + t * path, s2, t, q};
    const double blur[N_PULLS] = {u * lever * lever / (c2 * c2), u * lever * lever * (u + t * t * s2 * s2 / (c2 * c2)),
                                  u * c2 * c2, u * u, t * t * q * q};
    static const char *const keys[N_PULLS][2] = {
        {"y", "cm"}, {"z", "cm"}, {"snp", ""}, {"tgl", ""}, {"q_over_pt", "1/GeV"}};
    for (int k = 0; k < N_PULLS; k++) {
        hr_sample residual = describe_particle(now, i);
        residual.key = keys[k][0], residual.unit = keys[k][1], residual.value = state[2 + k] - expected[k];
        residual.error = sqrt(state[2 + N_PULLS + k] + angle2 * blur[k]);
        hr_add_pull(&now->sums->pulls[k], residual.value / residual.error);
        hr_add_sample(now->sums->samples, residual);
    }
}

static hepreco_status add_track(const frame *now, int64_t track, hr_error *error)
{
    int64_t n = now->first_hit[track + 1] - now->first_hit[track], owners[HR_ITS_MAX_LAYERS], particle = -1, most = 0;
    if (n > HR_ITS_MAX_LAYERS)
        return hr_fail(error, HEPRECO_ERR_INPUT, "a track has %" PRId64 " clusters", n);
    for (int64_t k = 0; k < n; k++) {
        label key = {.number = now->tracks.hits[now->first_hit[track] + k]};
        const label *found = bsearch(&key, now->owners, (size_t)now->n_clusters, sizeof key, by_number);
        if (!found)
            return hr_fail(error, HEPRECO_ERR_INPUT,
                           "a track has cluster %" PRId64 ", which the truth lacks: are both from the same time frame?",
                           key.number);
        int64_t same = 1;
        for (int64_t j = 0; j < k; j++)
            same += owners[j] == found->place;
        owners[k] = found->place;
        if (found->place >= 0 && same > most)
            most = same, particle = found->place;
    }
    bool is_matched = particle >= 0 && 4 * most >= 3 * n, is_pure = is_matched && most == n;
    hr_sample object = {.size = now->tracks.pt[track], .eta = now->tracks.eta[track], .rof = now->tracks.rof[track]};
    count(now->sums, FAKE, !is_matched, object);
    count(now->sums, IMPURE, !is_pure, object);
    count(now->sums, DUPLICATE, is_matched && now->states[particle].is_matched, object);
    if (is_matched)
        now->states[particle].is_matched = true, now->states[particle].is_pure |= is_pure;
    if (is_pure && n == now->sums->n_layers && crosses_all_layers(now, particle) &&
        !describe_particle(now, particle).is_below_cut) {
        hr_add_pull(&now->sums->pt_error, (now->tracks.pt[track] / now->particles.pt[particle] - 1) / pt_unit);
        add_pulls(now, track, particle);
    }
    return HEPRECO_OK;
}

static hepreco_status add_tracks(frame *now, hr_error *error)
{
    tally *sums = now->sums;
    now->n_clusters = now->clusters.n_rows, now->n_particles = now->particles.n_rows;
    hr_arena_clear(&sums->scratch);
    label *places = hr_arena_take(&sums->scratch, sizeof *places * (size_t)now->n_particles);
    now->states = hr_arena_take(&sums->scratch, sizeof *now->states * (size_t)now->n_particles);
    now->owners = hr_arena_take(&sums->scratch, sizeof *now->owners * (size_t)now->n_clusters);
    if (!places || !now->states || !now->owners)
        return hr_out_of_memory(error);
    HR_TRY(index_truth(now, places, error));
    for (int64_t track = 0; track < now->tracks.n_rows; track++)
        HR_TRY(add_track(now, track, error));
    for (int64_t i = 0; i < now->n_particles; i++) {
        particle_state state = now->states[i];
        hr_sample object = describe_particle(now, i);
        if (crosses_all_layers(now, i)) {
            count(sums, FULL, state.is_matched, object);
            count(sums, PURE, state.is_pure, object);
        }
        if (__builtin_popcount(state.layers) >= 4)
            count(sums, now->particles.primary[i] ? SHORT : SECONDARY, state.is_matched, object);
    }
    return HEPRECO_OK;
}

static int64_t count_particles(const frame *now, const vertex_columns *collisions, int32_t collision)
{
    int64_t n = 0;
    for (int64_t i = 0; now->particles.vertex && collisions->vertex && i < now->n_particles; i++)
        n += now->particles.primary[i] && now->particles.vertex[i] == collisions->vertex[collision];
    return n;
}

static void add_vertices(const frame *now, vertex_columns collisions, vertex_columns found)
{
    tally *sums = now->sums;
    int64_t n_matched = 0;
    for (int32_t i = 0; i < collisions.n_rows; i++) {
        bool is_found = false;
        for (int32_t v = 0; v < found.n_rows && !is_found; v++)
            is_found = found.rof[v] == collisions.rof[i] &&
                       fabsf(found.z[v] - collisions.z[i]) < sums->settings.score_distance;
        double size = sums->samples ? (double)count_particles(now, &collisions, i) : 0;
        count(sums, COLLISIONS, is_found, (hr_sample){.size = size, .eta = NAN, .rof = collisions.rof[i]});
        n_matched += is_found;
    }
    sums->of[SPURIOUS] += found.n_rows,
        sums->count[SPURIOUS] += n_matched < found.n_rows ? found.n_rows - n_matched : 0;
}

static hepreco_status add(void *state, const hepreco_table *const *truth, const hepreco_table *const *results,
                          hr_error *error)
{
    const hepreco_table *tracks = results[0];
    for (int64_t e = 0; e < tracks->n_events; e++) {
        frame now = {.sums = state,
                     .clusters.rows = rows_of(truth[0], &truth_schemas[0], e),
                     .particles.rows = rows_of(truth[1], &truth_schemas[1], e),
                     .tracks.rows = rows_of(tracks, &result_schemas[0], e),
                     .first_hit = hepreco_table_column(tracks, "hits")->offsets + tracks->offsets[e]};
        if (add_tracks(&now, error))
            return hr_locate(error, "event %" PRId64, hepreco_table_event_number(tracks, e));
        /* Vertices without contributors were given to the tracker, not found by it. */
        if (truth[2] && results[1] && hepreco_table_column(results[1], "contributors"))
            add_vertices(&now, (vertex_columns){.rows = rows_of(truth[2], &truth_schemas[2], e)},
                         (vertex_columns){.rows = rows_of(results[1], &result_schemas[1], e)});
    }
    return HEPRECO_OK;
}

static int summarise(void *state, hr_score scores[HR_MAX_SCORES])
{
    const tally *sums = state;
    int n = 0;
    for (; n < N_RATES; n++) {
        double rate = sums->of[n] ? (double)sums->count[n] / (double)sums->of[n] : NAN;
        scores[n] = (hr_score){names[n][0], names[n][1], rate, "%", sums->count[n], sums->of[n]};
    }
    for (; n < N_RATES + N_PULLS; n++)
        scores[n] = (hr_score){names[n][0], names[n][1], hr_pull_width(&sums->pulls[n - N_RATES]), "", 0, 0};
    scores[n++] = (hr_score){
        "pt_resolution", "of pure tracks on all layers", pt_unit * hr_pull_width(&sums->pt_error), "%", 0, 0};
    return n;
}

static hepreco_status create(void **state, const hepreco_chain *chain, const void *settings, hr_error *error)
{
    const hr_its_config *config = chain->config;
    tally *sums = *state = calloc(1, sizeof *sums);
    if (!sums)
        return hr_out_of_memory(error);
    sums->settings = *(const hr_its_score_settings *)settings;
    sums->pipe = config->pipe, sums->bend = config->constants.bend, sums->n_layers = config->constants.layers.n;
    return HEPRECO_OK;
}

static void keep_samples(void *state, hr_samples *samples) { ((tally *)state)->samples = samples; }

static void destroy(void *state)
{
    tally *sums = state;
    if (sums)
        hr_arena_free(&sums->scratch);
    free(sums);
}

const hr_scorer hr_its_scorer = {
    .options = options,
    .settings_bytes = sizeof(hr_its_score_settings),
    .truth = truth_schemas,
    .n_truth = HR_COUNT(truth_schemas),
    .optional_truth = HR_BIT(2),
    .results = result_schemas,
    .n_results = HR_COUNT(result_schemas),
    .optional_results = HR_BIT(1),
    .create = create,
    .add = add,
    .summarise = summarise,
    .destroy = destroy,
    .keep_samples = keep_samples,
};
