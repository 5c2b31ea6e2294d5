#include "validate/pixel.h"

#include "chain/chain.h"
#include "pixel/config.h"
#include "pixel/tables.h"
#include "validate/pixel_pulls.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

// clang-format off
#define HITS(X) X(I32, hit, HR_OPTIONAL) X(I32, layer, HR_REQUIRED) X(I64, particle, HR_REQUIRED)
/* pT is needed too, but may be empty for a rejected track. */
#define TRACKS(X) \
    X(LIST, hits, HR_REQUIRED) X(F32, pt, HR_OPTIONAL) X(I32, quality, HR_OPTIONAL) X(I32, vertex, HR_OPTIONAL) \
    X(I32, charge, HR_OPTIONAL) X(F32, eta, HR_OPTIONAL) X(F32, phi, HR_OPTIONAL) X(F32, tip, HR_OPTIONAL) \
    X(F32, zip, HR_OPTIONAL) X(F32, var_phi, HR_OPTIONAL) X(F32, var_tip, HR_OPTIONAL) \
    X(F32, var_q_over_pt, HR_OPTIONAL) X(F32, var_cot_theta, HR_OPTIONAL) X(F32, var_zip, HR_OPTIONAL)
// clang-format on

HR_DECLARE_TABLE(hit_columns, HITS)
HR_DECLARE_TABLE(particle_columns, HR_TRUE_PARTICLE_COLUMNS)
HR_DECLARE_TABLE(track_columns, TRACKS)

static const char *const qualities[] = {"bad", "duplicate", "loose", "strict", "tight", "high_purity", NULL};
static const hr_schema truth_schemas[] = {{"hits", HR_COLUMNS(HITS)},
                                          {"particles", HR_COLUMNS(HR_TRUE_PARTICLE_COLUMNS)}};
static const hr_schema track_schema = {"tracks", HR_COLUMNS(TRACKS), .labelled_column = "quality", .labels = qualities};

#define OPTION(name, type, ...) {#name, type, offsetof(hr_pixel_score_settings, name), __VA_ARGS__}
static const hr_option options[] = {
    OPTION(score_pt, HR_DOUBLE, "0.9", "GeV", "particles and tracks count above this pT", 0, 1e4),
    OPTION(score_radius, HR_DOUBLE, "0.1", "cm", "findable particles start this near the beam line", 0, 1e4),
    OPTION(score_layers, HR_INT, "0", "layers", "that they have hits in; 0: the detector's findable_layers", 0, 64),
    {0}};

typedef struct {
    hr_pixel_score_settings settings;
    double gev_per_cm;
    int64_t findable, found, tracks, fakes, duplicates, collisions, found_collisions;
    hr_pulls pulls[HR_N_PARAMETERS];
    hr_arena scratch;
    hr_samples *samples;
} tally;

typedef struct {
    int64_t key, value;
} entry;

typedef struct {
    uint64_t layers; /* a bit for each that it has a hit in */
    bool is_matched;
} particle_state;

/* Particles are named by their place in the event, and -1 is none. */
typedef struct {
    tally *sums;
    bool has_vertices;
    int64_t first_particle, n_particles, n_hits;
    hit_columns hits;
    particle_columns particles;
    track_columns tracks;
    const int64_t *first_hit; /* by track */
    entry *particle_of_hit;   /* sorted */
    particle_state *states;
    entry *votes; /* for each track of a vertex: that, and its true collision or -1 */
    int64_t n_votes;
} event;

static int by_key(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    return (a->key > b->key) - (a->key < b->key);
}

static int by_key_and_value(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    return a->key != b->key ? by_key(a, b) : (a->value > b->value) - (a->value < b->value);
}

static entry *look_up(const entry *entries, int64_t n, int64_t key)
{
    return bsearch(&(entry){.key = key}, entries, (size_t)n, sizeof *entries, by_key);
}

static hepreco_status sort_unique(entry *entries, int64_t n, const char *what, hr_error *error)
{
    qsort(entries, (size_t)n, sizeof *entries, by_key);
    for (int64_t i = 1; i < n; i++)
        if (entries[i].key == entries[i - 1].key)
            return hr_fail(error, HEPRECO_ERR_INPUT, "the truth has %s %" PRId64 " twice", what, entries[i].key);
    return HEPRECO_OK;
}

static hr_rows columns_of(const hepreco_table *table, const hr_schema *schema)
{
    hr_rows rows = {0};
    for (int c = 0; c < schema->n_columns; c++) {
        const hepreco_column *column = hepreco_table_column(table, schema->columns[c].name);
        rows.column[c] = column ? (void *)column->data : NULL;
    }
    return rows;
}

/* A hit of a particle that the truth does not list counts as noise. */
static hepreco_status index_truth(event *now, int64_t first_hit, entry *places, hr_error *error)
{
    for (int64_t i = 0; i < now->n_particles; i++) {
        places[i] = (entry){now->particles.particle[now->first_particle + i], i};
        now->states[i] = (particle_state){0};
    }
    HR_TRY(sort_unique(places, now->n_particles, "particle", error));
    for (int64_t i = 0, row = first_hit; i < now->n_hits; i++, row++) {
        const entry *place = look_up(places, now->n_particles, now->hits.particle[row]);
        int32_t layer = now->hits.layer[row];
        if (layer < 0 || layer >= HR_MAX_LAYERS)
            return hr_fail(error, HEPRECO_ERR_INPUT, "the truth has a hit in the unknown layer %d", layer);
        now->particle_of_hit[i] = (entry){now->hits.hit ? now->hits.hit[row] : i, place ? place->value : -1};
        if (place)
            now->states[place->value].layers |= UINT64_C(1) << layer;
    }
    return sort_unique(now->particle_of_hit, now->n_hits, "hit", error);
}

static bool is_findable_but_for_pt(const event *now, int64_t particle)
{
    int64_t row = now->first_particle + particle;
    return hr_is_in_reach(&now->sums->settings, now->particles.vx[row], now->particles.vy[row],
                          now->states[particle].layers);
}

static bool is_findable(const event *now, int64_t particle)
{
    return hr_is_hard(&now->sums->settings, now->particles.pt[now->first_particle + particle]) &&
           is_findable_but_for_pt(now, particle);
}

static void sample_rate(const event *now, const char *key, bool value, const float *pt, const float *eta, int64_t row)
{
    hr_add_sample(now->sums->samples, (hr_sample){key, "%", value, .size = pt[row], .eta = eta ? eta[row] : NAN,
                                                  .is_below_cut = !hr_is_hard(&now->sums->settings, pt[row])});
}

/* Boyer and Moore's vote finds the only particle that can have most of the hits. */
static hepreco_status match(const event *now, int64_t track, int64_t *particle, hr_error *error)
{
    const int32_t *hits = now->tracks.hits + now->first_hit[track];
    int64_t n = now->first_hit[track + 1] - now->first_hit[track], leader = -1, lead = 0, own = 0;
    for (int64_t i = 0; i < n; i++) {
        const entry *hit = look_up(now->particle_of_hit, now->n_hits, hits[i]);
        if (!hit)
            return hr_fail(error, HEPRECO_ERR_INPUT,
                           "a track has hit %d, which the truth lacks: are both from the same events?", hits[i]);
        leader = lead == 0 ? hit->value : leader;
        lead += hit->value == leader ? 1 : -1;
    }
    for (int64_t i = 0; i < n; i++)
        own += look_up(now->particle_of_hit, now->n_hits, hits[i])->value == leader;
    *particle = hr_is_match(own, n) ? leader : -1;
    return HEPRECO_OK;
}

static void add_pulls(const event *now, int64_t track, int64_t row)
{
    const track_columns *t = &now->tracks;
    const particle_columns *p = &now->particles;
    const float *variances[] = {t->var_phi, t->var_tip, t->var_q_over_pt, t->var_cot_theta, t->var_zip};
    if (!(p->charge && p->eta && p->phi && p->vz && t->charge && t->eta && t->phi && t->tip && t->zip))
        return;
    double truth[HR_N_PARAMETERS];
    hr_perigee(now->sums->gev_per_cm, (double[]){p->vx[row], p->vy[row], p->vz[row]},
               p->charge[row] / (double)p->pt[row], p->eta[row], p->phi[row], truth);
    const double fitted[] = {truth[HR_PHI] + remainder(t->phi[track] - truth[HR_PHI], 2 * M_PI), t->tip[track],
                             t->charge[track] / (double)t->pt[track], sinh((double)t->eta[track]), t->zip[track]};
    static const char *const names[][2] = {
        {"phi", "rad"}, {"tip", "cm"}, {"q_over_pt", "1/GeV"}, {"cot_theta", ""}, {"zip", "cm"}};
    for (int i = 0; i < HR_N_PARAMETERS; i++) {
        double residual = fitted[i] - truth[i], sigma = variances[i] ? sqrtf(variances[i][track]) : NAN;
        hr_add_pull(&now->sums->pulls[i], residual / sigma);
        hr_add_sample(now->sums->samples,
                      (hr_sample){names[i][0], names[i][1], residual, sigma, .size = p->pt[row], .eta = p->eta[row]});
    }
}

static hepreco_status add_track(event *now, int64_t track, hr_error *error)
{
    if (now->tracks.quality && now->tracks.quality[track] < HR_LOOSE)
        return HEPRECO_OK;
    int64_t particle = -1;
    HR_TRY(match(now, track, &particle, error));
    bool is_first = particle >= 0 && !now->states[particle].is_matched;
    if (hr_is_hard(&now->sums->settings, now->tracks.pt[track])) {
        now->sums->tracks++;
        now->sums->fakes += particle < 0;
        now->sums->duplicates += particle >= 0 && !is_first;
    }
    sample_rate(now, "fake_rate", particle < 0, now->tracks.pt, now->tracks.eta, track);
    sample_rate(now, "duplicate_rate", particle >= 0 && !is_first, now->tracks.pt, now->tracks.eta, track);
    if (is_first) {
        now->states[particle].is_matched = true;
        if (is_findable(now, particle))
            add_pulls(now, track, now->first_particle + particle);
    }
    if (now->has_vertices && now->tracks.vertex[track] >= 0)
        now->votes[now->n_votes++] = (entry){now->tracks.vertex[track],
                                             particle < 0 ? -1 : now->particles.vertex[now->first_particle + particle]};
    return HEPRECO_OK;
}

/* The end of the run of entries, from `first` on, that compare equal. */
static int64_t run_end(const entry *entries, int64_t n, int64_t first, int (*compare)(const void *, const void *))
{
    int64_t end = first;
    while (end < n && compare(&entries[end], &entries[first]) == 0)
        end++;
    return end;
}

/* Lists those with two findable particles or more, each with minus their number as its value. */
static int64_t list_collisions(const event *now, entry *collisions)
{
    int64_t n = 0, kept = 0;
    for (int64_t i = 0; i < now->n_particles; i++)
        if (is_findable(now, i) && now->particles.vertex[now->first_particle + i] >= 0)
            collisions[n++] = (entry){now->particles.vertex[now->first_particle + i], 0};
    qsort(collisions, (size_t)n, sizeof *collisions, by_key);
    for (int64_t first = 0, end; first < n; first = end) {
        end = run_end(collisions, n, first, by_key);
        if (end - first >= 2)
            collisions[kept++] = (entry){collisions[first].key, first - end};
    }
    return kept;
}

static void add_vertices(event *now, entry *collisions)
{
    int64_t n = list_collisions(now, collisions);
    now->sums->collisions += n;
    qsort(now->votes, (size_t)now->n_votes, sizeof *now->votes, by_key_and_value);
    for (int64_t first = 0, end; first < now->n_votes; first = end) {
        end = run_end(now->votes, now->n_votes, first, by_key);
        for (int64_t from = first, to; from < end; from = to) {
            to = run_end(now->votes, end, from, by_key_and_value);
            entry *collision = 2 * (to - from) > end - first ? look_up(collisions, n, now->votes[from].value) : NULL;
            if (collision)
                collision->value = llabs(collision->value);
        }
    }
    for (int64_t i = 0; i < n; i++) {
        bool is_found = collisions[i].value > 0;
        now->sums->found_collisions += is_found;
        hr_add_sample(now->sums->samples,
                      (hr_sample){"vertex_efficiency", "%", is_found, .size = (double)llabs(collisions[i].value)});
    }
}

static hepreco_status add_event(event *now, int64_t first_hit, const int64_t tracks[2], hr_error *error)
{
    hr_arena *scratch = &now->sums->scratch;
    hr_arena_clear(scratch);
    entry *by_particle = hr_arena_take(scratch, sizeof(entry) * (size_t)now->n_particles);
    now->states = hr_arena_take(scratch, sizeof(particle_state) * (size_t)now->n_particles);
    now->particle_of_hit = hr_arena_take(scratch, sizeof(entry) * (size_t)now->n_hits);
    now->votes = hr_arena_take(scratch, sizeof(entry) * (size_t)(tracks[1] - tracks[0]));
    now->n_votes = 0;
    if (!by_particle || !now->states || !now->particle_of_hit || !now->votes)
        return hr_out_of_memory(error);
    HR_TRY(index_truth(now, first_hit, by_particle, error));
    for (int64_t track = tracks[0]; track < tracks[1]; track++)
        HR_TRY(add_track(now, track, error));
    for (int64_t i = 0; i < now->n_particles; i++) {
        now->sums->findable += is_findable(now, i);
        now->sums->found += is_findable(now, i) && now->states[i].is_matched;
        if (is_findable_but_for_pt(now, i))
            sample_rate(now, "efficiency", now->states[i].is_matched, now->particles.pt, now->particles.eta,
                        now->first_particle + i);
    }
    if (now->has_vertices)
        add_vertices(now, by_particle);
    return HEPRECO_OK;
}

static hepreco_status add(void *state, const hepreco_table *const *truth, const hepreco_table *const *results,
                          hr_error *error)
{
    const hepreco_table *hits = truth[0], *particles = truth[1], *tracks = results[0];
    if (!hepreco_table_column(tracks, "pt"))
        return hr_fail(error, HEPRECO_ERR_INPUT, "the tracks have no column 'pt'");
    event now = {.sums = state,
                 .hits.rows = columns_of(hits, &truth_schemas[0]),
                 .particles.rows = columns_of(particles, &truth_schemas[1]),
                 .tracks.rows = columns_of(tracks, &track_schema),
                 .first_hit = hepreco_table_column(tracks, "hits")->offsets,
                 .has_vertices = hepreco_table_column(tracks, "vertex") && hepreco_table_column(particles, "vertex")};
    for (int64_t e = 0; e < tracks->n_events; e++) {
        now.first_particle = particles->offsets[e];
        now.n_particles = particles->offsets[e + 1] - particles->offsets[e];
        now.n_hits = hits->offsets[e + 1] - hits->offsets[e];
        if (add_event(&now, hits->offsets[e], &tracks->offsets[e], error))
            return hr_locate(error, "event %" PRId64, hepreco_table_event_number(tracks, e));
    }
    return HEPRECO_OK;
}

static hr_score rate(const char *key, const char *meaning, int64_t count, int64_t of)
{
    return (hr_score){key, meaning, of ? (double)count / (double)of : NAN, "%", count, of};
}

static int summarise(void *state, hr_score scores[HR_MAX_SCORES])
{
    static const char *const pulls[HR_N_PARAMETERS][2] = {{"pull_phi", "width of the pulls of phi"},
                                                          {"pull_tip", "of tip"},
                                                          {"pull_q_over_pt", "of q/pT"},
                                                          {"pull_cot_theta", "of cot theta"},
                                                          {"pull_zip", "of zip"}};
    const tally *sums = state;
    int n = 0;
    scores[n++] = rate("efficiency", "findable particles with a track", sums->found, sums->findable);
    scores[n++] = rate("fake_rate", "tracks that match no particle", sums->fakes, sums->tracks);
    scores[n++] =
        rate("duplicate_rate", "tracks whose particle an earlier one matched", sums->duplicates, sums->tracks);
    scores[n++] =
        rate("vertex_efficiency", "findable collisions with a vertex", sums->found_collisions, sums->collisions);
    for (int i = 0; i < HR_N_PARAMETERS; i++)
        scores[n++] = (hr_score){pulls[i][0], pulls[i][1], hr_pull_width(&sums->pulls[i]), "", 0, 0};
    return n;
}

hr_pixel_score_settings hr_findable_in(const hepreco_chain *chain, const hr_pixel_score_settings *settings)
{
    hr_pixel_score_settings complete = *settings;
    if (complete.score_layers == 0)
        complete.score_layers = ((const hr_pixel_config *)chain->config)->host_geometry->findable_layers;
    return complete;
}

static hepreco_status create(void **state, const hepreco_chain *chain, const void *settings, hr_error *error)
{
    const hr_pixel_config *config = chain->config;
    tally *sums = calloc(1, sizeof *sums);
    if (!sums)
        return hr_out_of_memory(error);
    sums->settings = hr_findable_in(chain, settings);
    sums->gev_per_cm = config->gev_per_cm;
    *state = sums;
    return HEPRECO_OK;
}

static void destroy(void *state)
{
    if (state)
        hr_arena_free(&((tally *)state)->scratch);
    free(state);
}

static void keep_samples(void *state, hr_samples *samples) { ((tally *)state)->samples = samples; }

const hr_scorer hr_pixel_scorer = {
    .options = options,
    .settings_bytes = sizeof(hr_pixel_score_settings),
    .truth = truth_schemas,
    .n_truth = HR_COUNT(truth_schemas),
    .results = &track_schema,
    .n_results = 1,
    .create = create,
    .add = add,
    .summarise = summarise,
    .destroy = destroy,
    .keep_samples = keep_samples,
};
