#include "pixel/tools/score.h"

#include "chain/chain.h"
#include "pixel/config.h"
#include "pixel/tables.h"
#include "pixel/tools/score_fits.h"
#include "pixel/tools/score_vertices.h"

#include <inttypes.h>
#include <stdio.h>

#define HITS(X) X(I32, hit, HR_OPTIONAL) X(I32, layer, HR_REQUIRED) X(I64, particle, HR_REQUIRED)

static const char *const qualities[] = {"bad", "duplicate", "loose", "strict", "tight", "high_purity", NULL};
static const hr_schema truth_schemas[] = {{"hits", HR_COLUMNS(HITS)},
                                          {"particles", HR_COLUMNS(HR_TRUE_PARTICLE_COLUMNS)}};
static const hr_schema result_schemas[] = {
    {"tracks", HR_COLUMNS(HR_SCORED_TRACK_COLUMNS), .labelled_column = "quality", .labels = qualities},
    {"vertices", HR_COLUMNS(HR_SCORED_VERTEX_COLUMNS)}};

const hr_match_rule hr_pixel_match_rule = {"hit", 0.75, .or_as_much = false};

#define OPTION(name, type, ...) {#name, type, offsetof(hr_pixel_score_settings, name), __VA_ARGS__}
static const hr_option options[] = {
    OPTION(score_pt, HR_DOUBLE, "0.9", "GeV", "particles and tracks count above this pT", 0, 1e4),
    OPTION(score_radius, HR_DOUBLE, "0.1", "cm", "findable particles start this near the beam line", 0, 1e4),
    OPTION(score_layers, HR_INT, "0", "layers", "that they have hits in; 0: the detector's findable_layers", 0, 64),
    OPTION(score_charge, HR_INT, "0", "", "1 or -1: pulls and resolutions are of this charge alone", -1, 1),
    {0}};

typedef struct {
    hr_tally base;
    hr_pixel_score_settings settings; /* with the detector's layers */
    double gev_per_cm;
    hr_rate efficiency, fakes, duplicates;
    hr_fit_sums fits;
    hr_vertex_sums vertices;
    char particle_cuts[HR_CUTS_BYTES], track_cuts[HR_CUTS_BYTES], fit_cuts[HR_CUTS_BYTES];
} tally;

/* `pt` and `eta` are the columns of the particles or of the tracks. */
static void count(tally *sums, hr_rate *rate, const char *key, bool passes, const float *pt, const float *eta,
                  int32_t row)
{
    bool is_hard = hr_is_hard(&sums->settings, pt[row]);
    if (is_hard)
        hr_count(rate, passes);
    hr_add_sample(sums->base.samples, (hr_sample){key, "%", passes, .size = pt[row], .eta = eta ? eta[row] : NAN,
                                                  .is_below_cut = !is_hard});
}

static hepreco_status judge_tracks(tally *sums, hr_scored_event *event, const int64_t *first_hit, hr_error *error)
{
    const hr_scored_tracks *tracks = &event->tracks;
    bool *is_found = hr_arena_zeros(&sums->base.scratch, event->particles.n_rows, sizeof *is_found);
    event->particle_of = hr_arena_take(&sums->base.scratch, sizeof *event->particle_of * (size_t)tracks->n_rows);
    if (!is_found || !event->particle_of)
        return hr_out_of_memory(error);
    for (int32_t t = 0; t < tracks->n_rows; t++) {
        if (!hr_is_accepted(tracks, t))
            continue;
        hr_match match = {0};
        HR_TRY(
            hr_match_track(&event->truth, tracks->hits + first_hit[t], first_hit[t + 1] - first_hit[t], &match, error));
        int32_t particle = event->particle_of[t] = match.particle;
        count(sums, &sums->fakes, "fake_rate", particle < 0, tracks->pt, tracks->eta, t);
        count(sums, &sums->duplicates, "duplicate_rate", particle >= 0 && is_found[particle], tracks->pt, tracks->eta,
              t);
        if (particle < 0)
            continue;
        hr_add_match(sums->base.samples, t, event->particles.particle[particle]);
        hr_judge_fit(&sums->fits, event, t, particle, !is_found[particle]);
        is_found[particle] = true;
    }
    for (int32_t particle = 0; particle < event->particles.n_rows; particle++)
        if (hr_is_particle_in_reach(event, particle))
            count(sums, &sums->efficiency, "efficiency", is_found[particle], event->particles.pt, event->particles.eta,
                  particle);
    return HEPRECO_OK;
}

static hepreco_status add_event(tally *sums, const hepreco_table *const *truth, const hepreco_table *const *results,
                                int64_t e, hr_error *error)
{
    const int64_t *first_hit = NULL;
    hr_scored_event event = {&sums->settings, sums->gev_per_cm, sums->base.samples,
                             .particles.rows = hr_event_rows(truth[1], &truth_schemas[1], e, NULL),
                             .tracks.rows = hr_event_rows(results[0], &result_schemas[0], e, &first_hit)};
    /* Vertices without a count of tracks are a simulation's, which lie beside the tracks. */
    if (results[1] && hepreco_table_column(results[1], "n_tracks") && hepreco_table_column(results[1], "z"))
        event.vertices.rows = hr_event_rows(results[1], &result_schemas[1], e, NULL);
    hr_arena_clear(&sums->base.scratch);
    HR_TRY(hr_index_owners(&event.truth, &hr_pixel_match_rule, truth[0], truth[1], e, HR_MAX_LAYERS,
                           &sums->base.scratch, error));
    HR_TRY(judge_tracks(sums, &event, first_hit, error));
    if (!hepreco_table_column(results[0], "vertex") || !hepreco_table_column(truth[1], "vertex"))
        return HEPRECO_OK;
    return hr_judge_vertices(&sums->vertices, &event, &sums->base.scratch, error);
}

static hepreco_status add(void *state, const hepreco_table *const *truth, const hepreco_table *const *results,
                          hr_error *error)
{
    if (!hepreco_table_column(results[0], "pt"))
        return hr_fail(error, HEPRECO_ERR_INPUT, "the tracks have no column 'pt'");
    for (int64_t e = 0; e < results[0]->n_events; e++)
        if (add_event(state, truth, results, e, error))
            return hr_locate(error, "event %" PRId64, hepreco_table_event_number(results[0], e));
    return HEPRECO_OK;
}

static int summarise(void *state, hr_score scores[HR_MAX_SCORES])
{
    static const char vertex_cuts[] =
        "Collisions with two findable particles or more; one has a vertex if each holds most of the other's tracks";
    const tally *sums = state;
    const hr_vertex_sums *vertices = &sums->vertices;
    int n = 0;
    scores[n++] = hr_rate_score("efficiency", "findable particles with a track", sums->efficiency, sums->particle_cuts);
    scores[n++] = hr_rate_score("fake_rate", "tracks that match no particle", sums->fakes, sums->track_cuts);
    scores[n++] = hr_rate_score("duplicate_rate", "tracks whose particle an earlier one matched", sums->duplicates,
                                sums->track_cuts);
    scores[n++] = hr_rate_score("vertex_efficiency", "collisions with a vertex, and split into five at most",
                                vertices->efficiency, vertex_cuts);
    n += hr_list_fit_scores(&sums->fits, sums->fit_cuts, scores + n);
    scores[n++] = hr_rate_score("spurious_vertices", "vertices of no collision, or split from one", vertices->spurious,
                                vertex_cuts);
    scores[n++] = hr_rate_score("hard_vertex", "events whose vertex 0 is the collision with the most pT^2",
                                vertices->hard, vertex_cuts);
    scores[n++] = hr_resolution_score("vertex_resolution", "cm", &vertices->z, vertex_cuts);
    scores[n++] = hr_bias_score("vertex_bias", "median of fitted - true z", "cm", &vertices->z, vertex_cuts);
    return n;
}

static void describe_cuts(tally *sums)
{
    const hr_pixel_score_settings *cuts = &sums->settings;
    snprintf(
        sums->particle_cuts, HR_CUTS_BYTES,
        "Only pixel hits count, and only particles with pT above %g GeV, from within %g cm of the beam line, in %d "
        "pixel layers or more",
        cuts->score_pt, cuts->score_radius, cuts->score_layers);
    snprintf(sums->track_cuts, HR_CUTS_BYTES,
             "Tracks of quality loose or better with a fitted pT above %g GeV; one matches the particle with more than "
             "%g%% of its hits",
             cuts->score_pt, 100 * hr_pixel_match_rule.purity);
    snprintf(sums->fit_cuts, HR_CUTS_BYTES, "The first track of each findable%s particle",
             cuts->score_charge == 0  ? ""
             : cuts->score_charge > 0 ? " positive"
                                      : " negative");
}

hr_pixel_score_settings hr_findable_in(const hepreco_chain *chain, const hr_pixel_score_settings *settings)
{
    hr_pixel_score_settings complete = *settings;
    if (complete.score_layers == 0)
        complete.score_layers = ((const hr_pixel_config *)chain->config)->host_geometry->findable_layers;
    return complete;
}

static void use_chain(void *state, const hepreco_chain *chain)
{
    tally *sums = state;
    sums->settings = hr_findable_in(chain, sums->base.settings);
    sums->gev_per_cm = ((const hr_pixel_config *)chain->config)->gev_per_cm;
    describe_cuts(sums);
}

const hr_scorer hr_pixel_scorer = {
    .options = options,
    .settings_bytes = sizeof(hr_pixel_score_settings),
    .truth = truth_schemas,
    .n_truth = HR_COUNT(truth_schemas),
    .results = result_schemas,
    .n_results = HR_COUNT(result_schemas),
    .optional_results = HR_BIT(1),
    .state_bytes = sizeof(tally),
    .use_chain = use_chain,
    .add = add,
    .summarise = summarise,
};
