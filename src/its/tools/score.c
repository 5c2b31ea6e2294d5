/* ITS tracks and vertices against the truth. docs/workbench.md defines the scores. */
#include "its/tools/hooks.h"

#include "chain/chain.h"
#include "its/config.h"
#include "physics/material.h"

#include <math.h>
#include <stdio.h>

// clang-format off
#define CLUSTERS(X) X(I32, cluster, HR_OPTIONAL) X(I32, layer, HR_REQUIRED) X(I64, particle, HR_REQUIRED)
#define PARTICLES(X) \
    X(I64, particle, HR_REQUIRED) X(I32, charge, HR_REQUIRED) X(F32, pt, HR_REQUIRED) X(F32, eta, HR_REQUIRED) \
    X(F32, phi, HR_REQUIRED) X(F32, vx, HR_REQUIRED) X(F32, vy, HR_REQUIRED) X(F32, vz, HR_REQUIRED) \
    X(I32, primary, HR_REQUIRED) X(I32, rof, HR_REQUIRED) X(I32, vertex, HR_OPTIONAL)
#define VERTICES(X) \
    X(I32, rof, HR_REQUIRED) X(F32, z, HR_REQUIRED) X(I32, vertex, HR_OPTIONAL) X(I32, contributors, HR_OPTIONAL)
#define REFUSED(X) X(I32, rof, HR_REQUIRED)
/* pT is needed too, but is NaN with no field. */
#define TRACKS(X) \
    X(LIST, hits, HR_REQUIRED) X(I32, rof, HR_REQUIRED) X(F32, pt, HR_OPTIONAL) X(F32, eta, HR_REQUIRED) \
    X(F32, in_x, HR_OPTIONAL) X(F32, in_alpha, HR_OPTIONAL) \
    X(F32, in_y, HR_OPTIONAL) X(F32, in_z, HR_OPTIONAL) X(F32, in_snp, HR_OPTIONAL) X(F32, in_tgl, HR_OPTIONAL) \
    X(F32, in_qpt, HR_OPTIONAL) X(F32, in_c0, HR_OPTIONAL) X(F32, in_c2, HR_OPTIONAL) X(F32, in_c5, HR_OPTIONAL) \
    X(F32, in_c9, HR_OPTIONAL) X(F32, in_c14, HR_OPTIONAL)
// clang-format on

HR_DECLARE_TABLE(particle_columns, PARTICLES)
HR_DECLARE_TABLE(vertex_columns, VERTICES)
HR_DECLARE_TABLE(refused_columns, REFUSED)
HR_DECLARE_TABLE(track_columns, TRACKS)

static const hr_schema truth_schemas[] = {
    {"clusters", HR_COLUMNS(CLUSTERS)}, {"particles", HR_COLUMNS(PARTICLES)}, {"vertices", HR_COLUMNS(VERTICES)}};
static const hr_schema result_schemas[] = {{"tracks", HR_COLUMNS(TRACKS)},
                                           {"vertices", HR_COLUMNS(VERTICES)},
                                           {"refused", HR_COLUMNS(REFUSED), .refusal = "the run refused this ROF"}};

#define OPTION(name, ...) {#name, HR_DOUBLE, offsetof(hr_its_score_settings, name), __VA_ARGS__}
static const hr_option options[] = {
    OPTION(score_pt, "0.1", "GeV", "particles count above this pT", 0, 1e4),
    OPTION(score_distance, "0.1", "cm", "a vertex this near to a collision in z has found it", 0, 1e4),
    {0}};

enum { N_PULLS = 5 };
enum { OF_PARTICLES, OF_FITS, OF_VERTICES, OF_TRACKS };

static const hr_figure figures[] = {
    HR_RATE(OF_PARTICLES, "efficiency", "primaries on all layers that have a track"),
    HR_RATE(OF_PARTICLES, "pure_efficiency", "that have a track with no wrong cluster"),
    HR_RATE(OF_PARTICLES, "efficiency_4", "primaries on four layers or more that have a track"),
    HR_RATE(OF_PARTICLES, "secondary_efficiency", "the same for secondaries"),
    HR_RATE(OF_TRACKS, "fake_rate", "tracks that match no particle"),
    HR_RATE(OF_TRACKS, "impure_rate", "tracks with a wrong cluster"),
    HR_RATE(OF_TRACKS, "duplicate_rate", "tracks whose particle an earlier one matched"),
    HR_RATE(OF_VERTICES, "vertex_efficiency", "collisions with a vertex"),
    HR_RATE(OF_VERTICES, "spurious_vertices", "vertices that are the nearest of no collision"),
    HR_PULL_WIDTH(OF_FITS, "y", "width of the pulls of the inner state's Y"),
    HR_PULL_WIDTH(OF_FITS, "z", "of Z"),
    HR_PULL_WIDTH(OF_FITS, "snp", "of sin phi"),
    HR_PULL_WIDTH(OF_FITS, "tgl", "of tan lambda"),
    HR_PULL_WIDTH(OF_FITS, "q_over_pt", "of q/pT"),
    HR_PULL_BIAS(OF_FITS, "y", "median of the pulls of Y"),
    HR_PULL_BIAS(OF_FITS, "z", "of Z"),
    HR_PULL_BIAS(OF_FITS, "snp", "of sin phi"),
    HR_PULL_BIAS(OF_FITS, "tgl", "of tan lambda"),
    HR_PULL_BIAS(OF_FITS, "q_over_pt", "of q/pT"),
    HR_RESOLUTION(OF_FITS, "pt_resolution", "pt", "%"),
    HR_BIAS(OF_FITS, "pt_bias", "pt", "%", "median of fitted / true - 1"),
    HR_RESOLUTION(OF_VERTICES, "vertex_resolution", "vertex_z", "cm"),
    HR_BIAS(OF_VERTICES, "vertex_bias", "vertex_z", "cm", "median of fitted - true z")};

typedef struct {
    hr_sums sums;
    hr_its_score_settings settings;
    hr_its_pipe pipe;
    double bend;
    int32_t n_layers;
    char cuts[OF_TRACKS][HR_CUTS_BYTES];
} tally;

const hr_match_rule hr_its_match_rule = {"cluster", 0.75, .or_as_much = true};

typedef struct {
    bool is_matched, is_pure;
} particle_state;

typedef struct {
    const tally *all;
    hr_sums *sums;
    hr_truth truth;
    particle_columns particles;
    track_columns tracks;
    refused_columns refused;
    const hepreco_table *all_tracks;
    int64_t first_track; /* there */
    particle_state *states;
} frame;

static bool is_refused(const frame *now, int32_t rof)
{
    for (int32_t i = 0; i < now->refused.n_rows; i++)
        if (now->refused.rof[i] == rof)
            return true;
    return false;
}

static hr_sample describe_particle(const frame *now, int64_t i)
{
    const particle_columns *particles = &now->particles;
    return (hr_sample){.size = particles->pt[i],
                       .eta = particles->eta[i],
                       .part = particles->rof[i],
                       .is_below_cut = !(particles->pt[i] > (float)now->all->settings.score_pt)};
}

static bool crosses_all_layers(const frame *now, int64_t particle)
{
    return now->particles.primary[particle] && __builtin_popcountll(now->truth.layers[particle]) == now->all->n_layers;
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
    double s2 = s + now->all->bend * q * d, c = sqrt(1 - s * s), c2 = sqrt(1 - s2 * s2), slope = (s + s2) / (c + c2);
    double path = d * (c2 + s2 * slope), u = 1 + t * t, p2 = u / (q * q), pion2 = 0.0195;
    double thickness = now->all->pipe.thickness * sqrt(u), lever = path - now->all->pipe.radius;
    double angle = hr_scattering_angle(thickness, p2 / sqrt(p2 + pion2));
    double angle2 = angle * angle;
    const double expected[N_PULLS] = {y + d * slope, truth->vz[i] + t * path, s2, t, q};
    const double blur[N_PULLS] = {u * lever * lever / (c2 * c2), u * lever * lever * (u + t * t * s2 * s2 / (c2 * c2)),
                                  u * c2 * c2, u * u, t * t * q * q};
    static const char *const keys[N_PULLS][2] = {
        {"y", "cm"}, {"z", "cm"}, {"snp", ""}, {"tgl", ""}, {"q_over_pt", "1/GeV"}};
    int n_measured = isnan(now->tracks.pt[track]) ? N_PULLS - 1 : N_PULLS; /* with no field, q/pT is not */
    for (int k = 0; k < n_measured; k++)
        hr_note_residual(now->sums, keys[k][0], keys[k][1], state[2 + k] - expected[k],
                         sqrt(state[2 + N_PULLS + k] + angle2 * blur[k]), describe_particle(now, i));
}

static hepreco_status add_track(const frame *now, int64_t track, hr_error *error)
{
    hr_match match = {0};
    HR_TRY(hr_match_track(&now->truth, now->all_tracks, now->first_track + track, &match, error));
    int32_t particle = match.particle;
    bool is_matched = particle >= 0, is_pure = match.is_pure;
    hr_sample object = {.size = now->tracks.pt[track], .eta = now->tracks.eta[track], .part = now->tracks.rof[track]};
    hr_note_rate(now->sums, "fake_rate", !is_matched, object);
    hr_count(now->sums, "impure_rate", !is_pure);
    hr_note_rate(now->sums, "duplicate_rate", is_matched && now->states[particle].is_matched, object);
    if (!is_matched)
        return HEPRECO_OK;
    hr_add_match(now->sums->base.samples, track, now->particles.particle[particle]);
    now->states[particle].is_matched = true, now->states[particle].is_pure |= is_pure;
    object = describe_particle(now, particle);
    if (is_pure && match.n_own == now->all->n_layers && crosses_all_layers(now, particle) && !object.is_below_cut) {
        hr_note_residual(now->sums, "pt", "relative", now->tracks.pt[track] / object.size - 1, 0, object);
        add_pulls(now, track, particle);
    }
    return HEPRECO_OK;
}

static hepreco_status add_tracks(frame *now, hr_error *error)
{
    hr_sums *sums = now->sums;
    now->states = hr_arena_zeros(&sums->base.scratch, now->particles.n_rows, sizeof *now->states);
    if (!now->states)
        return hr_out_of_memory(error);
    for (int64_t track = 0; track < now->tracks.n_rows; track++)
        HR_TRY(add_track(now, track, error));
    for (int64_t i = 0; i < now->particles.n_rows; i++) {
        if (is_refused(now, now->particles.rof[i]))
            continue;
        particle_state state = now->states[i];
        hr_sample object = describe_particle(now, i);
        if (crosses_all_layers(now, i))
            hr_note_rate(sums, "efficiency", state.is_matched, object);
        if (crosses_all_layers(now, i) && !object.is_below_cut)
            hr_count(sums, "pure_efficiency", state.is_pure);
        if (__builtin_popcountll(now->truth.layers[i]) >= 4 && !object.is_below_cut)
            hr_count(sums, now->particles.primary[i] ? "efficiency_4" : "secondary_efficiency", state.is_matched);
    }
    return HEPRECO_OK;
}

static int64_t count_particles(const frame *now, const vertex_columns *collisions, int32_t collision)
{
    int64_t n = 0;
    for (int64_t i = 0; now->particles.vertex && collisions->vertex && i < now->particles.n_rows; i++)
        n += now->particles.primary[i] && now->particles.vertex[i] == collisions->vertex[collision];
    return n;
}

static hepreco_status add_vertices(const frame *now, vertex_columns collisions, vertex_columns found, hr_error *error)
{
    hr_sums *sums = now->sums;
    bool *is_true = hr_arena_zeros(&sums->base.scratch, found.n_rows, sizeof *is_true);
    if (!is_true)
        return hr_out_of_memory(error);
    for (int32_t i = 0; i < collisions.n_rows; i++) {
        if (is_refused(now, collisions.rof[i]))
            continue;
        int32_t v = hr_nearest_in_z(found.z, found.rof, found.n_rows, collisions.z[i], collisions.rof[i],
                                    now->all->settings.score_distance);
        hr_sample object = {.size = sums->base.samples ? (double)count_particles(now, &collisions, i) : 0,
                            .eta = NAN,
                            .part = collisions.rof[i],
                            .size_kind = HR_SIZE_IS_PARTICLES};
        hr_note_rate(sums, "vertex_efficiency", v >= 0, object);
        if (v < 0)
            continue;
        is_true[v] = true;
        hr_note_residual(sums, "vertex_z", "cm", found.z[v] - collisions.z[i], 0, object);
    }
    for (int32_t v = 0; v < found.n_rows; v++)
        if (!is_refused(now, found.rof[v]))
            hr_note_rate(
                sums, "spurious_vertices", !is_true[v],
                (hr_sample){
                    .size = found.contributors[v], .eta = NAN, .part = found.rof[v], .size_kind = HR_SIZE_IS_TRACKS});
    return HEPRECO_OK;
}

static hepreco_status add(void *state, const hepreco_table *const *truth, const hepreco_table *const *results,
                          int64_t e, hr_error *error)
{
    if (!hepreco_table_column(results[0], "pt"))
        return hr_fail(error, HEPRECO_ERR_INPUT, "the tracks have no column 'pt'");
    hr_sums *sums = state;
    frame now = {state, sums, .all_tracks = results[0], .first_track = results[0]->offsets[e],
                 .particles.rows = hr_event_rows(truth[1], &truth_schemas[1], e)};
    now.tracks.rows = hr_event_rows(results[0], &result_schemas[0], e);
    if (results[2])
        now.refused.rows = hr_event_rows(results[2], &result_schemas[2], e);
    HR_TRY(hr_index_owners(&now.truth, &hr_its_match_rule, truth[0], truth[1], e, now.all->n_layers,
                           &sums->base.scratch, error));
    HR_TRY(add_tracks(&now, error));
    /* Vertices without contributors were given to the tracker, not found by it. */
    if (!truth[2] || !results[1] || !hepreco_table_column(results[1], "contributors"))
        return HEPRECO_OK;
    return add_vertices(&now, (vertex_columns){.rows = hr_event_rows(truth[2], &truth_schemas[2], e)},
                        (vertex_columns){.rows = hr_event_rows(results[1], &result_schemas[1], e)}, error);
}

static int summarise(void *state, hr_score scores[HR_MAX_SCORES])
{
    tally *all = state;
    const char *const cuts[] = {all->cuts[OF_PARTICLES], all->cuts[OF_FITS], all->cuts[OF_VERTICES],
                                "All tracks; one matches the particle that made at least 75% of its clusters"};
    return hr_list_figures(&all->sums, figures, HR_COUNT(figures), cuts, scores);
}

static void use_chain(void *state, const hepreco_chain *chain)
{
    const hr_its_config *config = chain->config;
    tally *all = state;
    all->settings = *(const hr_its_score_settings *)all->sums.base.settings;
    all->pipe = config->pipe, all->bend = config->constants.bend, all->n_layers = config->constants.layers.n;
    snprintf(all->cuts[OF_PARTICLES], HR_CUTS_BYTES, "Particles with pT above %g GeV", all->settings.score_pt);
    snprintf(all->cuts[OF_VERTICES], HR_CUTS_BYTES, "A collision's vertex is the nearest in its ROF, within %g cm in z",
             all->settings.score_distance);
    snprintf(all->cuts[OF_FITS], HR_CUTS_BYTES,
             "Tracks with no wrong cluster, of primaries above %g GeV on all %d layers", all->settings.score_pt,
             all->n_layers);
}

const hr_scorer hr_its_scorer = {
    .options = options,
    .settings_bytes = sizeof(hr_its_score_settings),
    .truth = truth_schemas,
    .n_truth = HR_COUNT(truth_schemas),
    .optional_truth = HR_BIT(2),
    .results = result_schemas,
    .n_results = HR_COUNT(result_schemas),
    .optional_results = HR_BIT(1) | HR_BIT(2),
    .state_bytes = sizeof(tally),
    .use_chain = use_chain,
    .add = add,
    .summarise = summarise,
};
